package figure

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
)

// A moment is a track after n rows.
type moment struct {
	track  *track
	n      int64
	fit    *formula.Fit
	rows   []row // a sample of those seen
	newest row

	*formula.Snapshot // nil until solved
}

func (m *moment) solve() (err error) {
	if m.Snapshot == nil {
		m.Snapshot, err = m.fit.Snapshot(m.track.final.Snapshot, m.track.group...)
	}
	return err
}

// release frees the solution, since those of all moments together can be large.
func (m *moment) release() {
	if m != m.track.final {
		m.Snapshot = nil
	}
}

// learned returns how many rows the posterior is conditioned on.
func (m *moment) learned() int64 {
	if m.track.plot.Learn {
		return m.track.saved + m.n
	}
	return m.track.saved
}

// forgotten returns how many of n rows have left the model's window.
func (p *Plot) forgotten(n int64) int64 {
	if window := int64(p.model.Options().Window); window > 0 && p.Learn {
		return max(0, n-window)
	}
	return 0
}

func (m *moment) weight(name string) blr.Dist {
	j := slices.Index(m.Names, name)
	if j < 0 {
		return blr.Dist{Scale: math.Inf(1)}
	}
	return margin(m.Posterior, m.track.final.Posterior, j)
}

// draws returns weights drawn from the posterior, or none while it has no
// spread. Each has the same random numbers at every moment, so that it moves
// only as the posterior does.
func (m *moment) draws() [][]float64 {
	p := m.track.plot
	draws := make([][]float64, p.Draws)
	for k := range draws {
		var err error
		if draws[k], err = m.Posterior.Sample(nil, rand.New(rand.NewPCG(p.Seed, uint64(k)))); err != nil {
			return nil
		}
	}
	return draws
}

// Without --at, a still shows so many of the moments that were kept.
const (
	updateRows, earlyRows = 6, 32
	posteriorMoments      = 4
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
			p.note("the first %d rows do not determine these weights: choose later rows with --at, or a proper --prior", earlyRows)
		}
		const leadUp = 2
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
			p.note("--at reaches past the last of the %s%s", counted(t.seen, "complete row"), t.ofGroup())
		}
		moments = append(moments, t.after(n))
	}
	if p.At == nil && p.Every == 1 && p.Frames > 1 && t.seen > int64(2*p.Frames) {
		p.note("the frames show the first rows of %d%s: --every %d would cover them all", t.seen, t.ofGroup(), (t.seen-1)/int64(p.Frames-1)+1)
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
