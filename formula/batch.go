package formula

import (
	"time"

	"github.com/blr-go/blr/internal/columnar"
)

type (
	// A Batch is some rows of a table, stored by column: Len rows of Columns.
	Batch = columnar.Batch

	// A Column holds one value for each row of a Batch. Make one with
	// [Numbers], [Texts] or [Times].
	Column = columnar.Column

	// A Kind says what a column holds.
	Kind = columnar.Kind

	// A Field is a column that a model wants from a table: its Name, its Index
	// in the table's header, and the Kind to read it as.
	Field = columnar.Field
)

// The kinds of column. Unknown, in a Field, leaves the kind to the data. In a
// Column it means that every value is missing.
const (
	Unknown = columnar.Unknown
	Number  = columnar.Number
	Text    = columnar.Text
	Time    = columnar.Time
)

// NewBatch returns a batch of the given columns, which must be equally long.
func NewBatch(columns ...Column) *Batch { return columnar.NewBatch(columns...) }

// Numbers returns a column of numbers, in which NaN is a missing value.
func Numbers(name string, values ...float64) Column { return columnar.Numbers(name, values...) }

// Texts returns a column of text, in which "" is a missing value.
func Texts(name string, values ...string) Column { return columnar.Texts(name, values...) }

// Times returns a column of times, in which the zero time is a missing value.
func Times(name string, values ...time.Time) Column { return columnar.Times(name, values...) }
