package read_test

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/read"
	"github.com/blr-go/blr/internal/read/lines"
	"github.com/blr-go/blr/internal/read/readtest"
)

// awkwardTable draws a table from the values and lines that leave questions open.
// Each row ends in the padding, which moves the boundaries of a file's chunks.
func awkwardTable(rng *rand.Rand, padding string) string {
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	pools := [][]string{
		{"1", "2", "3", "NA"}, {"1.500", "2.250", "7", "2,5"}, {"1.500", "0.5", "7"}, {"1,500", "1,500", "1.5", "1,5"},
		{"01/02/2024", "03/04/2024", "05/06/2024", "13/02/2024"}, {"01/02/24", "03/02/24", "13/02/24", "02/13/24"},
		{"None", "None", "-", "Gas", ""}, {"None", "", "4"}, {"a", "b", "All", "a\nb"}, {"2a", "2a", "2b", "Inf"}, {"true", "False", "1"},
	}
	separator, g, h := pick(",", ";", "\t"), pools[rng.IntN(len(pools))], pools[rng.IntN(len(pools))]
	line := func(cells ...string) string {
		for j, value := range cells {
			if strings.ContainsAny(value, separator+"\n") {
				cells[j] = `"` + value + `"`
			}
		}
		return strings.Join(cells, separator) + "\n"
	}
	var rows []string
	var x, y int
	for range 1 + rng.IntN(12) {
		a, b := 1+rng.IntN(9), 1+rng.IntN(9)
		x, y = x+a, y+b
		rows = append(rows, line(pick("p", "q"), pick(g...), pick(h...), fmt.Sprint(a), fmt.Sprint(b), padding))
	}
	header := line("k", "g", "h", "x", "y", "pad")
	total := func() string {
		return line(pick("Total", "Total", ""), "", "", fmt.Sprint(x*(1+rng.IntN(5)/4)), fmt.Sprint(y), padding)
	}
	for range rng.IntN(3) {
		odd := pick(header, line("k", "g", "h", "y", "x", "pad"), "\n", "# note\n", "oops\n", line("", "", "", "", "", ""),
			line("p", `"5 pipe`, "", "1", "2", padding), line("unit", "u", "v", "m", "s", "pad"))
		rows = slices.Insert(rows, rng.IntN(len(rows)+1), odd)
	}
	return pick("", "", "A title\n", "# note\n") + header + pick("", "", "", total()) + strings.Join(rows, "") + pick("", "", total(), total()+"\nSource: us\n")
}

// outcome is all that a caller can see of a reading, but for where chunks end.
func outcome(src io.Reader, live, keepRows bool) string {
	r, err := read.Open("in", src, read.Options{Live: live, Wanted: []string{"x", "y"}})
	if err != nil {
		return err.Error()
	}
	defer r.Close()
	if keepRows {
		r.KeepRows()
	}
	isUnread := func(f columnar.Field) bool { return f.Name == "k" || f.Name == "pad" }
	var got readtest.Result
	err = read.Scan(context.Background(), r, slices.DeleteFunc(readtest.FieldsOf(r), isUnread), read.InOrder(got.Add))
	notes := slices.DeleteFunc(r.Notes(), func(note string) bool { return strings.Contains(note, " wait for ") })
	return fmt.Sprintf("%v\n%q\n%q\n%q\n%v", got, got.Wheres, got.Bad, notes, err)
}

// inPieces feeds text to a live reading, which is given time to take each piece alone.
func inPieces(t *testing.T, text string, keepRows bool, size func() int) (got string) {
	synctest.Test(t, func(*testing.T) {
		src, pipe := io.Pipe()
		go func() {
			for len(text) > 0 {
				n, err := io.WriteString(pipe, text[:min(size(), len(text))])
				if err != nil {
					break
				}
				text = text[n:]
				synctest.Wait()
			}
			pipe.Close()
		}()
		got = outcome(src, true, keepRows)
		src.Close()
	})
	return got
}

func TestTheWayInDoesNotMatter(t *testing.T) {
	stopped := 0
	const tables = 400
	for seed := range uint64(tables) {
		text := awkwardTable(rand.New(rand.NewPCG(seed, 1)), "z")
		rng, keepRows := rand.New(rand.NewPCG(seed, 2)), seed%2 == 0
		want := outcome(io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))), false, keepRows)
		stopped += readtest.Truth(!strings.HasSuffix(want, "<nil>"))
		ways := map[string]string{
			"a pipe":           outcome(iotest.OneByteReader(strings.NewReader(text)), false, keepRows),
			"a byte at a time": inPieces(t, text, keepRows, func() int { return 1 }),
			"in pieces":        inPieces(t, text, keepRows, func() int { return 1 + rng.IntN(80) }),
		}
		if seed%17 == 0 {
			// The padding is in no message, since excerpts of rows end before it.
			short, long := strings.Repeat("z", 80), strings.Repeat("z", 100_000+rng.IntN(2_000_000))
			text := awkwardTable(rand.New(rand.NewPCG(seed, 1)), short)
			if got, want := outcome(strings.NewReader(strings.ReplaceAll(text, short, long)), false, keepRows), outcome(strings.NewReader(text), false, keepRows); got != want {
				t.Fatalf("%s\nwith long rows gave\n%s\nwant\n%s", text, got, want)
			}
		}
		for way, got := range ways {
			if got != want {
				t.Fatalf("%s\n%s gave\n%s\nwant\n%s", text, way, got, want)
			}
		}
	}
	if stopped < tables/10 || stopped > tables*3/4 {
		t.Errorf("%d of %d tables stopped, which leaves too few of one sort", stopped, tables)
	}
}

// Text that is hardly a table must come out alike too.
func TestTheWayInDoesNotMatterToDebris(t *testing.T) {
	pieces := []string{"x", "y", "x,y\n", "x y\n", "1,2\n", "3,4\n", "1", "2,5", "1.500", "a", "None", "Total", "01/02/2024",
		",", ",", ";", "\t", " ", "\n", "\n", "\n", "\r\n", `"`, `"`, "#", "# ", "---"}
	for seed := range uint64(1500) {
		rng := rand.New(rand.NewPCG(seed, 3))
		text := "k,x,y\n"[2*rng.IntN(4):]
		for range rng.IntN(25) {
			text += pieces[rng.IntN(len(pieces))]
		}
		want := outcome(strings.NewReader(text), false, seed%2 == 0)
		if got := inPieces(t, text, seed%2 == 0, func() int { return 1 }); got != want {
			t.Errorf("%q\na byte at a time gave\n%s\nwant\n%s", text, got, want)
		}
	}
}

func TestRowsWaitUpToTheLimit(t *testing.T) {
	row := "01/02/2024," + strings.Repeat("z", 1012) + "\n"
	most := lines.MaxHeldBytes/len(row) - 1
	for _, test := range []struct {
		rows int
		want string
	}{{most, "<nil>"}, {most + 1, `in:2: column "t": "01/02/2024" is ambiguous`}} {
		text := "t,pad\n" + strings.Repeat(row, test.rows) + "13/02/2024,z\n"
		got, err := readtest.Read(strings.NewReader(text), read.Options{Wanted: []string{"t", "pad"}})
		if readtest.WantParts(t, fmt.Sprint(err), test.want); err == nil && (len(got.Values) != test.rows+1 || got.Values[0][0] != "2024-02-01T00:00:00Z") {
			t.Errorf("got %d rows of %d, from %q", len(got.Values), test.rows+1, got.Values[0][0])
		}
	}
}
