// Package values reads a Go program's structs and maps as a batch of columns.
package values

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/terms"
)

// A Reader reads call after call into the same memory. The zero value is ready.
type Reader struct {
	// What was found out last, and for which model and rows.
	model   any
	rowType reflect.Type
	header  []string
	fields  []columnar.Field
	paths   [][]int // by header name, to each field of a struct

	batch   columnar.Batch
	columns []builder
}

// Read returns the columns of rows that find asks for, given their names. Its answer is
// kept for as long as model compares equal. The batch lasts until the next call, and is
// nil if there are no rows.
func (r *Reader) Read(rows, model any, find func(header []string) ([]columnar.Field, error)) (*columnar.Batch, error) {
	all, n := indirect(reflect.ValueOf(rows)), 1
	row := func(int) reflect.Value { return all }
	if all.Kind() == reflect.Slice || all.Kind() == reflect.Array {
		n, row = all.Len(), func(i int) reflect.Value { return indirect(all.Index(i)) }
	}
	if n == 0 {
		return nil, nil
	}
	if err := r.findFields(n, row, model, find); err != nil {
		return nil, err
	}
	for j := range r.columns {
		r.columns[j].reset(&r.batch.Columns[j], r.fields[j].Kind)
	}
	for i := range n {
		row := row(i)
		for j := range r.fields {
			if err := r.add(j, row); err != nil {
				name := r.header[r.fields[j].Index]
				return nil, &blr.RowError{Row: i, Err: &terms.ColumnError{Column: name, Err: fmt.Errorf("column %q: %w", name, err)}}
			}
		}
	}
	r.batch.Len = n
	return &r.batch, nil
}

// indirect follows pointers and interfaces. A nil one gives the zero Value.
func indirect(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	return v
}

func (r *Reader) findFields(n int, row func(int) reflect.Value, model any, find func([]string) ([]columnar.Field, error)) (err error) {
	first := row(0)
	if first.Kind() != reflect.Struct && (first.Kind() != reflect.Map || first.Type().Key().Kind() != reflect.String) {
		return fmt.Errorf("a row must be a struct or a map with string keys, and this is %s", describe(first))
	}
	for i := 1; i < n; i++ {
		if other := row(i); !other.IsValid() || other.Type() != first.Type() {
			return &blr.RowError{Row: i, Err: fmt.Errorf("it is %s, and the first row is %s", describe(other), describe(first))}
		}
	}
	known := r.model == model && r.rowType == first.Type()
	if known && (first.Kind() == reflect.Struct || n == 1 && r.hasHeader(first)) {
		return nil
	}
	if r.model, r.rowType = nil, first.Type(); first.Kind() == reflect.Struct {
		r.header, r.paths = structColumns(first.Type())
	} else {
		r.header = mapColumns(n, row)
	}
	if r.fields, err = find(r.header); err != nil {
		return err
	}
	r.model, r.columns, r.batch.Columns = model, make([]builder, len(r.fields)), make([]columnar.Column, len(r.fields))
	for j, f := range r.fields {
		r.batch.Columns[j].Name = f.Name
	}
	return nil
}

func describe(v reflect.Value) string {
	if !v.IsValid() {
		return "nil"
	}
	return "a " + v.Type().String()
}

// structColumns lists the exported fields that can be columns, those of embedded structs too.
func structColumns(t reflect.Type) (names []string, paths [][]int) {
	for _, f := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(f.Tag.Get("blr"), ",")
		if f.IsExported() && name != "-" && readable(f.Type) {
			names, paths = append(names, cmp.Or(name, f.Name)), append(paths, f.Index)
		}
	}
	return names, paths
}

// mapColumns lists, in order, the keys that any of the rows has.
func mapColumns(n int, row func(int) reflect.Value) []string {
	seen := map[string]bool{}
	for i := range n {
		for keys := row(i).MapRange(); keys.Next(); {
			seen[keys.Key().String()] = true
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

// hasHeader reports whether a map has just the keys that the last had.
func (r *Reader) hasHeader(row reflect.Value) bool {
	return row.Len() == len(r.header) && !slices.ContainsFunc(r.header, func(key string) bool {
		_, ok := lookUp(row, key)
		return !ok
	})
}

// lookUp returns a map's value. The commonest map is read without reflection, which allocates.
func lookUp(row reflect.Value, key string) (reflect.Value, bool) {
	if plain, ok := reflect.TypeAssert[map[string]any](row); ok {
		value, ok := plain[key]
		return reflect.ValueOf(value), ok
	}
	value := row.MapIndex(reflect.ValueOf(key).Convert(row.Type().Key()))
	return value, value.IsValid()
}

// add appends a row's value to column j.
func (r *Reader) add(j int, row reflect.Value) error {
	var value reflect.Value
	if at := r.fields[j].Index; row.Kind() == reflect.Map {
		value, _ = lookUp(row, r.header[at])
	} else {
		value, _ = row.FieldByIndexErr(r.paths[at]) // under a nil embedded pointer it is missing
	}
	return r.columns[j].add(indirect(value))
}
