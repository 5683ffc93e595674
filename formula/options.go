package formula

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Options are a model's settings. The zero value gives R's lm: a flat prior,
// learned noise, one group and no forgetting.
type Options struct {
	// Priors are written "[TERM=]SPEC", where SPEC is flat, normal(m,s), auto
	// or ard. One without a term covers all terms that have none of their own.
	Priors []string `json:"prior,omitempty"`

	// NoiseSD is the noise's known standard deviation. At 0 it is learned.
	NoiseSD float64 `json:"noise_sd,omitempty"`

	// Weights names a column of precision weights: a row of weight w has
	// noise of variance σ²/w.
	Weights string `json:"weights,omitempty"`

	// By names the columns whose values pick a group. Each group is fitted
	// by itself.
	By []string `json:"by,omitempty"`

	// HalfLife is the age at which a row counts half. Without Time it is a
	// number of rows, such as "500". With Time it is a duration such as "7d",
	// or a plain number in the units of a numeric time column.
	HalfLife string `json:"half_life,omitempty"`

	// Time names the column that holds each row's time.
	Time string `json:"time,omitempty"`

	// Window, if above 0, fits only each group's last so many rows.
	Window int `json:"window,omitempty"`
}

func (o Options) clone() Options {
	o.Priors, o.By = slices.Clone(o.Priors), slices.Clone(o.By)
	return o
}

// columns lists those that the options read.
func (o Options) columns() []string {
	return slices.DeleteFunc(append([]string{o.Weights, o.Time}, o.By...), func(name string) bool { return name == "" })
}

func (o Options) check() error {
	switch {
	case !(o.NoiseSD >= 0) || math.IsInf(o.NoiseSD, 0):
		return fmt.Errorf("the noise sd is %v, and must be a positive number", o.NoiseSD)
	case o.Window < 0 || o.Window > MaxWindow:
		return fmt.Errorf("the window is %d rows, and must be from 1 to %d", o.Window, MaxWindow)
	case o.Window > 0 && o.HalfLife != "":
		return errors.New("a model forgets by a window or by a half-life, not both")
	}
	for i, name := range o.By {
		if name == "" || slices.Contains(o.By[:i], name) {
			return fmt.Errorf("the group columns %q must be named once each", o.By)
		}
	}
	return nil
}

// forgetting is how a model ages its rows. At most one of rows, span and
// window is set.
type forgetting struct {
	rows    float64 // a half-life in rows
	span    float64 // a half-life by the clock
	seconds bool    // span is in seconds, and not in the time column's own units
	window  int
}

var (
	durationPart = regexp.MustCompile(`^(\d+\.?\d*|\.\d+) *([a-zµ]+) *`)
	unitSeconds  = map[string]float64{
		"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "sec": 1, "second": 1,
		"m": 60, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600,
		"d": secondsPerDay, "day": secondsPerDay, "w": 7 * secondsPerDay, "week": 7 * secondsPerDay,
		"y": 365.25 * secondsPerDay, "year": 365.25 * secondsPerDay,
	}
)

func (o Options) forgetting() (forgetting, error) {
	if o.HalfLife == "" {
		return forgetting{window: o.Window}, nil
	}
	length, err := strconv.ParseFloat(strings.TrimSpace(o.HalfLife), 64)
	seconds := err != nil
	if seconds {
		length = parseDuration(o.HalfLife)
	}
	switch {
	case !(length > 0) || math.IsInf(length, 0):
		return forgetting{}, fmt.Errorf("the half-life %q must be a positive number of rows, or a duration such as 30s, 5m, 12h, 7d, 2w or 1y", o.HalfLife)
	case o.Time != "":
		return forgetting{span: length, seconds: seconds}, nil
	case seconds:
		return forgetting{}, fmt.Errorf("the half-life %q goes by the clock: name the time column with --time", o.HalfLife)
	}
	return forgetting{rows: length}, nil
}

// parseDuration returns the seconds in "1d12h" or "3 days", or NaN.
func parseDuration(text string) float64 {
	total := 0.0
	for text = strings.TrimSpace(text); text != ""; {
		part := durationPart.FindStringSubmatch(text)
		if part == nil {
			return math.NaN()
		}
		unit, ok := unitSeconds[part[2]]
		if !ok {
			unit, ok = unitSeconds[strings.TrimSuffix(part[2], "s")]
		}
		count, err := strconv.ParseFloat(part[1], 64)
		if !ok || err != nil {
			return math.NaN()
		}
		total, text = total+count*unit, text[len(part[0]):]
	}
	return total
}

func (s *spec) describeForgetting() string {
	switch {
	case s.forget.window > 0:
		return fmt.Sprintf("a window of %d rows", s.forget.window)
	case s.forget.rows > 0:
		return fmt.Sprintf("a half-life of %v rows", s.forget.rows)
	case s.forget.span > 0:
		return fmt.Sprintf("a half-life of %s by %s", s.options.HalfLife, s.options.Time)
	}
	return "none"
}
