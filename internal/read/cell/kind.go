package cell

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strconv"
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
	case len(value) == len("01.2024") && value[0] == '0' && isUnreadDate(value):
		return columnar.Time
	case IsNumber(value), isAmount(value):
		return columnar.Number
	case isSeason(value):
		return columnar.Text
	case isDate(value), isClock(value), isUnreadDate(value):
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
	if len(value) < len("true") || value[0]|0x20 != 't' && value[0]|0x20 != 'f' {
		return 0, false
	}
	if bytes.EqualFold(value, []byte("true")) {
		return 1, true
	}
	return 0, bytes.EqualFold(value, []byte("false"))
}

// TruthNames are the levels of false and true.
var TruthNames = [2]string{"FALSE", "TRUE"}

// pattern puts off compiling, which would slow the start of every command.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// Times that package date does not read.
var (
	// clockPattern matches 09:31, 1 days 00:00:00 and 2024-01-31 10:00:00 CET.
	clockPattern = pattern(`^(.*\d[^:]*[ T])?[-+]?\d+:[0-5]\d(:[0-5]\d([.,]\d+)?)?( ?[A-Za-z][\w/]*( \d{4})?|[-+]\d\d)?$`)
	datePattern  = pattern(`(?i)^(` + strings.Join([]string{
		month + `[-/ ']+\d\d?( \d\d:.*)?`,                        // Jan-24, and syslog's Jan 12 09:30:00
		`\d\d?[-/ ]` + month + `( \d\d:.*)?`,                     // 24-Jan
		`\d\d?\.?[-/ ](de )?\pL{3,}\.?[-/ ](de )?\d{4}`,          // 1. Okt 2024
		foreignMonth + `\.?[-/ ](de )?` + year,                   // März 2024
		year + `[-/.年년] ?[01]?\d([-/.月월] ?[0-3]?\d(\D.*)?|[月월])`, // 2024年1月, 2024-01-01/2024-01-07
		`0[1-9]\.` + year,                      // 01.2024
		`[1-4]Q(19|20)?\d\d|Q[1-4][ ']+\d\d`,   // 1Q24, Q1 24
		`K?W\d\d?[-/ ]` + year,                 // W01 2024
		year + `(-[TS][1-4]|K[1-4]|-W\d\d-\d)`, // 2024-T1, 2024-W01-1
	}, "|") + `)$`)
)

const (
	year         = `(19|20)\d\d`
	month        = `(jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)`
	foreignMonth = `(jan(uari?|v|vier|eiro)|ene(ro)?|gennaio|feb(ruari?|rero|braio)|f[eé]v(r|rier|ereiro)?|mär(z)?|mar(s|zo|ço)|maart|` +
		`a[vb]r(il)?|aprile|mai|ma(y|i|ggi)o|mei|ju[nl](io?|ho)|juin|juil(let)?|giugno|luglio|août|ago(sto)?|augustus|` +
		`se[pt]?t(embr[eo]|iembre)|okt(ober)?|o[ctu]t[ou]br[eo]|novi?embr[eo]|dez(ember|embro)?|d[eéi]c(i?embre)?)`
)

func isUnreadDate(value []byte) bool {
	return bytes.ContainsAny(value, "-/. 'QK年년") && datePattern().Match(value)
}

// isSeason reports whether a value such as 2005/06 may be two years as well as a month.
func isSeason(value []byte) bool {
	if len(value) != len("2005/06") || value[4] != '/' {
		return false
	}
	first, _ := strconv.Atoi(string(value[:4]))
	second, _ := strconv.Atoi(string(value[5:]))
	return (first+1)%100 == second
}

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
	if !ok || after == "" && (len(before) < 2 || len(before) > 3) && !strings.ContainsFunc(before, func(r rune) bool { return r > 'z' || r == '$' || r == '%' }) {
		return false // as codes such as g17 are, at little cost
	}
	return amountPattern().MatchString(before + "#" + after)
}

// amountPattern matches an amount that has # for its number.
var amountPattern = pattern(`^(\(#\)|\(?(` + currency + `|%)#[kKMB]?\)?|#([kKM]? ?` + currency + `|[%‰]|°[CF]?|` +
	`[kmµ]g|[kcmµ]m|m[lLs]|[kMGT]i?B|kWh?|km/h|mph|lbs?|oz|ft|m²|min|sec))$`)

const currency = `([A-Z]{0,3}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|SEK|NOK|DKK|PLN|CZK|HUF|RON|RUB|UAH|ZAR|MXN|NZD|SGD|HKD|KRW|IDR|AED|NGN|Rp\.?|kr\.?|zł|Kč|Rs\.?)`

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
