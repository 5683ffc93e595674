// Package columnar holds rows by column: what every reader produces, and what a
// model takes.
package columnar

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// A Kind says what a column of a table holds.
type Kind uint8

// The kinds of column.
const (
	// Unknown, in a Field, leaves the kind to the data. In a Column it means
	// that every value is missing.
	Unknown Kind = iota
	Number
	Text
	Time
)

// String names the kind as messages and the model file do.
func (k Kind) String() string {
	return [...]string{"unknown", "number", "text", "time"}[k]
}

// A Batch is some rows of a table, stored by column.
type Batch struct {
	Len     int
	Columns []Column
}

// NewBatch returns a batch of the given columns, which must be equally long.
func NewBatch(columns ...Column) *Batch {
	b := &Batch{Columns: columns}
	for _, c := range columns {
		b.Len = max(b.Len, len(c.Numbers), len(c.Codes))
	}
	return b
}

// Slice returns the rows from up to to, in the same memory.
func (b *Batch) Slice(from, to int) *Batch {
	part := &Batch{Len: to - from, Columns: slices.Clone(b.Columns)}
	for i := range part.Columns {
		switch c := &part.Columns[i]; c.Kind {
		case Number, Time:
			c.Numbers, c.Codes = c.Numbers[from:to], nil
		case Text:
			c.Numbers, c.Codes = nil, c.Codes[from:to]
		}
	}
	return part
}

// Clone returns a copy that shares no memory with b.
func (b *Batch) Clone() *Batch {
	clone := &Batch{Len: b.Len, Columns: slices.Clone(b.Columns)}
	for i := range clone.Columns {
		c := &clone.Columns[i]
		c.Numbers, c.Codes, c.Levels = slices.Clone(c.Numbers), slices.Clone(c.Codes), slices.Clone(c.Levels)
	}
	return clone
}

// Names lists the columns' names.
func (b *Batch) Names() []string {
	names := make([]string, len(b.Columns))
	for i, c := range b.Columns {
		names[i] = c.Name
	}
	return names
}

// A Column holds one value for each row of a Batch.
type Column struct {
	Name string
	Kind Kind

	// Numbers holds a Number column, or a Time column as seconds since
	// 1970-01-01 UTC. NaN is a missing value.
	Numbers []float64

	// Codes holds a Text column as places in Levels, and -1 for a missing
	// value. Each batch has its own Levels, in any order and without repeats.
	Codes  []int32
	Levels []string
}

// Numbers returns a column of numbers, in which NaN is a missing value.
func Numbers(name string, values ...float64) Column {
	return Column{Name: name, Kind: Number, Numbers: values}
}

// Texts returns a column of text, in which "" is a missing value.
func Texts(name string, values ...string) Column {
	c := Column{Name: name, Kind: Text, Codes: make([]int32, len(values))}
	codes := map[string]int32{"": -1}
	for i, value := range values {
		code, ok := codes[value]
		if !ok {
			code = int32(len(c.Levels))
			codes[value], c.Levels = code, append(c.Levels, value)
		}
		c.Codes[i] = code
	}
	return c
}

// Times returns a column of times, in which the zero time is a missing value.
func Times(name string, values ...time.Time) Column {
	c := Column{Name: name, Kind: Time, Numbers: make([]float64, len(values))}
	for i, t := range values {
		c.Numbers[i] = Seconds(t)
	}
	return c
}

// Seconds returns a time as a column holds it, and NaN for the zero time.
func Seconds(t time.Time) float64 {
	if t.IsZero() {
		return math.NaN()
	}
	return float64(t.Unix()) + float64(t.Nanosecond())/1e9
}

// Check returns an error unless the column holds n values of its kind.
func (c *Column) Check(n int) error {
	length := len(c.Numbers)
	switch c.Kind {
	case Unknown:
		return nil
	case Text:
		length = len(c.Codes)
		if length > 0 && int(slices.Max(c.Codes)) >= len(c.Levels) {
			return fmt.Errorf("column %q has a code past its %d levels", c.Name, len(c.Levels))
		}
	}
	if length != n {
		return fmt.Errorf("column %q has %d values in a batch of %d rows", c.Name, length, n)
	}
	return nil
}

// Missing reports whether the column has no value in row i.
func (c *Column) Missing(i int) bool {
	switch c.Kind {
	case Number, Time:
		return math.IsNaN(c.Numbers[i])
	case Text:
		return c.Codes[i] < 0
	}
	return true
}
