package figure

import (
	"slices"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/scene"
)

// A moment is a track after n rows.
type moment struct {
	track  *track
	n      int64
	model  *formula.Model // a copy
	rows   []row          // a sample of those seen
	newest row

	*scene.Moment // nil until solved
}

func (m *moment) solve() (err error) {
	if m.Moment == nil {
		m.Moment, err = scene.NewMoment(m.model, m.track.final.Moment, m.track.group...)
	}
	return err
}

// release frees the solution, since those of all moments together can be large.
func (m *moment) release() {
	if m != m.track.final {
		m.Moment = nil
	}
}

// learned returns how many rows the posterior is conditioned on.
func (m *moment) learned() int64 {
	if m.track.plot.Learn {
		return m.track.saved + m.n
	}
	return m.track.saved
}

// forgotten returns how many of n rows have left the model's window, where those
// are the first to have arrived. Rows that are not in order of time leave it in any order.
func (p *Plot) forgotten(n int64) int64 {
	if window := int64(p.model.Options().Window); window > 0 && p.Learn && !p.outOfOrder {
		return max(0, n-window)
	}
	return 0
}

// What a still shows where no counts of rows were asked for.
const (
	updateRows       = 6  // successive updates, which fill a page
	earlyRows        = 32 // among which those are chosen
	posteriorMoments = 4
)

// counts returns the counts of rows that were asked for, or nil.
func (p *Plot) counts() []int64 {
	if p.At != nil || p.Format != GIF {
		return p.At
	}
	counts := make([]int64, p.Frames)
	for i := range counts {
		if counts[i] = int64(i) * p.Every; p.kind == Updates {
			counts[i]++
		}
	}
	return counts
}

// schedule returns the counts of rows after which the model must be kept.
func (p *Plot) schedule() []int64 {
	stops := slices.Clone(p.counts())
	switch {
	case p.kind == Updates && stops == nil:
		for n := range int64(earlyRows) {
			stops = append(stops, n+1)
		}
	case p.kind == Updates:
		for _, n := range p.counts() {
			stops = append(stops, n-1)
		}
	case p.kind == Posterior && stops == nil && p.Learn:
		for n := int64(1); n < All/10; n *= 10 {
			stops = append(stops, n, 2*n, 5*n)
		}
	}
	slices.Sort(stops)
	return slices.Compact(stops)
}

// shown returns the moments to draw, solved. Where none were asked for, it
// favours those that are ready to be drawn.
func (t *track) shown(ready func(*moment) bool) ([]*moment, error) {
	p := t.plot
	if p.counts() != nil {
		return t.asked()
	}
	if p.stops == nil {
		return []*moment{t.final}, nil
	}
	moments := t.moments
	if p.kind == Updates {
		moments = moments[1:min(len(moments), 1+earlyRows)]
	}
	first, err := firstReady(moments, ready)
	if err != nil {
		return nil, err
	}
	if p.kind == Updates {
		if first < 0 && t.seen > earlyRows {
			p.note("the first %d rows do not determine these weights: choose later rows with Options.At, or a proper Options.Priors", earlyRows)
		}
		const leadUp = 2 // rows before the first that determines the weights
		first = max(0, min(first-leadUp, len(moments)-updateRows))
		moments = moments[first:min(len(moments), first+updateRows)]
		return moments, solveAll(moments)
	}
	if first < 0 || len(p.tracks) > 1 {
		return []*moment{t.final}, nil
	}
	var spread []*moment
	for i := range posteriorMoments {
		spread = append(spread, moments[first+i*(len(moments)-1-first)/(posteriorMoments-1)])
	}
	spread = slices.Compact(spread)
	return spread, solveAll(spread)
}

// firstReady returns the place of the first moment that is ready, or -1.
func firstReady(moments []*moment, ready func(*moment) bool) (int, error) {
	for i, m := range moments {
		if err := m.solve(); err != nil || ready(m) {
			return i, err
		}
		m.release()
	}
	return -1, nil
}

// asked returns the moments at the counts that were asked for. The last row
// stands in for counts beyond it.
func (t *track) asked() ([]*moment, error) {
	p := t.plot
	var moments []*moment
	for _, n := range p.counts() {
		if n > t.seen && n != All && p.At != nil {
			p.note("Options.At reaches past the last of the %s%s", counted(t.seen, "complete row"), t.ofGroup())
		}
		moments = append(moments, t.after(n))
	}
	if p.At == nil && p.Every == 1 && p.Frames > 1 && t.seen > int64(2*p.Frames) {
		p.note("the frames show the first rows of %d%s: Options.Every %d would cover them all", t.seen, t.ofGroup(), (t.seen-1)/int64(p.Frames-1)+1)
	}
	moments = slices.Compact(moments)
	return moments, solveAll(moments)
}

// after returns the first moment with at least n rows, or else the last.
func (t *track) after(n int64) *moment {
	if i := slices.IndexFunc(t.moments, func(m *moment) bool { return m.n >= n }); i >= 0 {
		return t.moments[i]
	}
	return t.final
}

func solveAll(moments []*moment) error {
	for _, m := range moments {
		if err := m.solve(); err != nil {
			return err
		}
	}
	return nil
}
