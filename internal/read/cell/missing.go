package cell

import "slices"

// Missing are the user's own marks for a missing value. Its methods know
// the usual ones too.
type Missing []string

// inText reports whether value stands for a missing value in any column.
func (m Missing) inText(value []byte) bool {
	switch string(value) {
	case "", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NaT", "NULL", "null", `\N`, "?",
		"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!":
		return true
	}
	return slices.Contains(m, string(value))
}

// InNumbers reports whether value stands for a missing value among numbers or
// dates. The marks that it adds could be levels of a category.
func (m Missing) InNumbers(value []byte) bool {
	switch string(value) {
	case ".", "..", "-", "--", "–", "—", "None", "none", "nil", "Null", "missing",
		"na", "N/a", "n.a.", "N.A.", "NAN", "-nan", "-NaN":
		return true
	}
	return m.inText(value)
}

// IsWord reports whether value has no place among numbers or dates.
func (m Missing) IsWord(value []byte) bool {
	return !m.InNumbers(value) && !IsNumber(value) && !isDate(value)
}
