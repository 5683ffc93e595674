package terms

import (
	"math"
	"time"
	_ "time/tzdata" // for a machine that has no database of zones

	"github.com/blr-go/blr/internal/columnar"
)

// SecondsPerDay converts a time, which a column holds in seconds, to the days that
// arithmetic sees.
const SecondsPerDay = 86400

// ParseTime reads a date as a formula or an option states one, in seconds since 1970.
func ParseTime(text string) (seconds float64, ok bool) {
	for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339, "2006-01-02 15:04", "2006-01-02T15:04:05"} {
		if t, err := time.Parse(layout, text); err == nil {
			return float64(t.Unix()), true
		}
	}
	return 0, false
}

var calendarParts = map[string]func(time.Time) int{
	"hour":    time.Time.Hour,
	"weekday": func(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }, // from Monday, as in ISO 8601
	"month":   func(t time.Time) int { return int(t.Month()) },
}

// isCalendar reports whether n is a part of a time, now or in an earlier row.
func (n *Expr) isCalendar() bool {
	return n.kind == exprCall && calendarParts[n.text] != nil || n.isCall("lag") && n.operands[0].isCalendar()
}

func checkCalendar(call *Expr) error {
	a := matchArguments(call, call.text+`(t) or `+call.text+`(t, tz = "Europe/Berlin")`, "x", "tz")
	zone, x := a.zone("tz"), a.given["x"]
	if a.err != nil {
		return a.err
	}
	if err := check(x); err != nil {
		return err
	} else if x.name() == "" || x.gives != typeColumn {
		return errorAt(x.offset, `%s() takes a column of times; for another clock, give tz = "Europe/Berlin" or the like`, call.text)
	}
	call.operands, call.needs = []*Expr{x}, AsFound
	part := calendarParts[call.text]
	call.compute = func(s *Scope) []float64 {
		const tooLate = 1e11 // the year 5138 in seconds, and 1973 in milliseconds
		isNumber := s.Column(x.name()).Kind == columnar.Number
		return s.Apply(func(seconds float64) float64 {
			if size := math.Abs(seconds); isNumber && size > tooLate {
				s.fail(x.name(), "%s is %s, which is too large to be seconds since 1970, as %s() needs", x, LevelOfNumber(seconds), call.text)
			} else if size < math.MaxInt64 {
				return float64(part(time.Unix(int64(math.Floor(seconds)), 0).In(zone)))
			}
			return math.NaN()
		}, s.Raw(x.name()))
	}
	return nil
}

// zone returns the named time zone, or UTC if it was left out.
func (a *arguments) zone(name string) *time.Location {
	given := a.given[name]
	if given == nil {
		return time.UTC
	}
	zone, err := time.LoadLocation(given.text)
	// The machine's own zone would make a saved model mean something else on the next.
	if err != nil || given.kind != exprString || given.text == "" || given.text == "Local" || given.text == "localtime" {
		a.fail(given, `%s must name a time zone in quotes, such as "Europe/Berlin" or "America/New_York"`, name)
	}
	return zone
}
