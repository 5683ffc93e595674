package read

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/blr-go/blr/formula"
)

// A result is a table as the tests compare it.
type result struct {
	names  []string
	header string
	values [][]string // text is in quotes, times are as RFC 3339 and a missing value is "_"
	echoes []string   // from AppendRow
	wheres []string
	bad    []string
	chunks []int // their lengths
}

// String gives the names and then the rows, as in `x y; 1 "a"; 2 _`.
func (r result) String() string {
	rows := []string{strings.Join(r.names, " ")}
	for _, row := range r.values {
		rows = append(rows, strings.Join(row, " "))
	}
	return strings.Join(rows, "; ")
}

func show(c *formula.Column, row int) string {
	switch {
	case c.Missing(row):
		return "_"
	case c.Kind == formula.Text:
		return strconv.Quote(c.Levels[c.Codes[row]])
	case c.Kind == formula.Time:
		return time.UnixMilli(int64(c.Numbers[row] * 1e3)).UTC().Format(time.RFC3339Nano)
	}
	return strconv.FormatFloat(c.Numbers[row], 'g', -1, 64)
}

// fieldsOf asks for every column. The last of the kinds serves for the rest.
func fieldsOf(r *Reader, kinds ...formula.Kind) []formula.Field {
	fields := make([]formula.Field, len(r.Names()))
	for j, name := range r.Names() {
		fields[j] = formula.Field{Name: name, Index: j}
		if len(kinds) > 0 {
			fields[j].Kind = kinds[min(j, len(kinds)-1)]
		}
	}
	return fields
}

func (r *result) add(c *Chunk, _ *struct{}) error {
	for row := range c.Len {
		values := make([]string, len(c.Columns))
		for j := range c.Columns {
			values[j] = show(&c.Columns[j], row)
		}
		r.values = append(r.values, values)
		r.echoes = append(r.echoes, string(c.AppendRow(nil, row)))
		r.wheres = append(r.wheres, c.Where(row))
	}
	for _, bad := range c.Bad {
		r.bad = append(r.bad, bad.Error())
	}
	r.chunks = append(r.chunks, c.Len)
	return nil
}

func read(src io.Reader, o Options, kinds ...formula.Kind) (result, error) {
	r, err := Open("in", src, o)
	if err != nil {
		return result{}, err
	}
	defer r.Close()
	r.KeepRows()
	got := result{names: r.Names(), header: string(r.AppendHeader(nil))}
	err = Scan(context.Background(), r, fieldsOf(r, kinds...), InOrder(got.add))
	return got, err
}

func mustRead(t *testing.T, text string, o Options, kinds ...formula.Kind) result {
	t.Helper()
	got, err := read(strings.NewReader(text), o, kinds...)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

// complaint returns the error that ended a read, or else the first bad row.
func complaint(got result, err error) string {
	if err == nil && len(got.bad) > 0 {
		return got.bad[0]
	}
	return fmt.Sprint(err)
}

func wantParts(t *testing.T, message string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(message, part) {
			t.Errorf("message %q lacks %q", message, part)
		}
	}
}

func wantEqual[E comparable](t *testing.T, what string, got, want []E) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got[:min(len(got), 20)], want[:min(len(want), 20)])
	}
}
