package figure

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/chart"
	"github.com/blr-go/blr/internal/scene"
)

// A Kind is what a figure shows.
type Kind string

// The kinds of figure.
const (
	Data        Kind = "data"        // the rows
	Updates     Kind = "updates"     // prior, likelihood, posterior and sampled lines, row by row
	Posterior   Kind = "posterior"   // the density of two weights beside sampled lines
	Predictive  Kind = "predictive"  // the mean and its bands along one predictor
	Weights     Kind = "weights"     // every weight's interval
	Levels      Kind = "levels"      // each level's own weight, pulled towards the population
	Trace       Kind = "trace"       // each weight against the row number
	Forecast    Kind = "forecast"    // outcomes against the bands that predicted them
	Calibration Kind = "calibration" // how often those bands covered

	// Contrast is the distribution of each level's adjusted mean. It needs Options.What, and so is not among Kinds.
	Contrast Kind = "contrast"
)

// Kinds lists them all.
var Kinds = []Kind{Data, Updates, Posterior, Predictive, Weights, Levels, Trace, Forecast, Calibration}

// animates reports whether the kind shows chosen row counts, and can be a GIF.
func (k Kind) animates() bool { return k == Updates || k == Posterior || k == Predictive }

// NeedsRows reports whether the kind has nothing to show of a saved model alone.
func (k Kind) NeedsRows() bool {
	return k != Posterior && k != Predictive && k != Weights && k != Levels && k != Contrast
}

func (k Kind) showsWeights() bool {
	return k == Updates || k == Posterior || k == Weights || k == Levels || k == Trace
}

func (k Kind) scores() bool { return k == Forecast || k == Calibration }

// A Format is a kind of file, named by its ending.
type Format string

// The formats.
const (
	PNG Format = ".png"
	SVG Format = ".svg"
	PDF Format = ".pdf"
	GIF Format = ".gif"
)

// FormatOf returns the format that a file's ending asks for.
func FormatOf(path string) (Format, error) {
	format := Format(strings.ToLower(filepath.Ext(path)))
	if !slices.Contains([]Format{PNG, SVG, PDF, GIF}, format) {
		return "", fmt.Errorf("cannot tell a format from %q: the name must end in .png, .svg, .pdf or .gif", path)
	}
	return format, nil
}

// A Range is the limits of an axis. Dates are seconds since 1970.
type Range = chart.Range

// All is the count, in [Options.At], of all the rows that there are.
const All = math.MaxInt64

// Options say how to draw a figure. All but Format may be zero, which leaves
// the choice to the kind and the data.
type Options struct {
	Format Format
	Size   image.Point // in pixels
	Title  string

	// Learn makes the model learn the rows. Otherwise it is shown as it
	// stands, unless the figure is one that follows the learning.
	Learn bool

	At     []int64 // the counts of rows to show, or for Updates the rows
	Frames int     // of a GIF without At
	Every  int64   // rows from one such frame to the next
	FPS    float64

	Group []string  // those to show, each with commas between its values
	Show  []string  // weights, by their names or those of their terms
	X     string    // the column along the horizontal axis
	Hold  []string  // COLUMN=VALUE, for the other predictors
	Truth []float64 // every true weight

	What  string // to contrast
	Asked formula.ContrastOptions

	Level float64 // of bands and intervals
	Draws int     // from the posterior; negative for none
	Seed  uint64

	Xlim, Ylim   Range // of the data
	W0lim, W1lim Range // of the two weights

	// Section makes Updates match the explorer's page. The figure takes its levels,
	// held values and axes from it, whatever rows it is given, and draws the bands too.
	Section *scene.Section
}

// Limits of size.
const (
	minSide, maxSide = 100, 20_000
	maxPixels        = 50_000_000
	maxFrames        = 1000
	maxGIFPixels     = 2_500_000_000 // in all frames
	maxDraws         = 200
	maxGroups        = 24
	maxPanels        = 144
	maxWeightRows    = 2000
	maxKeptBytes     = 1 << 30 // of all the copies of the model
)

// complete checks the options, and fills in the defaults.
func (o Options) complete(kind Kind) (Options, error) {
	o.Frames, o.Every, o.FPS, o.Level = cmp.Or(o.Frames, 100), cmp.Or(o.Every, 1), cmp.Or(o.FPS, map[Kind]float64{Updates: 2}[kind], 8), cmp.Or(o.Level, 0.95)
	o.Draws = max(0, cmp.Or(o.Draws, map[Kind]int{Updates: 3, Posterior: 6, Predictive: 5}[kind]))
	o.At = slices.Compact(slices.Sorted(slices.Values(o.At)))
	o.Learn = o.Learn || kind == Updates || kind == Trace || o.At != nil || o.Format == GIF

	_, formatErr := FormatOf(string(o.Format))
	return o, cmp.Or(formatErr, o.checkCounts(kind), o.checkSize(), o.checkNumbers(), formula.CheckLevel(o.Level))
}

func (o Options) checkCounts(kind Kind) error {
	switch {
	case o.Format == GIF && !kind.animates():
		return fmt.Errorf("only updates, posterior and predictive can be animated: write %s as .png, .svg or .pdf", kind)
	case o.At != nil && o.At[0] < 0:
		return fmt.Errorf("Options.At has %d, and a count of rows cannot be negative", o.At[0])
	case o.At != nil && o.At[0] == 0 && kind == Updates:
		return errors.New("Options.At names the rows whose updates are shown, and the first is 1")
	case o.Frames < 1:
		return fmt.Errorf("Options.Frames is %d, and must be from 1 to %d", o.Frames, maxFrames)
	case max(o.Frames, len(o.At)) > maxFrames:
		return fmt.Errorf("%d frames were asked for, and there must be from 1 to %d; Options.Every covers more rows", max(o.Frames, len(o.At)), maxFrames)
	case o.Every < 1 || o.Every > All/maxFrames:
		return fmt.Errorf("Options.Every is %d, and must be a positive number of rows", o.Every)
	case !(0.1 <= o.FPS && o.FPS <= 50):
		return fmt.Errorf("Options.FPS is %v, and must be from 0.1 to 50, the most that viewers play", o.FPS)
	case o.Draws > maxDraws:
		return fmt.Errorf("Options.Draws is %d, and the limit is %d", o.Draws, maxDraws)
	}
	return nil
}

func (o Options) checkSize() error {
	if o.Size == (image.Point{}) {
		return nil
	}
	if min(o.Size.X, o.Size.Y) < minSide || max(o.Size.X, o.Size.Y) > maxSide || o.Size.X*o.Size.Y > maxPixels {
		return fmt.Errorf("the size is %dx%d; each side must be from %d to %d pixels, and the whole at most %d million",
			o.Size.X, o.Size.Y, minSide, maxSide, maxPixels/1_000_000)
	}
	return nil
}

func (o Options) checkNumbers() error {
	for _, r := range []Range{o.Xlim, o.Ylim, o.W0lim, o.W1lim} {
		if r != (Range{}) && (!finite(r.Span()) || r.Span() < 1e-300 || r.Padded(0) != r) {
			return fmt.Errorf("the limits %v and %v must be finite, apart, and the lower first", r.Min, r.Max)
		}
	}
	if slices.ContainsFunc(o.Truth, func(w float64) bool { return !finite(w) }) {
		return fmt.Errorf("the true weights %v must be finite", o.Truth)
	}
	return nil
}

func finite(x float64) bool { return x-x == 0 }
