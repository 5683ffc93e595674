package read

import (
	"bytes"
	"encoding/csv"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
)

// checkSplit holds the faster ways to split text to the plain grammar, and that to encoding/csv.
func checkSplit(t *testing.T, text []byte, separator byte) (fast bool) {
	t.Helper()
	text = append(slices.Clone(text), '\n')
	var records [][]string
	whole, stray := -1, false
	var r record
	for i := 0; i < len(text); i += r.size {
		r.split(text[i:], separator)
		if stray = stray || r.stray; r.open && whole < 0 {
			whole = i
		}
		var cells []string
		for _, cell := range r.cells {
			cells = append(cells, string(valueOf(cell)))
		}
		records = append(records, cells)
	}
	if whole < 0 {
		whole = len(text)
	}
	if got := wholeRecords(text, separator); got != whole {
		t.Fatalf("%q: whole records end at %d, want %d", text, got, whole)
	}

	g := grid{separator: separator, width: len(records[0]), stride: len(records[0])}
	if fast = new(splitter).split(&g, &block{buf: slices.Concat(padding[:margin], text, padding[:margin]), newlines: bytes.Count(text, newline)}); fast {
		if stray || g.rows != len(records) {
			t.Fatalf("%q: %d rows, want %q (stray: %v)", text, g.rows, records, stray)
		}
		for row, want := range records {
			for j := range g.width {
				if got := string(g.column(j).value(row)); len(want) != g.width || got != want[j] {
					t.Fatalf("%q: row %d has %q, want %q", text, row, got, want)
				}
			}
		}
	}

	// Package csv rewrites CRLF inside cells, and takes a quote after a blank for text.
	oracle := csv.NewReader(bytes.NewReader(text))
	oracle.Comma, oracle.FieldsPerRecord = rune(separator), -1
	if want, err := oracle.ReadAll(); err == nil && separator != blanks {
		flat := func(records [][]string) (cells []string) {
			for _, record := range records {
				for _, cell := range record {
					if cell = strings.TrimSpace(strings.ReplaceAll(cell, "\r", "")); cell != "" || len(record) > 1 {
						cells = append(cells, cell)
					}
				}
			}
			return cells
		}
		if !slices.Equal(flat(records), flat(want)) || stray {
			t.Fatalf("%q: got %q, want %q", text, records, want)
		}
	}
	return fast
}

func TestSplittersAgree(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	cells := []string{"", "1", "abcdefghijk", `""`, `"a"`, `"a,b"`, "\"a\nb\"", `""""`, "\",\n\"", "\"\n\"\"\n\""}
	const trials = 30_000
	fast := 0
	for range trials {
		separator, width, end := ",\t "[rng.IntN(3)], 1+rng.IntN(4), "\r\n"[rng.IntN(2):]
		var text []byte
		for range 1 + rng.IntN(12) {
			for range width {
				text = append(append(text, cells[rng.IntN(len(cells))]...), separator)
			}
			text = append(text[:len(text)-1], end...)
		}
		for range rng.IntN(3) {
			text[rng.IntN(len(text))] = "\"\",\n\r a"[rng.IntN(7)]
		}
		fast += truth(checkSplit(t, bytes.TrimSuffix(text, newline), separator))
	}
	if fast < trials/4 {
		t.Errorf("only %d of %d texts took the fast path", fast, trials)
	}
}

func FuzzSplit(f *testing.F) {
	f.Add([]byte("a,\"b\"\"\n\"\r\n1,2"), byte(0))
	f.Add([]byte("\"a\"b \"c\n \"d\" "), byte(4))
	f.Fuzz(func(t *testing.T, text []byte, choice byte) {
		checkSplit(t, text, separators[int(choice)%len(separators)])
	})
}

// FuzzRead checks that whatever is read is passed on as CSV of the header's width.
func FuzzRead(f *testing.F) {
	for _, text := range []string{"t\n\nx;y\n1,5;a\n\"2\n", "x y\n1/2/03 $4\n# c\n", `{"x":"a","y":[1]}`, `[{"x":1}]`} {
		f.Add(text, false)
	}
	f.Fuzz(func(t *testing.T, text string, named bool) {
		got, err := read(strings.NewReader(text), Options{Wanted: []string{"x"}, Columns: []string{"x", "y"}[:2*truth(named)]}, formula.Unknown)
		if err != nil {
			return
		}
		var r record
		for _, row := range append(got.echoes, got.header) {
			if r.split([]byte(row), ','); r.stray || r.size != len(row) || len(r.cells) != len(got.names) {
				t.Fatalf("%q gave the row %q under %q", text, row, got.names)
			}
		}
	})
}
