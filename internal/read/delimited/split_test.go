package delimited

import (
	"bytes"
	"encoding/csv"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr/internal/read/cell"
	"github.com/blr-go/blr/internal/read/lines"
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
		for _, raw := range r.cells {
			cells = append(cells, string(cell.ValueOf(raw)))
		}
		records = append(records, cells)
	}
	if whole < 0 {
		whole = len(text)
	}
	if got := wholeRecords(text, separator); got != whole {
		t.Fatalf("%q: whole records end at %d, want %d", text, got, whole)
	}

	g := cell.Grid{Separator: separator, Width: len(records[0]), Stride: len(records[0])}
	if fast = new(splitter).split(&g, &lines.Block{Buf: slices.Concat(cell.Padding[:cell.Margin], text, cell.Padding[:cell.Margin]), Newlines: bytes.Count(text, newline)}); fast {
		if stray || g.Rows != len(records) {
			t.Fatalf("%q: %d rows, want %q (stray: %v)", text, g.Rows, records, stray)
		}
		for row, want := range records {
			for j := range g.Width {
				if got := string(g.Column(j).Value(row)); len(want) != g.Width || got != want[j] {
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

// CountCells returns the number of cells in a row of CSV, or -1 if it is not one whole row.
func CountCells(row string) int {
	var r record
	if r.split([]byte(row), ','); r.stray || r.size != len(row) {
		return -1
	}
	return len(r.cells)
}
