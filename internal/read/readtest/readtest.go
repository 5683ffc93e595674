// Package readtest reads whole tables into a form that tests can compare.
package readtest

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/klauspost/compress/zstd"

	"github.com/blr-go/blr/internal/read"
)

// A Result is a table as the tests compare it.
type Result struct {
	Names   []string
	Header  string
	Values  [][]string // text is in quotes, times are as RFC 3339 and a missing value is "_"
	Echoes  []string   // from AppendRow
	Wheres  []string
	Bad     []string
	Chunks  []int // their lengths
	Notes   []string
	Reading columnar.Reading
}

// String gives the names and then the rows, as in `x y; 1 "a"; 2 _`.
func (r Result) String() string {
	rows := []string{strings.Join(r.Names, " ")}
	for _, row := range r.Values {
		rows = append(rows, strings.Join(row, " "))
	}
	return strings.Join(rows, "; ")
}

// Show spells a value as Result.Values holds it.
func Show(c *columnar.Column, row int) string {
	switch {
	case c.Missing(row):
		return "_"
	case c.Kind == columnar.Text:
		return strconv.Quote(c.Levels[c.Codes[row]])
	case c.Kind == columnar.Time:
		return time.UnixMilli(int64(c.Numbers[row] * 1e3)).UTC().Format(time.RFC3339Nano)
	}
	return strconv.FormatFloat(c.Numbers[row], 'g', -1, 64)
}

// FieldsOf asks for every column. The last of the kinds serves for the rest.
func FieldsOf(r *read.Reader, kinds ...columnar.Kind) []columnar.Field {
	fields := make([]columnar.Field, len(r.Names()))
	for j, name := range r.Names() {
		fields[j] = columnar.Field{Name: name, Index: j}
		if len(kinds) > 0 {
			fields[j].Kind = kinds[min(j, len(kinds)-1)]
		}
	}
	return fields
}

// Add is a stage that takes in a chunk.
func (r *Result) Add(c *read.Chunk, _ *struct{}) error {
	for row := range c.Len {
		values := make([]string, len(c.Columns))
		for j := range c.Columns {
			values[j] = Show(&c.Columns[j], row)
		}
		r.Values = append(r.Values, values)
		r.Echoes = append(r.Echoes, string(c.AppendRow(nil, row)))
		r.Wheres = append(r.Wheres, c.Where(row))
	}
	for _, bad := range c.Bad {
		r.Bad = append(r.Bad, bad.Error())
	}
	r.Chunks, r.Reading = append(r.Chunks, c.Len), c.Reading()
	return nil
}

// Read reads all of a table, which messages call "in".
func Read(src io.Reader, o read.Options, kinds ...columnar.Kind) (Result, error) {
	r, err := read.Open("in", src, o)
	if err != nil {
		return Result{}, err
	}
	defer r.Close()
	r.KeepRows()
	got := Result{Names: r.Names(), Header: string(r.AppendHeader(nil))}
	err = read.Scan(context.Background(), r, FieldsOf(r, kinds...), read.InOrder(got.Add))
	got.Notes = r.Notes()
	return got, err
}

// MustRead is Read for a text that must open.
func MustRead(t *testing.T, text string, o read.Options, kinds ...columnar.Kind) Result {
	t.Helper()
	got, err := Read(strings.NewReader(text), o, kinds...)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

// Complaint returns the error that ended a read, or else the first bad row.
func Complaint(got Result, err error) string {
	if err == nil && len(got.Bad) > 0 {
		return got.Bad[0]
	}
	return fmt.Sprint(err)
}

// WantParts fails the test unless the message has every part.
func WantParts(t *testing.T, message string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(message, part) {
			t.Errorf("message %q lacks %q", message, part)
		}
	}
}

// WantEqual fails the test unless the slices are equal.
func WantEqual[E comparable](t *testing.T, what string, got, want []E) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got[:min(len(got), 20)], want[:min(len(want), 20)])
	}
}

// Gzipped compresses text with gzip.
func Gzipped(text string) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	io.WriteString(w, text) //nolint:errcheck // to memory
	w.Close()
	return out.String()
}

// Zstandard compresses text with zstd.
func Zstandard(text string) string { return string(zstd.EncodeTo(nil, []byte(text))) }

// Truth is 1 for true and 0 for false.
func Truth(b bool) int {
	if b {
		return 1
	}
	return 0
}
