package engine

import (
	"cmp"
	"math"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
)

// A stepper is the part of a learner that predicts each row before it is learned.
//
// Solving after every row would cost O(d³) a row, so it keeps an online model, which
// follows in O(d²). The learner still gets the rows in batches, as learn would give
// them, and the online model is made anew from it whenever it cannot follow.
type stepper struct {
	online *online // nil until needed; never saved or copied
}

// A steppable is a learner as its stepper sees it.
type steppable interface {
	add(p part) error // is learn, for rows that the online model has had
	startOnline(s *settings) (*online, error)
}

func (s *stepper) stepping() bool { return s.online != nil }
func (s *stepper) rest()          { s.online = nil }

// stepThrough is the step of learner l.
func (s *stepper) stepThrough(l steppable, p part, target Target, dst []blr.Dist) error {
	if s.online != nil && s.online.settings != p.settings {
		s.rest()
	} else if s.online != nil {
		s.online.read(p)
	}
	var failed error
	next := p.from // the first row that l has not had
	catchUp := func(to int) {
		if next < to {
			failed = cmp.Or(failed, l.add(p.slice(next, to)))
		}
		next = to
	}
	for i := p.from; i < p.to; i++ {
		if failed == nil && (s.online == nil || !s.online.load(i)) {
			catchUp(i)
			failed = cmp.Or(failed, s.restart(l, p, i))
		}
		learns := !p.unknown && !math.IsNaN(encode.At(p.rows.Y, i, math.NaN()))
		if !learns {
			catchUp(i)
			next++
		}
		if dst[i] = missing; failed == nil {
			owed := &s.online.owed
			owed.from, owed.to = next, i+1
			dst[i], failed = s.stepLoaded(p, i, learns, target)
			next = owed.from
		} else {
			p.standInBlindly(i)
		}
	}
	if catchUp(p.to); failed != nil {
		s.rest()
	} else if s.online != nil {
		s.online.letGo()
	}
	return failed
}

// restart makes the online model anew, with row i loaded.
func (s *stepper) restart(l steppable, p part, i int) (err error) {
	if s.online, err = l.startOnline(p.settings); err == nil {
		s.online.read(p)
		s.online.load(i) // there is room for one row's new combinations
	}
	return err
}

func (s *stepper) stepLoaded(p part, i int, learns bool, target Target) (blr.Dist, error) {
	o := s.online
	t := encode.At(o.rows.Time, i, math.NaN())
	if p.unknown {
		t = math.NaN()
	}
	if !learns {
		return o.predict(o.row.X, t, predictionWeight(o.rows, i, target))
	}
	var d blr.Dist
	var err error
	if p.standIns == nil {
		d, err = o.step(&o.row, t, target)
	} else {
		err = o.advance(t)
		d = p.standIns.standIn(&p, i, func(weight float64) blr.Dist {
			belief, _ := o.predict(o.row.X, math.NaN(), weight) // which fails only ahead of the clock
			return belief
		})
		if o.row.Y, o.row.Weight = o.rows.Y[i], o.rows.Weight[i]; err == nil {
			_, err = o.step(&o.row, t, Observation)
		}
	}
	if len(o.unseen) > 0 && !o.claimUnseen() || !o.current() {
		s.rest()
	}
	return d, err
}
