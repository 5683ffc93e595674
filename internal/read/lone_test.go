package read

import (
	"bytes"
	"context"
	"slices"
	"testing"

	"github.com/blr-go/blr/formula"
)

// FuzzLone holds a reader that is used again and again to a fresh Open and Scan.
func FuzzLone(f *testing.F) {
	fields := []formula.Field{{Name: "x", Kind: formula.Number}, {Name: "g", Kind: formula.Text}, {Name: "t", Kind: formula.Time}}
	lone := NewLone(fields)
	for text, good := range map[string]bool{
		`{"x": 1.5, "g": "a", "t": "2024-01-31"}`:                         true,
		` {"t":"31/01/2024","G":true,"x":"1,5","other":[1,{}]}` + "\r\n":  true,
		`{"t":"01/31/2024","g":3.0,"x":"1.5"}`:                            true,
		`{"x": true, "g": " \u00e9\"", "t": "2024-01-31T09:30:00+01:00"}`: true,
		`{"x": 1, "g": "a"}`:                                 false,
		`{"x": 1, "g": "NA", "t": "2024-01-31"}`:             false,
		`{"x": "3kg", "g": "a", "t": "2024-01-31"}`:          false,
		`{"x": 1, "X": 2, "g": "a", "t": "2024-01-31"}`:      false,
		`{"x": 1, "g": "a", "t": "2024-01-31"}` + "\n{}":     false,
		`{"x": 1, "g": "a", "t": "2024-01-31"} {"x": 2}`:     false,
		`[{"x": 1, "g": "a", "t": "2024-01-31"}]`:            false,
		`{"x": 1, "g": "a", "t": "01/02/2024", "other": 1.}`: false,
	} {
		if f.Add([]byte(text)); (lone.Read([]byte(text)) != nil) != good {
			f.Errorf("%s: read is %v, want %v", text, !good, good)
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		batch := lone.Read(text)
		if batch == nil {
			return
		}
		r, err := Open("in", bytes.NewReader(text), Options{Columns: []string{"x", "g", "t"}})
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		r.KeepRows()
		var want result
		if err := Scan(context.Background(), r, fieldsOf(r, formula.Number, formula.Text, formula.Time), InOrder(want.add)); err != nil {
			t.Fatal(err)
		}
		got := []string{show(&batch.Columns[0], 0), show(&batch.Columns[1], 0), show(&batch.Columns[2], 0)}
		if len(want.values) != 1 || !slices.Equal(got, want.values[0]) {
			t.Errorf("got %q, want %q", got, want.values)
		}
	})
}
