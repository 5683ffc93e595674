package cell

import (
	"slices"

	"github.com/blr-go/blr/internal/columnar"
)

// Missing says which cells stand for a missing value.
type Missing struct {
	Marks []string // the user's own
	Keep  bool     // the usual marks are levels among words
}

// inText reports whether value stands for a missing value in any column.
func (m Missing) inText(value []byte) bool {
	return len(value) == 0 || !m.Keep && isUsualMark(value) || slices.Contains(m.Marks, string(value))
}

func isUsualMark(value []byte) bool {
	switch string(value) {
	case "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NaT", "NULL", "null", `\N`, "?",
		"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!":
		return true
	}
	return false
}

// InNumbers reports whether value stands for a missing value among numbers or
// dates. The marks that it adds could be levels of a category.
func (m Missing) InNumbers(value []byte) bool {
	switch string(value) {
	case "", ".", "..", "-", "--", "–", "—", "None", "none", "nil", "Null", "missing",
		"na", "N/a", "n.a.", "N.A.", "NAN", "-nan", "-NaN":
		return true
	}
	return isUsualMark(value) || slices.Contains(m.Marks, string(value))
}

// IsWord reports whether value is neither missing nor a number, an amount or a time.
func (m Missing) IsWord(value []byte) bool {
	return !m.InNumbers(value) && kindOf(value) == columnar.Text && !IsNumber(value)
}
