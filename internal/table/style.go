package table

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/table/date"
	"github.com/blr-go/blr/internal/table/number"
)

// A style is how to read a column's cells. Each part is open until an option
// or the first chunk with evidence settles it, and then never changes.
type style struct {
	kind     formula.Kind
	declared bool // the kind was asked for, not told from the data
	mark     byte // the decimal mark
	order    date.Order
}

func optionStyle(o Options) (style, error) {
	s := style{mark: number.NoMark}
	switch o.Decimal {
	case "":
	case ".", ",":
		s.mark = o.Decimal[0]
	default:
		return s, fmt.Errorf(`--decimal must be "." or ",", not %q`, o.Decimal)
	}
	switch o.DateOrder {
	case "":
	case "dmy":
		s.order = date.DayFirst
	case "mdy":
		s.order = date.MonthFirst
	default:
		return s, fmt.Errorf("--date-order must be dmy or mdy, not %q", o.DateOrder)
	}
	return s, nil
}

func newStyles(base style, fields []formula.Field) []style {
	styles := make([]style, len(fields))
	for i, f := range fields {
		base.kind, base.declared = f.Kind, f.Kind != formula.Unknown
		styles[i] = base
	}
	return styles
}

// style returns what is settled about a field so far.
func (c *Chunk) style(field int) style {
	c.scan.mu.Lock()
	defer c.scan.mu.Unlock()
	return c.scan.styles[field]
}

// settle lets decide close the open parts of a field's style. It first waits
// for the earlier chunks, so that the outcome does not depend on timing.
func (c *Chunk) settle(field int, decide func(*style)) style {
	inTurn := c.scan.awaitTurn(c, 0)
	s := c.style(field)
	decide(&s)
	if inTurn {
		c.scan.update(func() { c.scan.styles[field] = s })
	}
	return s
}

// evidenceRows is how many values suffice to settle a question that they agree on.
const evidenceRows = 100

// inferKind tells a column's kind from its cells. One number among words makes
// it a column of numbers, so that the mixture is reported.
func inferKind(cells cells, missing missingMarks, live bool) formula.Kind {
	var numbers, dates, words, doubtful int
	var amounts amounts
	for row := 0; row < cells.len() && (numbers+dates < evidenceRows); row++ {
		switch value := cells.value(row); {
		case missing.inText(value):
		case missing.inNumbers(value):
			doubtful++
		case isNumber(value):
			numbers++
		case isDate(value):
			dates++
		default:
			words++
			amounts.add(value)
		}
	}
	switch {
	case dates > numbers:
		return formula.Time
	case numbers > 0 || words > 0 && amounts.all():
		return formula.Number
	case words > 0 || doubtful >= evidenceRows && !live:
		return formula.Text
	}
	return formula.Unknown
}

func isNumber(value []byte) bool {
	point, comma := readsWith(value)
	return point || comma
}

// readsWith reports under which decimal marks value is a number.
func readsWith(value []byte) (point, comma bool) {
	_, point = number.Parse(value, '.')
	_, comma = number.Parse(value, ',')
	return point, comma
}

func isDate(value []byte) bool {
	dayFirst, monthFirst := readsAs(value)
	return dayFirst || monthFirst
}

// readsAs reports in which orders value is a date.
func readsAs(value []byte) (dayFirst, monthFirst bool) {
	_, dayFirst = date.Parse(value, date.DayFirst)
	_, monthFirst = date.Parse(value, date.MonthFirst)
	return dayFirst, monthFirst
}

// vote counts the values that only the first of two readings admits, less
// those that only the second does.
func vote(cells cells, reads func([]byte) (first, second bool)) int {
	lead := 0
	for row := 0; row < cells.len() && max(lead, -lead) < evidenceRows; row++ {
		switch first, second := reads(cells.value(row)); {
		case first && !second:
			lead++
		case second && !first:
			lead--
		}
	}
	return lead
}

// inferMark tells a column's decimal mark from its own cells, or failing that
// from the other columns of numbers. With no evidence, 1.234 has a decimal
// point except among semicolons, and 1,234 stays open.
func inferMark(cells cells, missing missingMarks) byte {
	g := cells.grid
	// The numbers of a typed format say nothing of how its text was written.
	cells.onlyText = g.typed
	lead := vote(cells, readsWith)
	isWord := func(value []byte) bool { return !missing.inNumbers(value) && !isNumber(value) }
	for j, undecided := 0, lead == 0; undecided && j < g.width; j++ {
		other := cells.head(evidenceRows)
		if other.column = j; !other.any(isWord) {
			lead += vote(other, readsWith)
		}
	}
	hasComma := func(value []byte) bool { return bytes.Contains(value, []byte(",")) && isNumber(value) }
	switch {
	case lead < 0:
		return ','
	case lead > 0 || g.separator != ';' && !cells.any(hasComma):
		return '.'
	}
	return number.NoMark
}

func inferOrder(cells cells) date.Order {
	switch lead := vote(cells, readsAs); {
	case lead > 0:
		return date.DayFirst
	case lead < 0:
		return date.MonthFirst
	}
	return date.Unordered
}

// amountPattern matches a number with something around it: $5, 12 kg, (3.5).
var amountPattern = sync.OnceValue(func() *regexp.Regexp {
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
	parts := amountPattern().FindSubmatch(value)
	if parts == nil || slices.Contains([]string{"st", "nd", "rd", "th"}, string(parts[3])) {
		a.other = true
		return
	}
	unit, digits := slices.Concat(parts[1], parts[3]), bytes.TrimRight(parts[2], "., \u00a0")
	a.other = !isNumber(digits)
	a.varied = a.varied || a.unit != nil && !bytes.Equal(a.unit, unit)
	a.fraction = a.fraction || bytes.ContainsAny(digits, ".,")
	a.unit = unit
}

func (a *amounts) all() bool { return !a.other && (!a.varied || a.fraction) }
