package follow

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/blr-go/blr/internal/ledger"
)

func init() { pollEvery = time.Millisecond }

// A rig is a log, its writer and a reader that takes each line after the header for a row.
type rig struct {
	*testing.T
	path    string
	rotated int // files so far
	clock   time.Time

	log      *Log
	gen      *Generation
	lines    *bufio.Reader
	taken    int64 // lines of gen
	place    ledger.Place
	warnings []string
	stop     func()
	ctx      context.Context
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, path: filepath.Join(t.TempDir(), "log.csv"), clock: time.Now().Add(-time.Hour)}
	r.write("x,y\n")
	r.restart()
	t.Cleanup(func() { r.stop() })
	return r
}

func (r *rig) must(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

// touch stands in for the time that passes between the steps of real life.
func (r *rig) touch(path string) {
	r.clock = r.clock.Add(time.Second)
	r.must(os.Chtimes(path, r.clock, r.clock))
}

func (r *rig) appendTo(path, text string) {
	f, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	r.must(err)
	_, err = f.WriteString(text)
	r.must(errors.Join(err, f.Close()))
	r.touch(path)
}

func (r *rig) write(text string) { r.appendTo(r.path, text) }

func (r *rig) content(path string) []byte {
	text, err := os.ReadFile(path)
	r.must(err)
	return text
}

// rotate works as logrotate does, and compresses all but the newest.
func (r *rig) rotate(truncate bool) {
	for n := r.rotated; n >= 2; n-- {
		r.must(os.Rename(fmt.Sprintf("%s.%d.gz", r.path, n), fmt.Sprintf("%s.%d.gz", r.path, n+1)))
	}
	if info, err := os.Stat(r.path + ".1"); err == nil {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, err = w.Write(r.content(r.path + ".1"))
		r.must(errors.Join(err, w.Close(), os.WriteFile(r.path+".2.gz", packed.Bytes(), 0o600),
			os.Chtimes(r.path+".2.gz", info.ModTime(), info.ModTime()), os.Remove(r.path+".1")))
	}
	if r.rotated++; truncate {
		r.appendTo(r.path+".1", string(r.content(r.path)))
		r.must(os.Truncate(r.path, 0))
	} else {
		r.must(os.Rename(r.path, r.path+".1"))
	}
	r.write("x,y\n")
}

func (r *rig) restart() {
	if r.stop != nil {
		r.stop()
	}
	ctx, cancel := context.WithTimeout(r.Context(), 10*time.Second)
	r.ctx, r.gen = ctx, nil
	r.log = &Log{Path: r.path, Place: r.place, Say: func(format string, args ...any) {
		r.warnings = append(r.warnings, fmt.Sprintf(format, args...))
	}}
	r.stop = func() {
		if cancel(); r.gen != nil {
			r.gen.Close()
		}
	}
}

func (r *rig) expect(rows ...string) {
	r.Helper()
	for len(rows) > 0 {
		if r.gen == nil {
			var err error
			r.gen, err = r.log.Next(r.ctx)
			r.must(err)
			r.lines, r.taken = bufio.NewReader(r.gen), 0
		}
		line, err := r.lines.ReadString('\n')
		if errors.Is(err, io.EOF) && line == "" {
			r.gen.Close()
			r.gen = nil
			continue
		}
		r.must(err)
		if r.taken++; r.taken-1 <= r.gen.Resume {
			continue
		}
		if line != rows[0] {
			r.Fatalf("read %q from %s, want %q", line, r.gen.Name, rows[0])
		}
		rows, r.place = rows[1:], r.gen.Place(r.taken-1)
	}
}

func (r *rig) expectWarning(text string) {
	if r.Helper(); len(r.warnings) != 1 || !strings.Contains(r.warnings[0], text) {
		r.Fatalf("warnings are %q, want one with %q", r.warnings, text)
	}
}

func numbered(from, to int) (rows []string) {
	for i := from; i < to; i++ {
		rows = append(rows, fmt.Sprintf("%d,%d\n", i, i*i))
	}
	return rows
}

func (r *rig) add(rows []string) []string {
	r.write(strings.Join(rows, ""))
	return rows
}

func TestEachLineOnceThroughRotationsAndRestarts(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, random := newRig(t), rand.New(rand.NewPCG(seed, 1))
			r.expect(r.add(numbered(0, 1))...)
			var unread []string
			written := 1
			for range 30 {
				switch random.IntN(6) {
				case 0, 1:
					n := 1 + random.IntN([]int{3, 40, 900}[random.IntN(3)])
					unread, written = append(unread, r.add(numbered(written, written+n))...), written+n
				case 2:
					r.rotate(random.IntN(2) == 0)
				case 3:
					r.restart()
				default:
					n := random.IntN(len(unread) + 1)
					r.expect(unread[:n]...)
					unread = unread[n:]
				}
			}
			r.expect(slices.Concat(unread, r.add([]string{"last,row\n"}))...)
			if len(r.warnings) > 0 {
				t.Error(r.warnings)
			}
		})
	}
}

func TestTruncatedAndRenamedDuringOnePause(t *testing.T) {
	defer func(usual time.Duration) { pollEvery = usual }(pollEvery)
	r := newRig(t)
	r.expect(r.add(numbered(0, 5))...)
	pollEvery = 100 * time.Millisecond
	written := make(chan struct{})
	time.AfterFunc(pollEvery/10, func() {
		defer close(written)
		r.rotate(true)
		r.add(numbered(5, 10))
		r.rotate(false)
		r.add(numbered(10, 15))
	})
	r.expect(numbered(5, 15)...)
	<-written
}

func TestHalfWrittenLineWaits(t *testing.T) {
	r := newRig(t)
	r.write("1,2\n3,4")
	r.expect("1,2\n")
	r.restart()
	r.write(".5\n6,")
	r.expect("3,4.5\n")
	r.rotate(false)
	r.expect(r.add(numbered(7, 9))...)
	r.expectWarning(`middle of a line, which was not read: "6,"`)
}

func TestTruncationWithNoCopy(t *testing.T) {
	for _, down := range []bool{false, true} {
		for _, regrown := range []int{2, 2000} {
			r := newRig(t)
			r.expect(r.add(numbered(0, 1000))...)
			r.must(os.Truncate(r.path, 0))
			if r.write("x,y\n"); down {
				r.restart()
			}
			r.expect(r.add(numbered(5000, 5000+regrown))...)
			r.expectWarning("no copy")
		}
	}
}

func TestWriterThatDoesNotAppendLeavesAHole(t *testing.T) {
	r := newRig(t)
	r.expect(r.add(numbered(0, 10))...)
	r.must(os.Truncate(r.path, 0))
	r.write(strings.Repeat("\x00", 10000) + "x,y\n")
	r.expect(r.add(numbered(10, 20))...)
	r.restart()
	r.expect(r.add(numbered(20, 30))...)
}

func TestCopyThatLacksTheLastLines(t *testing.T) {
	for _, down := range []bool{false, true} {
		r := newRig(t)
		r.expect(r.add(numbered(0, 1000))...)
		early := r.content(r.path)
		r.expect(r.add(numbered(1000, 1010))...)
		r.appendTo(r.path+".1", string(early))
		r.must(os.Truncate(r.path, 0))
		if r.write("x,y\n"); down {
			r.restart()
		}
		r.expect(r.add(numbered(2000, 2010))...)
	}
}

func TestCopiesAndOtherLogsAreNotGenerations(t *testing.T) {
	r := newRig(t)
	r.expect(r.add(numbered(0, 5))...)
	r.appendTo(r.path+".1", string(r.content(r.path)))
	r.expect(r.add(numbered(5, 10))...)
	r.restart()
	r.expect(r.add(numbered(10, 15))...)

	r.must(os.Rename(r.path, filepath.Join(filepath.Dir(r.path), "any name")))
	r.appendTo(strings.TrimSuffix(r.path, ".csv")+"-2.csv", "x,y\nanother,log\n")
	r.appendTo(strings.TrimSuffix(r.path, ".csv")+"-2024-01-31.csv", "x,y\nrotated,log\n")
	r.write("x,y\nnew,log\n")
	r.restart()
	r.expect("rotated,log\n", "new,log\n")
}

func TestGenerationsWithTheSameBytes(t *testing.T) {
	r, rows := newRig(t), []string{"0,0\n", "0,0\n"}
	r.expect(r.add(rows)...)
	r.rotate(false)
	r.expect(r.add(rows)...)
	if r.place.Inode == 0 {
		t.Skip("files have no identity here")
	}
	r.rotate(false)
	r.restart()
	r.expect(r.add(rows)...)
}

func TestOnlyTextFilesAreFollowed(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "packed"), []byte("\x1f\x8b\x08"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"packed": "only plain", ".": "not a file", "absent": "absent"} {
		if _, err := (&Log{Path: filepath.Join(dir, name)}).Next(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
