package typed

import "github.com/blr-go/blr/internal/columnar"

// A Storage says how a Vector holds a column's values.
type Storage uint8

// The kinds of storage.
const (
	Unreadable Storage = iota

	// As floats.
	Doubles
	Singles

	// As integers.
	Decimals // in units of 10^-Scale; integers have Scale 0
	Unsigned
	Booleans
	Days     // since 1970
	Instants // since 1970, in units of 10^-Scale seconds

	// As bytes.
	Texts
	WideDecimals // big-endian two's complement, in units of 10^-Scale
	WideUnsigned // big-endian
)

// A Type is the type of a column, as far as blr tells types apart.
type Type struct {
	Storage  Storage
	Scale    int
	Category bool // the file declares the values to be levels, whatever they look like

	// Start, if not nil, turns the number of a period into the time at which it starts.
	Start func(period int64) int64
}

// kind is the kind that the values have by their storage, or Unknown if they must tell.
func (t Type) kind() columnar.Kind {
	switch t.Storage {
	case Unreadable, Texts:
		return columnar.Unknown
	case Days, Instants:
		return columnar.Time
	case Booleans:
		return columnar.Text
	}
	return columnar.Number
}

// MaxNarrowDigits is the precision up to which a decimal fits the storage Decimals.
const MaxNarrowDigits = 18

// isDirect reports whether the values are numbers or times as they are stored,
// for a field of the given kind. Otherwise they are read from their spelling.
func (t Type) isDirect(wanted columnar.Kind) bool {
	kind := t.kind()
	return (kind == columnar.Number || kind == columnar.Time) && (wanted == kind || wanted == columnar.Unknown && !t.Category)
}
