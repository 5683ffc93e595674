package cell

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/blr-go/blr/internal/columnar"
)

// kindOf returns the kind of column that a value belongs in, even if it cannot
// be read there: $5 belongs among numbers, and 09:31 among times.
func kindOf(value []byte) columnar.Kind {
	switch {
	case !slices.ContainsFunc(value, isDigit):
		return columnar.Text
	case IsNumber(value), isAmount(value):
		return columnar.Number
	case isDate(value), isClock(value), bytes.ContainsAny(value, "-/ '") && monthPattern().Match(value):
		return columnar.Time
	}
	return columnar.Text
}

func isDigit(b byte) bool { return b-'0' <= 9 }

// IsNumber reports whether value is a number under either decimal mark.
func IsNumber(value []byte) bool { return marksOf(value) != 0 }

func isDate(value []byte) bool { return ordersOf(value) != 0 }

// truthValue reads true and false, in any case, as 1 and 0.
func truthValue(value []byte) (float64, bool) {
	if bytes.EqualFold(value, []byte("true")) {
		return 1, true
	}
	return 0, bytes.EqualFold(value, []byte("false"))
}

// TruthNames are the levels of false and true.
var TruthNames = [2]string{"FALSE", "TRUE"}

// IsSummaryLabel reports whether value may head a row of totals or averages.
func IsSummaryLabel(value []byte) bool {
	return len(value) >= len("sum") && len(value) <= len("total général :") && value[0] >= 'A' && summaryPattern().Match(value)
}

var summaryPattern = pattern(`(?i)^((grand |sub-?)?total(s|e)?( g[eé]n[eé]ral| geral)?|totaal|sum(me|a)?|somme|all|overall|(ins)?gesamt(ergebnis)?|average|mean|median) ?:?$`)

// pattern puts off compiling, which would slow the start of every command.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// Times that package date does not read.
var (
	// clockPattern matches 09:31, 1 days 00:00:00 and 2024-01-31 10:00:00 CET.
	clockPattern = pattern(`^(.*\d[^:]*[ T])?[-+]?\d+:[0-5]\d(:[0-5]\d([.,]\d+)?)?( ?[A-Za-z][\w/]*( \d{4})?|[-+]\d\d)?$`)
	// monthPattern matches Jan-24, 24-Jan and 1. Okt 2024.
	monthPattern = pattern(`(?i)^(` + month + `[-/ ']+\d\d?|\d\d?[-/ ]` + month + `|\d\d?\.?[-/ ](de )?\pL{3,}\.?[-/ ](de )?\d{4})$`)
)

const month = `(jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)`

func isClock(value []byte) bool {
	return bytes.IndexByte(value, ':') > 0 && clockPattern().Match(value)
}

// around returns what stands before and after the one number in value.
func around(value []byte) (before, after string, ok bool) {
	start, end := slices.IndexFunc(value, isDigit), bytes.LastIndexAny(value, "0123456789")+1
	if start < 0 || !IsNumber(value[start:end]) {
		return "", "", false
	}
	const spacing = " \u00a0\u202f"
	return string(bytes.Trim(value[:start], spacing+"+-−")), string(bytes.Trim(value[end:], spacing)), true
}

// isAmount reports whether value is a number with a currency, a percent sign or
// a common unit, or in an accountant's brackets.
func isAmount(value []byte) bool {
	before, after, ok := around(value)
	if !ok || after == "" && len(before) != 3 && !strings.ContainsFunc(before, func(r rune) bool { return r > 'z' || r == '$' || r == '%' }) {
		return false // as codes such as g17 are, at little cost
	}
	return amountPattern().MatchString(before + "#" + after)
}

// amountPattern matches an amount that has # for its number.
var amountPattern = pattern(`^(\(#\)|\(?(` + currency + `|%)#[kKMB]?\)?|#([kKM]? ?` + currency + `|[%‰]|°[CF]?|` +
	`[kmµ]g|[kcmµ]m|m[lLs]|[kMGT]i?B|kWh?|km/h|mph|lbs?|oz|ft|m²|min|sec))$`)

const currency = `([A-Z]{0,3}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|SEK|NOK|DKK|PLN|kr\.?|zł|Kč|Rs\.?)`

// suffixOf returns the word after a number, as in 5 stars, 3G and 2b. Such a
// value may be an amount or a label. The endings of 1st and 2nd do not count.
func suffixOf(value []byte) string {
	before, after, ok := around(value)
	if !ok || before != "" || len(after) > len("kilometres") || slices.Contains([]string{"st", "nd", "rd", "th"}, after) {
		return ""
	}
	return after
}

// seeKind takes a value as evidence of its column's kind. Most values settle
// it. A label of totals does not if it leads the column.
func (s *style) seeKind(value []byte, missing Missing, leads bool) {
	kind, suffix := kindOf(value), suffixOf(value)
	switch {
	case missing.inText(value):
		return
	case s.kind != columnar.Unknown: // the format has declared it
		kind = s.kind
	case missing.InNumbers(value), leads && IsSummaryLabel(value):
		return
	case kind != columnar.Text:
	case IsNumber(value): // Inf, which may be the infantry
		s.lacksWords = true
		return
	case suffix != "":
		// Labels such as 2a and 2b differ in their endings, and have no fractions or units of one letter.
		s.lacksWords = true
		if bytes.ContainsAny(value, ".,") || strings.Contains("g h k K m M s", suffix) {
			return
		}
		suffix = strings.TrimSuffix(suffix, "s") // 1 day, 2 days
		if s.suffix = cmp.Or(s.suffix, suffix); s.suffix == suffix {
			return
		}
	}
	_, s.logical = truthValue(value)
	s.kind, s.first = kind, string(value)
}

// IsTruth reports whether value is true or false, in any case.
func IsTruth(value []byte) bool {
	_, ok := truthValue(value)
	return ok
}
