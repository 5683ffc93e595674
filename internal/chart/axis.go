package chart

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Scale says what the numbers on an axis stand for.
type Scale uint8

// The scales.
const (
	Numbers Scale = iota
	Counts        // whole numbers
	Dates         // seconds since 1970-01-01 UTC
	Shares        // shown as percentages
	Bare          // no ticks
)

// An Axis is one direction of a panel.
type Axis struct {
	Range
	Label string
	Scale Scale
	Names []string // if not nil, the only ticks: at 0, 1, 2 and so on
}

type tick struct {
	at    float64
	label string
}

// ticks returns ticks for an axis of some length, as many as have room.
func (a Axis) ticks(length float64, across bool) []tick {
	const spacing, gap = 52, 12
	if a.Scale == Bare {
		return nil
	}
	if a.Names != nil {
		return a.namedTicks(length, across)
	}
	for most := min(length/spacing+1.5, 9); ; most *= 0.85 {
		ticks := a.numberTicks(most)
		if a.Scale == Dates {
			ticks = a.dateTicks(most)
		}
		crowded := false
		for i := 1; i < len(ticks) && across; i++ {
			room := (ticks[i].at - ticks[i-1].at) / a.Span() * length
			crowded = crowded || room < gap+max(measure(tickLabel, ticks[i].label), measure(tickLabel, ticks[i-1].label))
		}
		if !crowded {
			return ticks
		}
	}
}

// namedTicks names every place or, if that is too tight, every so many.
func (a Axis) namedTicks(length float64, across bool) []tick {
	const gap, enough = 8, 70
	slot, need := length/math.Abs(a.Span()), rowLabel.Size
	for _, name := range a.Names {
		if across {
			need = max(need, min(measure(rowLabel, name), enough)+gap)
		}
	}
	var ticks []tick
	every := int(math.Ceil(need / slot))
	for i := 0; i < len(a.Names); i += every {
		name := a.Names[i]
		if across {
			name = shorten(rowLabel, name, float64(every)*slot-gap/2)
		}
		ticks = append(ticks, tick{float64(i), name})
	}
	return ticks
}

// roundStep returns the least of 1, 2 or 5 times a power of ten that reaches least.
func roundStep(least float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(least)))
	steps := []float64{power, 2 * power, 5 * power, 10 * power}
	return steps[slices.IndexFunc(steps, func(step float64) bool { return step >= least*(1-1e-9) })]
}

func (a Axis) multiples(step, origin float64) []float64 {
	const slack = 1e-6 // keeps a tick that rounding has put just past an end
	first, last := math.Ceil((a.Min-origin)/step-slack), math.Floor((a.Max-origin)/step+slack)
	values := make([]float64, max(0, int(last-first)+1))
	for i := range values {
		values[i] = origin + (first+float64(i))*step
	}
	return values
}

func (a Axis) numberTicks(most float64) []tick {
	step := roundStep(a.Span() / most)
	if a.Scale == Counts {
		step = max(step, 1)
	}
	var ticks []tick
	for _, v := range a.multiples(step, 0) {
		label := spell(v, step, max(-a.Min, a.Max))
		if a.Scale == Shares {
			label = spell(100*v, 100*step, 100) + "%"
		}
		ticks = append(ticks, tick{v, label})
	}
	return ticks
}

// spell writes one of a run of numbers that lie a step apart and reach a size.
func spell(v, step, size float64) string {
	lastPlace := int(math.Floor(math.Log10(step) + 1e-9))
	if 1e-4 <= size && (size < 1e7 || size > 1e3*step && size < 1e15) {
		return typeset(strconv.FormatFloat(v+0, 'f', max(0, -lastPlace), 64))
	}
	if v == 0 {
		return "0"
	}
	firstPlace := int(math.Floor(math.Log10(math.Abs(v)) + 1e-9))
	return typeset(strconv.FormatFloat(v, 'e', max(0, firstPlace-lastPlace), 64))
}

// Number writes a number with so many digits, and all those before its point.
func Number(v float64, digits int) string {
	size := math.Abs(v)
	if size == 0 {
		return "0"
	}
	if 1e-4 <= size && size < 1e7 {
		return spell(v, size/math.Pow(10, float64(digits-1)), size)
	}
	return typeset(strconv.FormatFloat(v, 'e', digits-1, 64))
}

// typeset gives a number true minus signs, and a plain exponent.
func typeset(number string) string {
	if digits, exponent, ok := strings.Cut(number, "e"); ok {
		power, _ := strconv.Atoi(exponent)
		number = digits + "e" + strconv.Itoa(power)
	}
	return strings.ReplaceAll(number, "-", "−")
}

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
	month  = year / 12
	year   = 365.25 * day

	firstMonday = 4 * day // after 1970-01-01
	lastDate    = 2.5e11  // in the year 9892
)

var clockSteps = []float64{1, 2, 5, 15, 30, minute, 2 * minute, 5 * minute, 15 * minute, 30 * minute,
	hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 7 * day, 14 * day, month, 2 * month, 3 * month, 6 * month}

// Date writes a moment in UTC, to the second if it is not midnight.
func Date(seconds float64) string {
	return strings.TrimSuffix(utc(seconds).Format(time.DateTime), " 00:00:00")
}

func utc(seconds float64) time.Time { return time.UnixMilli(int64(math.Round(1e3 * seconds))).UTC() }

func (a Axis) dateTicks(most float64) []tick {
	least := a.Span() / most
	if max(-a.Min, a.Max) > lastDate || least < 1e-3 {
		return a.numberTicks(most)
	}
	step := year * roundStep(max(1, least/year))
	if i := slices.IndexFunc(clockSteps, func(step float64) bool { return step >= least }); least < 0.5 {
		step = roundStep(least)
	} else if i >= 0 {
		step = clockSteps[i]
	}
	var ticks []tick
	if step < month {
		for i, v := range a.multiples(step, firstMonday) {
			ticks = append(ticks, tick{v, utc(v).Format(dateLayout(step, i == 0, math.Mod(v, day) == 0))})
		}
		return ticks
	}
	months := int(math.Round(step / month))
	for m := utc(a.Min).Year() * 12 / months * months; ; m += months {
		t := time.Date(0, time.Month(m+1), 1, 0, 0, 0, 0, time.UTC)
		if v := float64(t.Unix()); v > a.Max {
			return ticks
		} else if v >= a.Min {
			ticks = append(ticks, tick{v, t.Format(dateLayout(step, true, true))})
		}
	}
}

func dateLayout(step float64, first, midnight bool) string {
	switch {
	case step >= year:
		return "2006"
	case step >= month:
		return "Jan 2006"
	case step >= day && first:
		return "2 Jan 2006"
	case step >= day || midnight:
		return "2 Jan"
	case step >= minute && first:
		return "2 Jan 15:04"
	case step >= minute:
		return "15:04"
	}
	return "15:04:05.999"
}
