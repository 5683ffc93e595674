package columnar

import (
	"strconv"
	"strings"
)

// A Field is a column that a model wants from a table.
type Field struct {
	Name  string // as the model spells it
	Index int    // its place in the table's header
	Kind  Kind   // how to read it

	// Words says that the column is Text because it has held only words. A
	// number in it is then a mistake, and not another level.
	Words bool

	// Response says that the column as it stands is the response.
	Response bool

	// Clock says that the column only dates the rows, so that rounding its numbers does no harm.
	Clock bool

	// Verbatim says that the model has a level such as the version "3.10", or that the column
	// only names clusters, so that the zeros which end a number count. Otherwise 0.50 in a text file is the level 0.5.
	Verbatim bool

	// IDs says that the column is Text which only tells rows apart. Its cells stay as they
	// are spelt, and its Levels may repeat, since looking each up would be wasted.
	IDs bool
}

// Spellings is a set of ways in which a column's levels are spelt.
type Spellings uint8

// The spellings that matter to a [Field].
const (
	Numerals Spellings = 1 << iota // some level is a number
	Padded                         // some level has zeros after its last decimal
)

// With returns the set with the spelling of one more level.
func (s Spellings) With(level string) Spellings {
	if level == "" || level[0] > '9' || !strings.Contains("-+.0123456789", level[:1]) {
		return s
	}
	if Unpadded(level) != level {
		return s | Numerals | Padded
	}
	if s&Numerals == 0 {
		if x, err := strconv.ParseFloat(level, 64); err == nil && x-x == 0 {
			return s | Numerals
		}
	}
	return s
}

// Unpadded returns a decimal number without the zeros and the point that end it, and
// any other text as it is.
func Unpadded(text string) string {
	if text == "" || text[len(text)-1] != '0' && text[len(text)-1] != '.' {
		return text
	}
	whole, fraction, ok := strings.Cut(text, ".")
	if digits := strings.TrimPrefix(whole, "-"); !ok || digits == "" || !allDigits(digits) || !allDigits(fraction) {
		return text
	}
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}

func allDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }
