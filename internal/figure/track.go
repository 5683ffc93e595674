package figure

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/scene"
	"gonum.org/v1/gonum/floats"
)

// A track follows one group through the table, in bounded memory.
type track struct {
	plot  *Plot
	group []string
	model *formula.Model
	start *formula.Fit   // before the table
	twin  *formula.Model // in a Forecast, the same model with no regard for its record
	saved int64          // the rows learned before the table

	seen     int64 // complete rows of the table
	newest   row
	sample   sample
	extremes []row // in Data, the rows with the lowest and the highest response
	extents  scene.Extents
	score    score

	moments []*moment // rising
	stride  int64     // rows between the moments of a trace
	final   *moment

	beforeLast *moment // in Updates: the prior of the last row so far
}

func newTrack(p *Plot, group []string) *track {
	only, _ := (*engine.Model)(p.model).Only(group...) // a new group starts empty
	t := &track{plot: p, group: group, model: (*formula.Model)(only), stride: 1}
	t.score.Level = p.Level
	t.saved, _ = t.model.Rows()
	t.moments = []*moment{t.now()}
	t.start = t.model.Fit()
	if options := only.Options(); p.kind == Forecast && !options.Adapt && !options.Textbook {
		t.twin, options.Textbook = t.model.Clone(), true
		_ = (*engine.Model)(t.twin).SetOptions(options) // any model may be told so
	}
	return t
}

func (t *track) now() *moment {
	return &moment{track: t, n: t.seen, model: t.model.Clone(), rows: slices.Clip(t.sample.rows), newest: t.newest}
}

// take takes complete rows and their responses, and stops at each moment that
// is to be kept.
func (t *track) take(b *formula.Batch, ys []float64) error {
	if j := scene.Find(t.plot.columns, t.plot.model.Options().Time); j >= 0 {
		times := b.Columns[j].Numbers
		t.plot.outOfOrder = t.plot.outOfOrder || !slices.IsSorted(times) || t.seen > 0 && times[0] < t.extents.Columns[j].Max
	}
	t.extents.Add(b)
	for from := 0; from < b.Len; {
		stop := t.nextStop()
		to := from + int(min(int64(b.Len-from), stop-t.seen))
		// The batch's last row may be the table's, whose update needs the moment before it.
		if t.plot.kind == Updates && t.plot.counts() != nil && to == b.Len {
			if from < to-1 {
				to--
			} else {
				t.beforeLast = t.now()
			}
		}
		part := b.Slice(from, to)
		forecasts, err := t.learn(part)
		if err != nil {
			return err
		}
		textbook, err := t.textbook(part)
		if err != nil {
			return err
		}
		if t.keepRows(part, ys[from:to], forecasts, textbook); t.seen == stop {
			if err := t.keepMoment(); err != nil {
				return err
			}
		}
		from = to
	}
	return nil
}

// learn returns the rows' forecasts, if the figure scores them.
func (t *track) learn(b *formula.Batch) ([]blr.Dist, error) {
	switch p := t.plot; {
	case p.kind.scores() && p.Learn:
		return t.model.Step(b, formula.Observation)
	case p.kind.scores():
		return t.start.Predict(b, formula.Observation)
	case p.Learn:
		return nil, t.model.Learn(b)
	}
	return nil, nil
}

// textbook returns the twin's forecasts, if there is one.
func (t *track) textbook(b *formula.Batch) ([]blr.Dist, error) {
	switch {
	case t.twin == nil:
		return nil, nil
	case t.plot.Learn:
		return t.twin.Step(b, formula.Observation)
	}
	return t.twin.Fit().Predict(b, formula.Observation)
}

func (t *track) keepRows(b *formula.Batch, ys []float64, forecasts, textbook []blr.Dist) {
	capacity, along := t.plot.sampleSize(), scene.Find(t.plot.columns, t.plot.X)
	for i, y := range ys {
		t.seen++
		var forecast blr.Dist
		if forecasts != nil {
			if forecast = forecasts[i]; !t.plot.inView(b, along, i, t.seen) {
				continue
			}
			t.score.add(forecast, y)
		}
		if t.sample.offer(t.seen) {
			r := rowAt(b, i, t.seen, y)
			if r.forecast = forecast; textbook != nil && forecast.Shape != 0 && (!forecast.Shape.Linked() || forecast.DF != textbook[i].DF) {
				r.textbook = textbook[i]
			}
			t.sample.add(r, capacity)
		}
	}
	at := func(i int) row { return rowAt(b, i, t.seen-int64(b.Len-1-i), ys[i]) }
	if t.newest = at(b.Len - 1); t.plot.kind == Data {
		rows, byY := append(t.extremes, at(floats.MinIdx(ys)), at(floats.MaxIdx(ys))), func(a, b row) int { return cmp.Compare(a.y, b.y) }
		t.extremes = []row{slices.MinFunc(rows, byY), slices.MaxFunc(rows, byY)}
	}
}

// sampleSize is about as many dots as the eye can tell apart in a panel, or along
// a forecast's axis. A wide table gets fewer, which bounds the memory at 12 MB.
func (p *Plot) sampleSize() int {
	const scattered, inSequence, mostCells = 5000, 1000, 500_000
	if p.kind == Forecast {
		return inSequence
	}
	return min(scattered, mostCells/len(p.columns))
}

// nextStop returns the count of rows at which the model is next to be kept.
func (t *track) nextStop() int64 {
	if t.plot.kind == Trace {
		return t.moments[len(t.moments)-1].n + t.stride
	}
	if i, _ := slices.BinarySearch(t.plot.stops, t.seen+1); i < len(t.plot.stops) {
		return t.plot.stops[i]
	}
	return All
}

func (t *track) keepMoment() error {
	p, bytes := t.plot, (*engine.Model)(t.model).Bytes()
	t.moments = append(t.moments, t.now())
	if p.kind == Trace {
		// When the moments are too many, every other goes and the stride doubles.
		// A panel has no more pixels across than the most, and the budget is in bytes.
		const fewest, most, budget = 16, 512, 32 << 20
		if len(t.moments) > max(fewest, min(int(budget/(bytes+1)), most)) {
			t.stride *= 2
			t.moments = slices.DeleteFunc(t.moments, func(m *moment) bool { return m.n%t.stride != 0 })
		}
		return nil
	}
	copies := int64(1)
	if p.counts() != nil {
		copies = 6 // it will be drawn, and its two solutions take about five times the model's bytes
	}
	if p.keptBytes += copies * bytes; p.keptBytes > maxKeptBytes {
		return fmt.Errorf("the model is too large to keep at %d moments, whose limit is %d GiB: choose fewer with Options.At or Options.Frames", len(p.stops), maxKeptBytes>>30)
	}
	return nil
}

func (t *track) finish() (err error) {
	if t.final = t.now(); t.plot.fit != nil {
		only, _ := (*engine.Model)(t.plot.fit).Only(t.group...) // as in newTrack
		t.final.model = (*formula.Model)(only)
	}
	var levels *scene.Moment
	if s := t.plot.Section; s != nil {
		levels = s.Final
	}
	if t.final.Moment, err = scene.NewMoment(t.final.model, levels, t.group...); err != nil {
		return err
	}
	for _, last := range []*moment{t.beforeLast, t.final} {
		if last != nil {
			t.moments = append(slices.DeleteFunc(t.moments, func(m *moment) bool { return m.n >= last.n }), last)
		}
	}
	if names := t.final.Names; t.plot.Truth != nil && len(t.plot.Truth) != len(names) {
		return fmt.Errorf("Options.Truth has %d numbers, and needs one for each of the %d weights: %s", len(t.plot.Truth), len(names), scene.List(names))
	}
	return nil
}
