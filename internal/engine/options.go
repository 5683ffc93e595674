package engine

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/blr-go/blr/internal/terms"
)

// Options are a model's settings. formula.Options documents them, and is the same struct.
type Options struct {
	Family     string   `json:"family,omitempty"`
	Outcomes   []string `json:"outcomes,omitempty"`
	Priors     []string `json:"prior,omitempty"`
	NoiseSD    float64  `json:"noise_sd,omitempty"`
	Weights    string   `json:"weights,omitempty"`
	By         []string `json:"by,omitempty"`
	HalfLife   string   `json:"half_life,omitempty"`
	Time       string   `json:"time,omitempty"`
	MaxTime    string   `json:"max_time,omitempty"`
	Window     int      `json:"window,omitempty"`
	WindowSpan string   `json:"window_span,omitempty"`
	Textbook   bool     `json:"textbook,omitempty"`
	Adapt      bool     `json:"adapt,omitempty"`
	Horizon    string   `json:"horizon,omitempty"`
	ID         string   `json:"id,omitempty"`
	Errors     string   `json:"errors,omitempty"`
	Cluster    string   `json:"cluster,omitempty"`
}

// SetWindow reads a window as people write one: a whole number is rows, and all else
// a length of time.
func (o *Options) SetWindow(text string) {
	if n, err := strconv.Atoi(text); err == nil {
		o.Window, o.WindowSpan = n, ""
	} else if text != "" {
		o.Window, o.WindowSpan = 0, text
	}
}

func (o Options) clone() Options {
	o.Outcomes, o.Priors, o.By = slices.Clone(o.Outcomes), slices.Clone(o.Priors), slices.Clone(o.By)
	return o
}

// columns lists those that the options read.
func (o Options) columns() []string {
	return slices.DeleteFunc(append([]string{o.Weights, o.Time, o.ID, o.Cluster}, o.By...), func(name string) bool { return name == "" })
}

func (o Options) check() error {
	switch {
	case !(o.NoiseSD >= 0) || math.IsInf(o.NoiseSD, 0):
		return fmt.Errorf("the noise sd is %v, and must be a positive number", o.NoiseSD)
	case o.Window < 0 || o.Window > MaxWindow:
		return fmt.Errorf("the window is %d rows, and must be from 1 to %d", o.Window, MaxWindow)
	case o.MaxTime != "" && o.Time == "":
		return errors.New("Options.MaxTime bounds a time: name its column with Options.Time")
	case o.Window > 0 && o.WindowSpan != "":
		return errors.New("a window is a number of rows or a length of time, not both")
	case (o.Window > 0 || o.WindowSpan != "") && o.HalfLife != "":
		return errors.New("a model forgets by a window or by a half-life, not both")
	}
	for i, name := range o.By {
		if name == "" || slices.Contains(o.By[:i], name) {
			return fmt.Errorf("the group columns %q must be named once each", o.By)
		}
	}
	return nil
}

// maxTime returns the bound on a row's time, or NaN if none is given.
func (o Options) maxTime() (float64, error) {
	switch o.MaxTime {
	case "":
		return math.NaN(), nil
	case "none":
		return math.Inf(1), nil
	}
	if t, err := strconv.ParseFloat(o.MaxTime, 64); err == nil && !math.IsNaN(t) {
		return t, nil
	}
	if t, ok := terms.ParseTime(o.MaxTime); ok {
		return t, nil
	}
	return 0, fmt.Errorf("Options.MaxTime is %q, and must be a date such as 2030-01-31, a number in the time column's units, or none", o.MaxTime)
}

// forgetting is how a model ages its rows. At most one of the lengths is set.
type forgetting struct {
	rows       float64 // a half-life in rows
	span       float64 // a half-life by the clock
	window     int     // a window of rows
	windowSpan float64 // a window by the clock

	seconds bool // a span is in seconds, and not in the time column's own units

	adapt          bool    // quicker memories are blended in
	horizon        float64 // how long a row waits to be learned: in rows, unless horizonByClock
	horizonByClock bool
}

// forecasts reports whether a group must predict every row in order to learn it.
func (f forgetting) forecasts() bool { return f.adapt || f.horizon > 0 }

func (f forgetting) hasSpan() bool    { return f.span > 0 || f.windowSpan > 0 }
func (f forgetting) byHalfLife() bool { return f.rows > 0 || f.span > 0 }
func (f forgetting) byWindow() bool   { return f.window > 0 || f.windowSpan > 0 }

var (
	durationPart = regexp.MustCompile(`^(\d+\.?\d*|\.\d+) *([a-zµ]+) *`)
	unitSeconds  = map[string]float64{
		"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "sec": 1, "second": 1,
		"m": 60, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600,
		"d": terms.SecondsPerDay, "day": terms.SecondsPerDay, "w": 7 * terms.SecondsPerDay, "week": 7 * terms.SecondsPerDay,
		"y": 365.25 * terms.SecondsPerDay, "year": 365.25 * terms.SecondsPerDay,
	}
)

func (o Options) forgetting() (f forgetting, _ error) {
	what, text := "half-life", o.HalfLife
	if o.WindowSpan != "" {
		what, text = "window", o.WindowSpan
	}
	if text == "" {
		return forgetting{window: o.Window}, nil
	}
	length, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if f.seconds = err != nil; f.seconds {
		length = parseDuration(text)
	}
	switch {
	case !(length > 0) || math.IsInf(length, 0):
		return f, fmt.Errorf("the %s %q must be a positive number of rows, or a duration such as 30s, 5m, 12h, 7d, 2w or 1y", what, text)
	case o.Time == "" && (f.seconds || o.WindowSpan != ""):
		return f, fmt.Errorf("the %s %q goes by the clock: name the time column with Options.Time", what, text)
	case o.WindowSpan != "":
		f.windowSpan = length
	case o.Time != "":
		f.span = length
	default:
		f.rows = length
	}
	return f, nil
}

// addForecasting adds to f what the options say of adapting and of the horizon.
func (o Options) addForecasting(f *forgetting) error {
	if f.adapt = o.Adapt; o.Adapt && o.Textbook {
		return errors.New("Options.Adapt learns the intervals from the model's errors, which Options.Textbook forbids; leave one out")
	}
	if o.Horizon == "" {
		return nil
	}
	rows, err := strconv.Atoi(strings.TrimSpace(o.Horizon))
	if f.horizon, f.horizonByClock = float64(rows), err != nil; f.horizonByClock {
		f.horizon = parseDuration(o.Horizon)
	}
	switch {
	case !(f.horizon > 0) || math.IsInf(f.horizon, 0) || rows > MaxWindow:
		return fmt.Errorf("the horizon %q must be a whole number of rows from 1 to %d, or a duration such as 1d", o.Horizon, MaxWindow)
	case f.horizonByClock && o.Time == "":
		return fmt.Errorf("the horizon %q goes by the clock: name the time column with Options.Time", o.Horizon)
	case f.horizonByClock && f.hasSpan() && !f.seconds:
		return fmt.Errorf("the horizon %q is a duration, so the half-life or the window needs a unit too", o.Horizon)
	case rows == 1: // the next row, as without a horizon
		f.horizon = 0
	}
	f.seconds = f.seconds || f.horizonByClock
	return nil
}

func (s *settings) describeHorizon() string {
	if s.forget.horizonByClock {
		return s.options.Horizon
	}
	return fmt.Sprintf("%v rows", max(s.forget.horizon, 1))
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

func (s *settings) describeForgetting() string {
	if stated := s.describeStated(); !s.forget.adapt {
		return stated
	} else if stated != "none" {
		return "learned, up to " + stated
	}
	return "learned"
}

func (s *settings) describeStated() string {
	switch {
	case s.forget.window > 0 && s.Clock:
		return fmt.Sprintf("a window of %d rows by %s", s.forget.window, s.Time)
	case s.forget.window > 0:
		return fmt.Sprintf("a window of %d rows", s.forget.window)
	case s.forget.windowSpan > 0:
		return fmt.Sprintf("a window of %s by %s", s.options.WindowSpan, s.Time)
	case s.forget.rows > 0:
		return fmt.Sprintf("a half-life of %v rows", s.forget.rows)
	case s.forget.span > 0:
		return fmt.Sprintf("a half-life of %s by %s", s.options.HalfLife, s.options.Time)
	}
	return "none"
}
