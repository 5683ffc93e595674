// Package report writes results as text for people, and as CSV or JSON for
// programs.
package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/blr-go/blr/internal/read/number"
)

// A Format is a way to write results.
type Format string

// The formats.
const (
	Text Format = "text"
	CSV  Format = "csv"
	JSON Format = "json" // one value a line
)

// Formats lists them all.
var Formats = []string{string(Text), string(CSV), string(JSON)}

// Set implements a flag's interface.
func (f *Format) Set(text string) error {
	if text = strings.ToLower(text); !slices.Contains(Formats, text) {
		return fmt.Errorf("must be one of %s", strings.Join(Formats, ", "))
	}
	*f = Format(text)
	return nil
}

func (f *Format) String() string { return string(*f) }

// Type names the flag's value in help.
func (f *Format) Type() string { return strings.Join(Formats, "|") }

// appendNumber appends a CSV cell that reads back as exactly x, and is empty
// for NaN.
func appendNumber(dst []byte, x float64) []byte {
	switch {
	case math.IsNaN(x):
		return dst
	case math.IsInf(x, 1):
		return append(dst, "Inf"...)
	}
	return number.Append(dst, x+0)
}

// rounded spells x for a person, to six digits.
func rounded(x float64) string {
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return "NA"
	case math.IsInf(x, 1):
		return "Inf"
	case 1e5 <= size && size < 1e10:
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x+0, 'g', 6, 64)
}

// Printable spells out control characters, so that text from a file cannot
// command a terminal. It leaves line ends if keepLines.
func Printable(text string, keepLines bool) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) && (r != '\n' || !keepLines) {
			quoted := strconv.QuoteRune(r)
			out.WriteString(quoted[1 : len(quoted)-1])
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
