package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.etcd.io/bbolt"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A diary is an object whose state is all of its entries.
type diary struct {
	*Log
	text    []byte
	commits atomic.Int64
}

func (d *diary) freeze() func(io.Writer) error {
	text := bytes.Clone(d.text)
	return func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	}
}

func (d *diary) write(key, entry string) (replayed bool, err error) {
	c := &Change{Receipt: &Receipt{Key: key}, Entry: []byte(entry), Admit: func() error { return nil }, Finish: func(stored bool) error {
		if stored {
			d.text = append(d.text, entry+"\n"...)
		}
		return nil
	}}
	err = d.Append(c)
	return c.Replayed, err
}

// openDiary loads the one object in dir, or else creates it.
func openDiary(t *testing.T, dir string, horizon time.Duration) (*diary, error) {
	d := new(diary)
	s, err := Open(dir, Options{Horizon: horizon, Logger: slog.New(slog.DiscardHandler), Committed: func(time.Duration, error) { d.commits.Add(1) }})
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { s.Close() })
	logs, err := s.Logs()
	if check(t, err); len(logs) == 0 {
		d.Log, err = s.Create("diary", "d", d.freeze(), d.freeze)
		return d, err
	}
	d.Log = logs[0]
	return d, d.Load(d.freeze,
		func(r io.Reader) (err error) {
			d.text, err = io.ReadAll(r)
			return err
		},
		func(entry []byte) error {
			d.text = append(d.text, entry...)
			return nil
		})
}

func mustOpen(t *testing.T, dir string) *diary {
	t.Helper()
	d, err := openDiary(t, dir, time.Hour)
	check(t, err)
	return d
}

func (d *diary) count(t *testing.T, bucket []byte) (n int) {
	check(t, d.store.db.View(func(tx *bbolt.Tx) error {
		n = tx.Bucket(bucket).Stats().KeyN
		return nil
	}))
	return n
}

func TestSnapshotsReplaceTheLogWhileWritesGoOn(t *testing.T) {
	const writers, each = 8, 50
	dir := t.TempDir()
	d := mustOpen(t, dir)
	var group sync.WaitGroup
	for w := range writers {
		group.Go(func() {
			for i := range each {
				if _, err := d.write("", fmt.Sprint(w, i, strings.Repeat(".", 3*leastCompacted/(writers*each)))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	d.store.compactions.Wait()
	if parts, want := d.count(t, snapshotBucket), int((d.SnapshotBytes()+partBytes-1)/partBytes); parts != want || parts < leastCompacted/partBytes {
		t.Errorf("there are %d parts of snapshots, and the latest has %d", parts, want)
	}
	if records := d.count(t, logBucket); records >= int(d.last) {
		t.Errorf("all %d records are still in the log", records)
	}
	check(t, d.store.Close())
	again := mustOpen(t, dir)
	if !bytes.Equal(again.text, d.text) || bytes.Count(d.text, []byte("\n")) != writers*each {
		t.Errorf("got %d bytes back, of %d", len(again.text), len(d.text))
	}
	check(t, again.Delete())
	if _, err := again.write("", "late"); !errors.Is(err, ErrDeleted) || again.count(t, snapshotBucket)+again.count(t, logBucket) > 0 {
		t.Errorf("after a deletion a write gives %v, or something is left", err)
	}
}

func TestWritesThatWaitTogetherShareACommit(t *testing.T) {
	const writers = 20
	d := mustOpen(t, t.TempDir())
	var group sync.WaitGroup
	before := d.commits.Load()
	d.changes.alone(func() {
		for w := range writers {
			group.Go(func() { _, _ = d.write(fmt.Sprint(w%(writers/2)), "entry") }) // the text shows the outcome
		}
		for waiting := 0; waiting < writers; time.Sleep(time.Millisecond) {
			if d.changes.mu.Lock(); d.changes.next != nil {
				waiting = len(d.changes.next.items)
			}
			d.changes.mu.Unlock()
		}
	})
	group.Wait()
	if commits, entries := d.commits.Load()-before, bytes.Count(d.text, []byte("\n")); commits != 1 || entries != writers/2 {
		t.Errorf("%d writes, each tried twice, made %d entries in %d commits", writers/2, entries, commits)
	}
}

func TestASlowSnapshotYieldsToALaterOne(t *testing.T) {
	dir := t.TempDir()
	d := mustOpen(t, dir)
	_, err := d.write("", "old")
	check(t, err)
	slow, through := d.freeze(), d.last
	newer := &diary{text: []byte("new\n")}
	check(t, d.Rewrite(&Receipt{}, func() (*Draft, error) { return &Draft{newer.freeze(), func() {}}, nil }))
	check(t, d.writeSnapshot(slow, through, &Receipt{}))

	// This one is cut short, as by a crash.
	_, err = (&snapshot{store: d.store, id: newID()}).Write(make([]byte, 2*stepBytes+1))
	check(t, errors.Join(err, d.store.Close()))
	if d = mustOpen(t, dir); string(d.text) != "new\n" || d.count(t, snapshotBucket) != 1 {
		t.Errorf("got %q, and %d parts", d.text, d.count(t, snapshotBucket))
	}
}

func TestReceiptsGoAfterTheHorizon(t *testing.T) {
	dir := t.TempDir()
	d := mustOpen(t, dir)
	for i := range 200 {
		if replayed, err := d.write(fmt.Sprint(i%100), "entry"); err != nil || replayed != (i >= 100) {
			t.Fatalf("write %d: replayed is %v, and the error %v", i, replayed, err)
		}
	}
	check(t, d.store.Close())
	d, err := openDiary(t, dir, time.Nanosecond)
	for i := 0; i < 10 && err == nil; i++ {
		_, err = d.write("", "entry")
	}
	if check(t, err); d.count(t, receiptBucket)+d.count(t, expiryBucket) > 0 {
		t.Errorf("%d receipts are left", d.count(t, receiptBucket))
	}
}

func TestAFileThatCannotBeTrustedIsRefused(t *testing.T) {
	for want, spoil := range map[string]func(*diary, *bbolt.Tx) error{
		"upgrade blr": func(_ *diary, tx *bbolt.Tx) error { return tx.Bucket(metaBucket).Put([]byte("version"), []byte("2")) },
		"not a store": func(_ *diary, tx *bbolt.Tx) error { return tx.DeleteBucket(metaBucket) },
		"is missing":  func(d *diary, tx *bbolt.Tx) error { return tx.Bucket(logBucket).Delete(d.id.at(1)) },
		"checksum": func(d *diary, tx *bbolt.Tx) error {
			return tx.Bucket(logBucket).Put(d.id.at(2), []byte("other text\n"))
		},
	} {
		dir := t.TempDir()
		d := mustOpen(t, dir)
		for range 2 {
			_, err := d.write("", "entry")
			check(t, err)
		}
		check(t, d.store.db.Update(func(tx *bbolt.Tx) error { return spoil(d, tx) }))
		check(t, d.store.Close())
		if _, err := openDiary(t, dir, time.Hour); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, fileName), bytes.Repeat([]byte("text"), 10_000), 0o600))
	if _, err := openDiary(t, dir, time.Hour); err == nil {
		t.Error("a file of text opens")
	}
}

func TestAFileWithDamagedPagesIsRefused(t *testing.T) {
	dir := t.TempDir()
	d := mustOpen(t, dir)
	for range 20 {
		_, err := d.write("", strings.Repeat("entry", 1000))
		check(t, err)
	}
	used, roots := int(d.store.Size()), 2*os.Getpagesize()
	check(t, d.store.Close())
	path := filepath.Join(dir, fileName)
	whole, err := os.ReadFile(path)
	check(t, err)
	for want, spoilt := range map[string][]byte{
		"cut short": whole[:used-1],
		"damaged":   slices.Concat(whole[:roots], make([]byte, len(whole)-roots)),
	} {
		check(t, os.WriteFile(path, spoilt, 0o600))
		if _, err := openDiary(t, dir, time.Hour); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
