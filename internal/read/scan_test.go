package read_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/blr-go/blr/internal/read"
	"github.com/blr-go/blr/internal/read/readtest"
)

// manyChunks is a table whose cells span lines, with a column that wakes late.
func manyChunks(rows int) string {
	var text strings.Builder
	text.WriteString("i;note;late\n")
	for i := range rows {
		fmt.Fprintf(&text, "%d;\"%s\n\"\"%d;;\nend\";%s\n", i, strings.Repeat("n", 100), i%3, "1,5"[:3*readtest.Truth(i > rows/2)])
	}
	return text.String()
}

func TestChunksDependOnTheBytesAlone(t *testing.T) {
	const rows = 30_000
	text := manyChunks(rows)
	want := readtest.MustRead(t, text, read.Options{})
	if len(want.Values) != rows || len(want.Chunks) < 5 || want.Bad != nil {
		t.Fatalf("%d rows in chunks of %v; bad: %q", len(want.Values), want.Chunks, want.Bad)
	}
	for i, row := range want.Values {
		if row[0] != fmt.Sprint(i) || (row[2] == "1.5") != (i > rows/2) || want.Wheres[i] != fmt.Sprint("in:", 2+3*i) {
			t.Fatalf("row %d is %q at %s", i, row, want.Wheres[i])
		}
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 7} {
		runtime.GOMAXPROCS(cores)
		got, err := readtest.Read(iotest.HalfReader(strings.NewReader(text)), read.Options{})
		readtest.WantEqual(t, fmt.Sprint("chunks; error ", err), got.Chunks, want.Chunks)
		live, err := readtest.Read(iotest.HalfReader(strings.NewReader(text)), read.Options{Live: true})
		readtest.WantEqual(t, fmt.Sprint("live rows; error ", err), live.Echoes, want.Echoes)
	}
}

func TestFirstErrorInRowOrderWins(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	text := manyChunks(30_000)
	synctest.Test(t, func(t *testing.T) {
		r, err := read.Open("in", strings.NewReader(text), read.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var running atomic.Int32
		var finished []int
		err = read.Scan(context.Background(), r, readtest.FieldsOf(r),
			read.Parallel(func(c *read.Chunk, _ *int) error {
				running.Add(1)
				defer running.Add(-1)
				time.Sleep(time.Duration([]int{3, 2, 1, 9}[read.Serial(c)%4]) * time.Second)
				if read.Serial(c) > 0 {
					return fmt.Errorf("chunk %d", read.Serial(c))
				}
				return nil
			}),
			read.InOrder(func(c *read.Chunk, _ *int) error {
				finished = append(finished, read.Serial(c))
				return nil
			}))
		if fmt.Sprint(err) != "chunk 1" || running.Load() != 0 {
			t.Errorf("got %v, with %d stages running", err, running.Load())
		}
		readtest.WantEqual(t, "finished", finished, []int{0})
	})
}

func TestLiveRowsArriveAtOnce(t *testing.T) {
	// Each step writes some text, lets time pass, and lists all the rows that are then out.
	type step struct {
		text string
		wait time.Duration
		want string
	}
	for name, steps := range map[string][]step{
		"CSV":         {{"x,y\n", 0, "x y"}, {"1,2\n3,", 0, "x y; 1 2"}, {"4\r\n", 0, "x y; 1 2; 3 4"}},
		"title":       {{"Log\n", time.Hour, ""}, {"x;y\n1,5;2\n", 0, "x y; 1.5 2"}},
		"blanks":      {{"x y\n1 2\n", 0, "x y; 1 2"}, {"3 4\n", 0, "x y; 1 2; 3 4"}},
		"no y":        {{"x\n1\n", 0, "x; 1"}, {"\n", 0, "x; 1; _"}},
		"JSON":        {{`{"x":1,"y":2}` + "\n", 0, "x y; 1 2"}, {"{oops\n{\"x\":3}\n", 0, "x y; 1 2; _ _; 3 _"}},
		"short row":   {{"x,y\n1\n", 0, "x y; _ _"}, {"3,4\n", 0, "x y; _ _; 3 4"}},
		"stray quote": {{"x,y\n1,\"2\n", time.Hour, "x y"}, {"3,4\n", 0, "x y; _ _; 3 4"}, {"5,6\n", 0, "x y; _ _; 3 4; 5 6"}},
		"stray word":  {{"x,y\n5,1\n", 0, "x y; 5 1"}, {"ERR,2\n", 0, "x y; 5 1; _ _"}, {"6,3\n", 0, "x y; 5 1; _ _; 6 3"}},
		"open date": {{"x,y\n2024-01-31,1\n01/02/2024,2\n", time.Hour, "x y; 2024-01-31T00:00:00Z 1"},
			{"13/02/2024,3\n", 0, "x y; 2024-01-31T00:00:00Z 1; 2024-02-01T00:00:00Z 2; 2024-02-13T00:00:00Z 3"}},
		"open kind":      {{"x,y\nNone,1\n", time.Hour, "x y"}, {"Gas,2\n", 0, `x y; "None" 1; "Gas" 2`}},
		"All as a level": {{"x,y\na,1\nb,2\nAll,2\n", 0, `x y; "a" 1; "b" 2; "All" 2`}},
		"two lines":      {{"x,y\n1,\"a\n", time.Hour, "x y"}, {"b\"\n", 0, `x y; 1 "a\nb"`}},
	} {
		synctest.Test(t, func(t *testing.T) {
			src, log := io.Pipe()
			defer log.Close()
			ctx, cancel := context.WithCancel(context.Background())
			var got readtest.Result
			ended := make(chan error, 1)
			go func() {
				r, err := read.Open("in", src, read.Options{Live: true, Wanted: []string{"x", "y"}})
				if err == nil {
					defer r.Close()
					r.KeepRows()
					got.Names = r.Names()
					err = read.Scan(ctx, r, readtest.FieldsOf(r), read.InOrder(got.Add))
				}
				ended <- err
			}()
			for _, step := range steps {
				io.WriteString(log, step.text) //nolint:errcheck // the pipe is open
				time.Sleep(step.wait)
				synctest.Wait()
				if got.String() != step.want {
					t.Errorf("%s: after %q got %v, want %s", name, step.text, got, step.want)
				}
			}
			cancel()
			if err := <-ended; !errors.Is(err, context.Canceled) {
				t.Errorf("%s: ended with %v while a read was blocked", name, err)
			}
		})
	}
}
