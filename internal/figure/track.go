package figure

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/figure/chart"
	"gonum.org/v1/gonum/floats"
)

// A track follows one group through the table, in bounded memory.
type track struct {
	plot  *Plot
	group []string
	model *formula.Model
	start *formula.Fit // before the table
	saved int64        // the rows that start had learned

	seen     int64 // complete rows of the table
	newest   row
	sample   sample
	extremes []row    // in Data, the lowest and the highest
	extents  []extent // by column
	score    score

	moments []*moment // rising
	stride  int64     // between the moments of a trace
	final   *moment

	beforeLast *moment // in Updates
}

// An extent is what all rows tell of a column.
type extent struct {
	kind formula.Kind
	Range
	sum float64
}

func newTrack(p *Plot, group []string) *track {
	t := &track{plot: p, group: group, model: p.model.Only(group...), stride: 1}
	t.score.Level = p.Level
	t.saved, _ = t.model.Rows()
	t.moments = []*moment{t.now()}
	t.start = t.moments[0].fit
	return t
}

func (t *track) now() *moment {
	return &moment{track: t, n: t.seen, fit: t.model.Fit(), rows: slices.Clip(t.sample.rows), newest: t.newest}
}

// take takes complete rows and their responses, and stops at each moment that
// is to be kept.
func (t *track) take(b *formula.Batch, ys []float64) error {
	t.measure(b)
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
		if t.keepRows(part, ys[from:to], forecasts); t.seen == stop {
			if err := t.keepMoment(); err != nil {
				return err
			}
		}
		from = to
	}
	return nil
}

func (t *track) measure(b *formula.Batch) {
	if t.extents == nil {
		t.extents = slices.Repeat([]extent{{Range: chart.Empty()}}, len(b.Columns))
	}
	for j, c := range b.Columns {
		e := &t.extents[j]
		if e.kind = max(e.kind, c.Kind); c.Kind == formula.Unknown {
			continue
		}
		for _, x := range c.Numbers {
			if e.sum += x; x < e.Min || x > e.Max {
				e.Range = e.With(x)
			}
		}
	}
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

func (t *track) keepRows(b *formula.Batch, ys []float64, forecasts []blr.Dist) {
	capacity, along := t.plot.sampleSize(), find(t.plot.columns, t.plot.X)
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
			r.forecast = forecast
			t.sample.add(r, capacity)
		}
	}
	at := func(i int) row { return rowAt(b, i, t.seen-int64(b.Len-1-i), ys[i]) }
	if t.newest = at(b.Len - 1); t.plot.kind == Data {
		rows, byY := append(t.extremes, at(floats.MinIdx(ys)), at(floats.MaxIdx(ys))), func(a, b row) int { return cmp.Compare(a.y, b.y) }
		t.extremes = []row{slices.MinFunc(rows, byY), slices.MaxFunc(rows, byY)}
	}
}

// sampleSize is as many rows as can be told apart, but fewer of a wide table.
func (p *Plot) sampleSize() int {
	const scattered, inSequence, mostValues = 5000, 1000, 500_000
	if p.kind == Forecast {
		return inSequence
	}
	return min(scattered, mostValues/len(p.columns))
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
	p := t.plot
	t.moments = append(t.moments, t.now())
	if p.kind == Trace {
		// When the moments are too many, every other goes and the stride doubles.
		const fewest, most, budget = 16, 512, 32 << 20
		if len(t.moments) > max(fewest, min(int(budget/(t.model.Bytes()+1)), most)) {
			t.stride *= 2
			t.moments = slices.DeleteFunc(t.moments, func(m *moment) bool { return m.n%t.stride != 0 })
		}
		return nil
	}
	copies := int64(1)
	if p.counts() != nil {
		copies = 6 // with its solutions, since it will be drawn
	}
	if p.snapshotBytes += copies * t.model.Bytes(); p.snapshotBytes > maxSnapshotBytes {
		return fmt.Errorf("the model is too large to keep at %d moments, whose limit is %d GiB: choose fewer with --at or --frames", len(p.stops), maxSnapshotBytes>>30)
	}
	return nil
}

func (t *track) finish() (err error) {
	t.final = t.now()
	if t.final.Snapshot, err = t.final.fit.Snapshot(nil, t.group...); err != nil {
		return err
	}
	for _, last := range []*moment{t.beforeLast, t.final} {
		if last != nil {
			t.moments = append(slices.DeleteFunc(t.moments, func(m *moment) bool { return m.n >= last.n }), last)
		}
	}
	if names := t.final.Names; t.plot.Truth != nil && len(t.plot.Truth) != len(names) {
		return fmt.Errorf("--truth has %d numbers, and needs one for each of the %d weights: %s", len(t.plot.Truth), len(names), list(names))
	}
	return nil
}
