package engine

import (
	"fmt"
	"math"
	"path/filepath"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/family"
)

// A decider is a single row that decides a group's fit. It has the row's place and none of its
// values, since it is saved.
type decider struct {
	Where string `json:"where"`
	Why   string `json:"why"`
	// Until is the count of rows at which ordinary ones will have come to outweigh it.
	Until float64 `json:"until"`
}

// saved returns the decider without the folders of its file.
func (d *decider) saved() *decider {
	if d == nil {
		return nil
	}
	return &decider{filepath.Base(d.Where), d.Why, d.Until}
}

func (s *Solution) deciderWarnings() []Warning {
	if d := s.decider; d != nil && float64(s.Rows) < d.Until {
		return []Warning{warning("one row", "one row decides the fit, at %s: %s; if it is a total, remove it, and if its value stands for a missing one, name that with Options.NA", d.Where, d.Why)}
	}
	return nil
}

// JudgesRows reports whether Judge can tell what a row does to the fit: that takes a small summary
// of the rows themselves, in which each counts in full.
func (m *Model) JudgesRows(rows *encode.Rows) bool {
	s := m.settings.Load()
	return s.Additive && s.Family == family.Normal && len(s.Bars) == 0 && rows.Design != nil && rows.Design.Dense <= mostFolded
}

// Judge notes, for each group, the row that decides its fit if one of the extremes does. The
// model must have learned them all.
func (m *Model) Judge(extremes *encode.Extremes) error {
	m.writer.Lock()
	defer m.writer.Unlock()
	s, courts := m.settings.Load(), map[encode.Key]*court{}
	for k, extreme := range extremes.List {
		g := m.state.groups[extreme.Group]
		if extreme.Where == "" || g == nil || solvedBytes(g.learner) > summaryBytes(mostFoldedColumns) || g.learner.inBlocks(s.Design) != nil {
			continue
		}
		c := courts[extreme.Group]
		if c == nil {
			solution, err := s.layOutDense(g.learner, noSpare)
			if err != nil {
				return err
			}
			if c, err = newCourt(solution); err != nil {
				return err
			}
			courts[extreme.Group] = c
		}
		has := "has " + s.NameExtreme(k) + ", and "
		if extremes.List[k^1].Where == extreme.Where { // it is the least and the greatest, as a lone row is
			has = ""
		}
		if why, odds := c.judge(extreme.Kept, has); odds > c.odds {
			m.mu.Lock()
			g.decider, c.odds = &decider{extreme.Where, why, min(float64(g.rows)*max(2, odds), math.MaxFloat64)}, odds
			m.mu.Unlock()
		}
	}
	return nil
}

// A court judges the rows of one group by least squares, whatever the prior.
type court struct {
	*Solution
	flat     *blr.Posterior // with a noise of 1, so that a squared scale is a leverage
	scatters []scatter
	total    float64 // of the rows' weights, if there is an intercept
	odds     float64 // of the worst row so far
}

// judge says how a row decides the fit, and how many times it outweighs all others; or returns 0.
func (c *court) judge(row encode.Kept, has string) (why string, odds float64) {
	x := make([]float64, len(c.Names))
	spread(x, encode.FromKept(c.settings.Design, []encode.Kept{row}).Columns(0, 1, c.layout.place).X, 0)
	if j, odds := c.swamped(x, row.Weight); j >= 0 {
		return fmt.Sprintf("it has nearly all the variation of %s, so that weight rests on it alone", c.Names[j]), odds
	}
	if shift, odds := c.pull(x, row); odds > 0 {
		return fmt.Sprintf("it %slies so far from the others that they alone would give %s", has, shift), odds
	}
	return "", 0
}

// A scatter is how a column of numbers varies: about its mean, or without an intercept about zero.
type scatter struct {
	column        int
	centre, scale float64 // the root of the weighted squares: their mean, or without an intercept their sum
}

func newCourt(s *Solution) (c *court, err error) {
	const fewRows = 10 // in which one of ordinary numbers often has nearly all the variation
	c, d := &court{Solution: s}, s.settings.Design
	for t, plan := range d.Plans {
		for k := 0; len(plan.Factors) == 0 && len(plan.Numbers) > 0 && k < plan.Width && s.Stats.Count() >= fewRows; k++ {
			v := scatter{column: int(s.layout.place(encode.Combination{Term: t}, k))}
			if d.HasIntercept() {
				v.centre, v.scale = s.moments(v.column)
			} else {
				v.scale = math.Sqrt(s.Stats.Select([]int{v.column}).Sums().High[0])
			}
			c.scatters = append(c.scatters, v)
		}
	}
	if d.HasIntercept() {
		c.total = s.Stats.Select([]int{0}).Sums().High[0]
	}
	c.flat, err = s.Stats.Posterior(blr.Flat{NoiseSD: 1})
	return c, err
}

// swamped returns a column of numbers whose sum of squares would lose over 95% without a row, or
// −1, and the odds of that share.
func (c *court) swamped(x []float64, weight float64) (column int, odds float64) {
	const most = 0.95
	if c.total > 0 { // the mean moves too
		weight /= c.total - weight
	}
	for _, v := range c.scatters {
		z := (x[v.column] - v.centre) / v.scale
		if share := weight * z * z; share > most && finite(share) {
			return v.column, share / max(1-share, 1e-12)
		}
	}
	return -1, 0
}

// pull judges a row by the fit without it. The row must be further from that than chance allows
// any of the rows, and must move an estimate by three standard errors or double the noise's variance.
func (c *court) pull(x []float64, row encode.Kept) (shift string, odds float64) {
	const chance, farShift, rounding = 1e-3, 3, 1e-11
	fitted, rows := c.flat.Linear(x), c.Stats.Count()
	leverage, residual, df := row.Weight*fitted.Scale*fitted.Scale, row.Y-fitted.Loc, rows-1-float64(c.flat.Rank())
	if df < 1 || !(leverage < 1-1e-9) || math.Abs(residual) <= rounding*math.Abs(fitted.Loc) {
		return "", 0
	}
	own := row.Weight * residual * residual / (1 - leverage)
	odds = own / max(c.flat.ResidualSS()-own, 1e-12*own)
	t := math.Sqrt(odds * df)
	moved := t * math.Sqrt(leverage/(1-leverage))
	switch {
	case 2*rows*(blr.Dist{Scale: 1, DF: df}).Survival(t) > chance:
		return "", 0
	case moved > 1000:
		return "quite other estimates", odds
	case moved > farShift:
		return fmt.Sprintf("estimates that differ by up to %.0f standard errors", moved), odds
	case odds > 1:
		return fmt.Sprintf("%.1f times less noise", math.Sqrt(1+odds)), odds
	}
	return "", 0
}
