package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

func openLimited(t *testing.T, dir string, limit int64, horizon time.Duration) *Store {
	s, err := Open(dir, Options{Horizon: horizon, MaxBytes: limit, Logger: slog.New(slog.DiscardHandler), Committed: func(time.Duration, error) {}})
	check(t, err)
	s.db.NoSync = true
	t.Cleanup(func() { s.Close() })
	return s
}

func TestAStoreFillsToItsLimitAndStillDeletes(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there bbolt's file only doubles")
	}
	for _, c := range []struct{ limit, object int64 }{{1 << 20, 3000}, {3 << 20, 20_000}, {15 << 20, 300_000}, {40 << 20, 1_500_000}} {
		dir := t.TempDir()
		s, text := openLimited(t, dir, c.limit, time.Hour), &diary{text: make([]byte, c.object)}
		var logs []*Log
		for round := range 8 {
			for {
				l, err := s.Create("diary", "d", text.freeze(), text.freeze)
				if errors.Is(err, ErrFull) {
					break
				}
				check(t, err)
				logs = append(logs, l)
			}
			info, err := os.Stat(filepath.Join(dir, fileName))
			check(t, err)
			held, size := float64(len(logs))*float64(c.object)/float64(c.limit), float64(info.Size())/float64(c.limit)
			if held < 0.55 || size < 0.9 || size > 1.15 || round == 0 && size > 1 {
				t.Fatalf("%+v, round %d: objects fill %.2f of the limit, and the file %.2f", c, round, held, size)
			}
			for _, l := range logs[:5] {
				check(t, l.Delete())
			}
			logs = logs[5:]
		}
	}
}

func TestAStoreFarPastItsLimitDeletes(t *testing.T) {
	dir := t.TempDir()
	d := mustOpen(t, dir)
	_, err := d.write("", strings.Repeat("entry", 100_000))
	check(t, errors.Join(err, d.store.Close()))
	s := openLimited(t, dir, 128<<10, time.Hour)
	if _, err := s.Create("diary", "e", new(diary).freeze(), new(diary).freeze); !errors.Is(err, ErrFull) {
		t.Errorf("a write got %v", err)
	}
	logs, err := s.Logs()
	check(t, errors.Join(err, logs[0].Delete()))
	_, err = s.Create("diary", "e", new(diary).freeze(), new(diary).freeze)
	check(t, err)
}

func TestReceiptsThatFillAStoreStillExpire(t *testing.T) {
	d, s := new(diary), openLimited(t, t.TempDir(), 256<<10, time.Hour)
	var err error
	d.Log, err = s.Create("diary", "d", d.freeze(), d.freeze)
	for i := 0; err == nil; i++ {
		_, err = d.write(fmt.Sprintf("%0200d", i), "")
	}
	if !errors.Is(err, ErrFull) {
		t.Fatal(err)
	}
	s.options.Horizon = 0
	_, err = d.write("", strings.Repeat("entry", 4000))
	check(t, err)
}

func TestEveryLackOfRoomIsAFullDisk(t *testing.T) {
	for cause, want := range map[syscall.Errno]error{syscall.ENOSPC: ErrFull, syscall.EDQUOT: ErrFull, syscall.EFBIG: ErrFull, syscall.EIO: ErrDisk} {
		wrapped := &fs.PathError{Op: "truncate", Path: fileName, Err: cause}
		for _, err := range []error{wrapped, errors.New("file resize error: " + wrapped.Error())} {
			if got := DiskError(err); !errors.Is(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}
