package formula

import "math"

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

// A Field is a column that a model wants from a table.
type Field struct {
	Name  string // as the model spells it
	Index int    // its place in the table's header
	Kind  Kind   // how to read it
}

// A Batch is some rows of a table, stored by column.
type Batch struct {
	Len     int
	Columns []Column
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
