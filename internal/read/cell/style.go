package cell

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"sync"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/read/date"
	"github.com/blr-go/blr/internal/read/number"
)

// A style is how to read a column's cells. Each part is open until an option
// or the first chunk with evidence settles it, and then does not change,
// but for a kind that is on trial.
type style struct {
	kind     columnar.Kind
	declared bool // the kind was asked for, not told from the data
	mark     byte // the decimal mark
	order    date.Order

	onTrial bool   // the kind may yet change
	seen    census // so far, in a live input

	lookedAhead bool
	dropped     []byte // a doubtful mark that was read as missing while the kind was open
}

// EvidenceRows is how many values suffice to settle a question that they agree on.
const EvidenceRows = 100

// A census counts the values of a column by what they look like.
type census struct {
	numbers, dates, words int
	doubtful              int // marks that are missing among numbers, but could be words
	infinite              int // of the words, those that spell infinity
}

// add counts values until there are enough. If there were words, it returns
// the kind that all were meant to be: amounts are numbers, however unreadable.
func (n *census) add(cells Cells, missing Missing, enough func() bool) (meant columnar.Kind) {
	var amounts amounts
	areTimes := true
	for row := 0; row < cells.len() && !enough(); row++ {
		switch value := cells.Value(row); {
		case missing.inText(value):
		case missing.InNumbers(value):
			n.doubtful++
		case isInfinityWord(value):
			n.words, n.infinite, areTimes = n.words+1, n.infinite+1, false
		case IsNumber(value):
			n.numbers++
		case isDate(value):
			n.dates++
		default:
			n.words++
			amounts.add(value)
			areTimes = areTimes && (clockPattern().Match(value) || monthPattern().Match(value))
		}
	}
	switch {
	case n.words > 0 && areTimes:
		return columnar.Time
	case n.words > 0 && amounts.all():
		return columnar.Number
	}
	return columnar.Text
}

// inferKind tells a column's kind from its cells. One number among words makes
// it a column of numbers, so that the mixture is reported.
func (s *style) inferKind(cells Cells, missing Missing) {
	var n census
	meant := n.add(cells, missing, func() bool { return n.numbers+n.dates >= EvidenceRows })
	switch {
	case n.dates > n.numbers:
		s.kind = columnar.Time
	case n.numbers > 0:
		s.kind = columnar.Number
	case n.words > 0 || n.doubtful >= EvidenceRows:
		s.kind = meant
	}
}

// trialValues is how many values of a live column may overturn the kind Text.
const trialValues = 16

// inferLiveKind goes by the majority, and keeps Text on trial for a while: a
// stream must outlive a stray word in its first row.
func (s *style) inferLiveKind(cells Cells, missing Missing) {
	n := &s.seen
	enough := func() bool { return n.numbers+n.dates+n.words >= trialValues }
	meant := n.add(cells, missing, enough)
	switch first := s.kind == columnar.Unknown; {
	case n.dates > max(n.numbers, n.words-truth(first)):
		s.kind = columnar.Time
	case n.numbers > max(0, n.words-truth(first)):
		s.kind = columnar.Number
	case n.words > n.infinite && first:
		s.kind = meant
	case n.words > 0:
		s.kind = columnar.Text
	}
	s.onTrial = s.kind == columnar.Text && !enough()
}

func IsNumber(value []byte) bool {
	point, comma := readsWith(value)
	return point || comma
}

// isInfinityWord reports whether value is Inf or the like: a number among
// numbers, and a level among words.
func isInfinityWord(value []byte) bool {
	return len(value) > 0 && (value[0] == 'I' || value[0] == 'i') && IsNumber(value)
}

// readsWith reports under which decimal marks value is a number.
func readsWith(value []byte) (point, comma bool) {
	_, point = number.Parse(value, '.')
	_, comma = number.Parse(value, ',')
	return point, comma
}

func isDate(value []byte) bool {
	dayFirst, monthFirst := readsAs(value)
	_, yearFirst := date.Parse(value, date.YearFirst)
	return dayFirst || monthFirst || yearFirst
}

// readsAs reports in which orders value is a date.
func readsAs(value []byte) (dayFirst, monthFirst bool) {
	_, dayFirst = date.Parse(value, date.DayFirst)
	_, monthFirst = date.Parse(value, date.MonthFirst)
	return dayFirst, monthFirst
}

// vote counts the values that only the first of two readings admits, less
// those that only the second does.
func vote(cells Cells, reads func([]byte) (first, second bool)) int {
	lead := 0
	for row := 0; row < cells.len() && max(lead, -lead) < EvidenceRows; row++ {
		switch first, second := reads(cells.Value(row)); {
		case first && !second:
			lead++
		case second && !first:
			lead--
		}
	}
	return lead
}

// inferMark tells a column's decimal mark from its own cells, or failing that
// from the other columns of numbers. Unless asked for as numbers, those may be
// lists or dates, and cannot overrule the custom: a comma among semicolons, and
// elsewhere a point in 1.234. With no evidence, only that point is assumed.
func inferMark(cells Cells, missing Missing, fields []columnar.Field) byte {
	g := cells.grid
	// The numbers of a typed format say nothing of how its text was written.
	cells.onlyText = g.Typed
	lead := vote(cells, readsWith)
	sure := lead != 0
	isWord := func(value []byte) bool { return !missing.InNumbers(value) && !IsNumber(value) }
	votes, asked := make([]int, g.Width), 0
	for j := 0; !sure && j < g.Width; j++ {
		other := cells.Head(EvidenceRows)
		if other.column = j; !other.Any(isWord) {
			votes[j] = vote(other, readsWith)
			lead += votes[j]
		}
	}
	for _, f := range fields {
		if f.Kind == columnar.Number && f.Index >= 0 && f.Index < g.Width {
			asked += votes[f.Index]
		}
	}
	if asked != 0 {
		lead, sure = asked, true
	}
	hasComma := func(value []byte) bool { return bytes.Contains(value, []byte(",")) && IsNumber(value) }
	switch semicolons := g.Separator == ';'; {
	case lead < 0 && (sure || semicolons || cells.Any(hasComma)):
		return ','
	case lead > 0 && (sure || !semicolons), lead == 0 && !semicolons && !cells.Any(hasComma):
		return '.'
	}
	return number.NoMark
}

func inferOrder(cells Cells) date.Order {
	order := date.DayFirst
	lead := vote(cells, readsAs)
	if lead < 0 {
		order = date.MonthFirst
	}
	if lead == 0 || yearMayLead(cells, order) {
		return date.Unordered
	}
	return order
}

// yearMayLead reports whether dates that read in an order may as well be
// yy-mm-dd. That is rare without dashes, and must then bring the rows closer in time.
func yearMayLead(cells Cells, order date.Order) bool {
	var previous, travel [2]float64
	dates, dashed := 0, false
	for row := range cells.len() {
		value := cells.Value(row)
		usual, ok := date.Parse(value, order)
		if _, plain := date.Parse(value, date.Unordered); !ok || plain {
			continue
		}
		yearFirst, ok := date.Parse(value, date.YearFirst)
		if !ok {
			return false
		}
		for i, t := range [2]float64{usual, yearFirst} {
			travel[i] += math.Abs(t-previous[i]) * float64(min(dates, 1))
			previous[i] = t
		}
		dates, dashed = dates+1, value[2] == '-'
	}
	return dashed || travel[1] < travel[0]
}

// Times that package date does not read, and that must not pass for categories.
var (
	// clockPattern matches 09:31, 1 days 00:00:00 and 2024-01-31 10:00:00 CET.
	clockPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(.*\d[^:]*[ T])?[-+]?\d+:[0-5]\d(:[0-5]\d([.,]\d+)?)?( ?[A-Za-z][\w/]*|[-+]\d\d)?$`)
	})
	// monthPattern matches Jan-24, 24-Jan and 1. Okt 2024.
	monthPattern = sync.OnceValue(func() *regexp.Regexp {
		const month = `(jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)`
		return regexp.MustCompile(`(?i)^(` + month + `[-/ ']+\d\d?|\d\d?[-/ ]` + month + `|\d\d?\.?[-/ ](de )?\pL{3,}\.?[-/ ](de )?\d{4})$`)
	})
)

// AmountPattern matches a number with something around it: $5, 12 kg, (3.5).
var AmountPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[-−]?([\p{Sc}(]*) ?[-−]?(\d[\d.,' \x{a0}]*)([^\d]{0,12})$`)
})

// amounts tells measurements written with a unit, which must not pass for
// categories, from labels such as 1st and 2b. Amounts share a unit or have fractions.
type amounts struct {
	unit                    []byte
	other, varied, fraction bool
}

func (a *amounts) add(value []byte) {
	if a.other {
		return
	}
	parts := AmountPattern().FindSubmatch(value)
	if parts == nil || slices.Contains([]string{"st", "nd", "rd", "th"}, string(parts[3])) {
		a.other = true
		return
	}
	unit, digits := slices.Concat(parts[1], parts[3]), bytes.TrimRight(parts[2], "., \u00a0")
	a.other = !IsNumber(digits)
	a.varied = a.varied || a.unit != nil && !bytes.Equal(a.unit, unit)
	a.fraction = a.fraction || bytes.ContainsAny(digits, ".,")
	a.unit = unit
}

func (a *amounts) all() bool { return !a.other && (!a.varied || a.fraction) }

func truth(b bool) int {
	if b {
		return 1
	}
	return 0
}
