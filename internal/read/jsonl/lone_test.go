package jsonl_test

import (
	"bytes"
	"context"
	"slices"
	"testing"

	"github.com/blr-go/blr/internal/columnar"

	"github.com/blr-go/blr/internal/read"
	"github.com/blr-go/blr/internal/read/readtest"
)

// FuzzLone holds a reader that is used again and again to a fresh Open and Scan.
func FuzzLone(f *testing.F) {
	fields := []columnar.Field{{Name: "x", Kind: columnar.Number}, {Name: "g", Kind: columnar.Text}, {Name: "t", Kind: columnar.Time}}
	remembered := columnar.Reading{NA: []string{"-999", "void"}, Decimal: ",", Logical: []string{"g"}}
	lone := read.NewLone(fields, remembered)
	for text, good := range map[string]bool{
		`{"x": 1.5, "g": "a", "t": "2024-01-31"}`:                         true,
		` {"t":"31 Jan 2024","G":true,"x":"15","other":[1,{}]}` + "\r\n":  true,
		`{"t":"01/31/2024","g":3.0,"x":"1.5"}`:                            false,
		`{"x": true, "g": " \u00e9\"", "t": "2024-01-31T09:30:00+01:00"}`: true,
		`{"x": 1.500, "g": 1, "t": "2024-01-31"}`:                         true,
		`{"x": "1.500", "g": "a", "t": "2024-01-31"}`:                     false,
		`{"x": -999.0, "g": "a", "t": "2024-01-31"}`:                      false,
		`{"x": 1, "g": "void", "t": "2024-01-31"}`:                        false,
		`{"x": 1, "g": "a"}`:                                              false,
		`{"x": 1, "g": "NA", "t": "2024-01-31"}`:                          false,
		`{"x": "3kg", "g": "a", "t": "2024-01-31"}`:                       false,
		`{"x": 1, "X": 2, "g": "a", "t": "2024-01-31"}`:                   false,
		`{"x": 1, "g": "a", "t": "2024-01-31"}` + "\n{}":                  false,
		`{"x": 1, "g": "a", "t": "2024-01-31"} {"x": 2}`:                  false,
		`[{"x": 1, "g": "a", "t": "2024-01-31"}]`:                         false,
		`{"x": 1, "g": "a", "t": "01/02/2024", "other": 1.}`:              false,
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
		r, err := read.Open("in", bytes.NewReader(text), read.Options{Remembered: remembered, Columns: []string{"x", "g", "t"}})
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		r.KeepRows()
		var want readtest.Result
		if err := read.Scan(context.Background(), r, readtest.FieldsOf(r, columnar.Number, columnar.Text, columnar.Time), read.InOrder(want.Add)); err != nil {
			t.Fatal(err)
		}
		got := []string{readtest.Show(&batch.Columns[0], 0), readtest.Show(&batch.Columns[1], 0), readtest.Show(&batch.Columns[2], 0)}
		if len(want.Values) != 1 || !slices.Equal(got, want.Values[0]) {
			t.Errorf("got %q, want %q", got, want.Values)
		}
	})
}
