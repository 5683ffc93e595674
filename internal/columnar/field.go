package columnar

// A Field is a column that a model wants from a table.
type Field struct {
	Name  string // as the model spells it
	Index int    // its place in the table's header
	Kind  Kind   // how to read it

	// Words says that the column is Text because it has held only words. A
	// number in it is then a mistake, and not another level.
	Words bool

	// Clock says that the column only dates the rows, so that rounding its numbers does no harm.
	Clock bool
}
