package engine

import (
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/family"
)

// starting reports whether the learner keeps its rows in order to fit them anew. A window always does,
// since after a change it would come to hold only stand-ins that were made under the old scale.
func (l *generalized) starting(s *settings) bool {
	return s.Family.LearnsScale() && (!l.started || s.forget.byWindow())
}

// restart fits the first rows anew, all together.
func (l *generalized) restart(s *settings) error {
	n := len(l.first)
	l.due = family.NextFit(n)
	if w, ok := l.learner.(*window); ok && n < w.rows.len { // it still has rows of a fit, which are not among these
		return nil
	}
	fit, rows := new(generalized), encode.FromKept(s.Design, l.first)
	if !s.Clock {
		rows.Time = nil
	}
	y, weight, rank := rows.Y, rows.Weight, 0
	for passes := 0; passes == 0 || fit.fitting != nil; passes++ {
		if passes == family.MostFirstPasses {
			fit = l
			break
		}
		g, next := fit.guide(s, int64(n), family.FirstTolerance), &generalized{learner: s.ownLearner()}
		p := part{settings: s, rows: rows, to: n}
		rows.Y, rows.Weight = y, weight
		rows.Release(encode.Mark{})
		standIns, weights := rows.Scratch(n), rows.Scratch(n)
		pass, err := g.standIn(p, 0, standIns, weights)
		if rows.Y, rows.Weight, p.pass, rank = standIns, weights, &pass, int(pass.Rank); err == nil {
			err = next.learn(p)
		}
		if err == nil {
			err = next.follow(fit, g, s)
		}
		if fit = next; err != nil {
			return err
		}
	}
	if !s.forget.byWindow() {
		if l.learner, l.state, l.started = fit.learner, fit.state, family.Started(n, rank); l.started {
			l.first, l.due = nil, 0
		}
		return nil
	}
	outliers := l.state.Outliers // of all rows, and not of those that are left
	l.learner, l.state = fit.learner, fit.state
	share, left := s.shares(l.learner, int64(n)), l.first[:0]
	for i, row := range l.first {
		if share(i, row.Time) > 0 {
			left = append(left, row)
		}
	}
	if l.first, l.due = left, family.NextFit(len(left)); len(left) < n {
		l.state.Outliers = outliers
	}
	return nil
}
