package cell

import (
	"bytes"
	"math/bits"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/date"
	"github.com/blr-go/blr/internal/read/number"
)

// A style is how to read a column's cells. Each part is open until an option,
// the model or a value settles it, and then never changes.
type style struct {
	kind     columnar.Kind
	declared bool   // as text, so that it may hold numbers too
	first    string // the value that settled the kind
	logical  bool   // the levels are TRUE and FALSE

	// While the kind is open.
	lacksWords bool   // some values could be amounts or infinity
	suffix     string // of the first of them

	ways    ways // those that the values so far allow
	assumed bool // no value of the column settled its way

	// While the order of dates is open: the earliest and the latest, by date.Order.
	span [4][2]float64
}

// ways is a set of the ways in which numbers and dates may be written.
type ways uint8

const (
	point ways = 1 << iota
	comma
	dayFirst
	monthFirst
	yearFirst

	marks  = point | comma
	orders = dayFirst | monthFirst | yearFirst
)

// wayNames are as the options spell them.
var wayNames = [...]string{".", ",", "dmy", "mdy", "ymd"}

func wayNamed(name string) ways {
	for i, known := range wayNames {
		if name == known {
			return 1 << i
		}
	}
	return 0
}

func (w ways) single() bool   { return bits.OnesCount8(uint8(w)) == 1 }
func (w ways) String() string { return wayNames[bits.TrailingZeros8(uint8(w))] }

func (w ways) mark() byte {
	if w &= marks; w.single() {
		return w.String()[0]
	}
	return number.NoMark
}

func (w ways) order() date.Order {
	switch w & orders {
	case dayFirst:
		return date.DayFirst
	case monthFirst:
		return date.MonthFirst
	case yearFirst:
		return date.YearFirst
	}
	return date.Unordered
}

// marksOf returns the decimal marks under which value is a number.
func marksOf(value []byte) (w ways) {
	for way := point; way <= comma; way <<= 1 {
		if _, ok := number.Parse(value, way.mark()); ok {
			w |= way
		}
	}
	return w
}

// anyCentury lets every year of two digits be read, where it does not matter how.
const anyCentury = 1969

// ordersOf returns the orders in which value is a date.
func ordersOf(value []byte) (w ways) {
	if _, ok := date.Parse(value, date.Unordered, anyCentury); ok {
		return orders
	}
	for way := dayFirst; way <= yearFirst; way <<= 1 {
		if _, ok := date.Parse(value, way.order(), anyCentury); ok {
			w |= way
		}
	}
	return w
}

// choices returns the ways that matter to a column of the style's kind.
func (s *style) choices() ways {
	switch s.kind {
	case columnar.Number:
		return marks
	case columnar.Time:
		return orders
	}
	return 0
}

// way returns the ways that the column may still be written.
func (s *style) way() ways { return s.ways & s.choices() }

// narrow keeps those of the column's ways that are in w, unless none is.
func (s *style) narrow(w ways) {
	if s.way()&w != 0 {
		s.ways &= w | ^s.choices()
	}
}

// seeWay takes a value as evidence of how its column is written.
func (s *style) seeWay(value []byte) {
	if s.kind == columnar.Number {
		s.narrow(marksOf(value))
		return
	}
	s.narrow(ordersOf(value))
	// Most dates such as 13/01/24 are also valid with the year first, though
	// hardly anyone writes them so. That reading falls once it is the one that
	// strews them over more years. With dashes it is as common as the others.
	if s.way()&yearFirst == 0 || len(value) < len("13/01/24") || value[2] != '/' {
		return
	}
	for way := dayFirst; way <= yearFirst; way <<= 1 {
		if t, ok := date.Parse(value, way.order(), anyCentury); ok {
			span := &s.span[way.order()]
			if t++; *span == [2]float64{} { // one more, so that no date is 0
				*span = [2]float64{t, t}
			}
			*span = [2]float64{min(span[0], t), max(span[1], t)}
		}
	}
	length := func(w ways) float64 { return s.span[w.order()][1] - s.span[w.order()][0] }
	if rival := s.way() &^ yearFirst; rival.single() && length(rival) < length(yearFirst) {
		s.narrow(rival)
	}
}

// custom returns the way in which such a value is written if nothing says
// otherwise: 1.234 has a decimal point, except between semicolons, and
// 01.02.2024 starts with its day.
func custom(value []byte, separator byte) (w ways) {
	if separator != ';' && !bytes.Contains(value, []byte(",")) {
		w = point
	}
	if i := bytes.IndexAny(value, "./- "); i > 0 && value[i] == '.' {
		w |= dayFirst
	}
	return w
}
