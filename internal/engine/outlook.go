package engine

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/forecast"
)

// An outlook is a forecaster at one moment, for predicting rows that it will not learn.
// Each is predicted as if it came next, or at the horizon.
type outlook struct {
	record forecast.Record
	blend  *forecast.Blend // nil unless the model adapts

	// members solves the group's own learner and then its helpers, when they are first needed.
	members func() ([]*Solution, error)
}

// unwrap returns the learner whose weights stand for l, and the outlook if l is a forecaster.
// They have had all rows, even those that l holds back.
func (s *settings) unwrap(l learner) (learner, *outlook, error) {
	f, ok := l.(*forecaster)
	if !ok {
		return l, nil, nil
	}
	if len(f.queue.held) > 0 {
		f = f.recast(nil).(*forecaster)
		if err := f.forecast(part{settings: s, rows: new(encode.Rows)}, Observation, nil); err != nil {
			return nil, nil, err
		}
	}
	o := new(outlook)
	if s.calibrates() {
		o.record = f.record.Clone()
	}
	if f.adapter == nil {
		return f.learner, o, nil
	}
	o.blend = new(f.adapter.blend)
	members, solutions := f.members(), make([]*Solution, 1+helpers)
	for k, settings := range append([]*settings{s}, s.helpers[:]...) {
		var err error
		if solutions[k], err = settings.layOut(members[k], oneSpare); err != nil {
			return nil, nil, err
		}
	}
	o.members = sync.OnceValues(func() (_ []*Solution, err error) {
		for _, solution := range solutions {
			_, failed := solution.solved()
			err = cmp.Or(err, failed)
		}
		return solutions, err
	})
	return members[o.blend.Leader()], o, nil
}

var errAdaptiveMean = errors.New("a model that adapts predicts new observations, and has no interval for the mean; leave out Options.Adapt for that")

// predict fills in the predictions of one group's rows, given the solution that the outlook is of.
func (o *outlook) predict(s *Solution, usable []blr.Dist, rows *encode.Rows, p encode.Part, target Target) error {
	if o.blend == nil {
		s.predictOutcomes(usable, rows, p, target)
	} else if err := o.predictBlend(usable, rows, p); err != nil {
		return err
	}
	for i := p.From; i < p.To && target == Observation; i++ {
		usable[i] = blr.Dist(s.Family().Calibrate(&o.record, forecast.Belief(usable[i])))
	}
	return nil
}

func (o *outlook) predictBlend(usable []blr.Dist, rows *encode.Rows, p encode.Part) error {
	members, err := o.members()
	if err != nil {
		return err
	}
	members[0].predictPlain(usable, rows, p, Observation)
	var helped [helpers][]blr.Dist
	for k := range helped {
		weight := rows.Weight
		if helped[k] = make([]blr.Dist, p.To); k == noiseHelper {
			rows.Weight = nil
		}
		members[1+k].predictPlain(helped[k], rows, p, Observation)
		rows.Weight = weight
	}
	for i := p.From; i < p.To; i++ {
		usable[i] = blr.Dist(o.blend.Predict(beliefsAt(i, usable, &helped), rowWeight(rows, i), forecast.Belief(helped[noiseHelper][i])))
	}
	return nil
}

// notes say how the outlook bears on a summary.
func (o *outlook) notes(s *settings) (notes []string) {
	if o.blend != nil {
		memory := "the longest memory"
		if leader := o.blend.Leader(); leader > 0 {
			memory = fmt.Sprintf("the memory with a half-life of %v rows", forecast.QuickHalfLives[leader-1])
		}
		notes = append(notes, memory+" leads, and these are its weights; predictions blend three memories, and carry recent errors forward")
	}
	if s.forget.horizon > 0 {
		notes = append(notes, "the intervals of predictions are for a horizon of "+s.describeHorizon())
	}
	if o.record.Won {
		notes = append(notes, fmt.Sprintf("the counts do not vary as the model expects, so the intervals of predictions follow its record (now θ = %.3g); those of the weights do not", 1/o.record.Excess.Value()))
	} else if o.record.Overrules() {
		notes = append(notes, fmt.Sprintf("the model's errors are not as it expects, so the intervals of predictions follow its record (now %.2g times as wide); those of the weights do not",
			o.record.Level()*o.record.Errors.Spread))
	}
	return notes
}

// FollowsRecord reports whether the intervals of any group have come to follow its record.
func (m *Model) FollowsRecord() bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.state.overruled && m.settings.Load().calibrates()
}
