package engine

import (
	"iter"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/family"
)

// A learner is what one group has learned, and how it learns more. Everything
// above it treats all learners alike, so a new way to learn is a new learner, or
// one that wraps another.
type learner interface {
	// growth returns how many more bytes the learner would take with the rows, beyond
	// what is planned already, or why it cannot take them. It adds them to the plan.
	growth(p part, planned *plan) (int64, error)

	// learn takes rows all at once. After growth has accepted them it cannot fail.
	learn(p part) error

	// step takes rows one at a time: it predicts each into dst, by its place among the
	// usable rows, and learns it if it can be learned. After an error the rows are
	// learned all the same.
	step(p part, target Target, dst []blr.Dist) error
	// stepping reports whether step has its online model ready, and rest frees that.
	stepping() bool
	rest()

	// summarise returns the summary to solve. It may be the learner's own.
	summarise(d *encode.Design) (*summary, error)
	// inBlocks returns the summary in its other form, or nil if it has only the dense one.
	inBlocks(d *encode.Design) *blocks
	// folded returns the summary in parts, or nil if it keeps none. They are the learner's own until shared.
	folded() *folds

	// merge adds another learner of the same settings, and may change it.
	merge(other learner, s *settings) error
	// recast returns a copy, in another design unless r is nil.
	recast(r *recasting) learner

	save(to *groupFile)
	load(from *groupFile, s *settings) error

	// bytes is about the memory that a copy takes.
	bytes() int64
	// clock is the latest time of a row, or -Inf.
	clock() float64
	// combinations yields those that the rows have had, perhaps with repeats.
	combinations(d *encode.Design) iter.Seq[encode.Combination]
}

func (s *settings) newLearner() learner {
	l := s.ownLearner()
	if s.Family != family.Normal {
		l = &generalized{learner: l}
	}
	if s.forget.forecasts() {
		return s.forecasting(l)
	}
	return l
}

// ownLearner returns the one that holds a group's summary, and that the others wrap.
func (s *settings) ownLearner() learner {
	if s.forget.byWindow() {
		return new(window)
	}
	return newFolding()
}

// A part is some rows of one group, with the settings under which to take them.
type part struct {
	*settings
	rows     *encode.Rows
	from, to int

	scored  bool // the predictions of a step go on the group's record
	unknown bool // a step only predicts, from what is known now, whatever the rows hold

	// Under a family, either the rows are the stand-ins of a pass, or standIns makes each in its turn.
	pass     *family.Pass
	standIns *generalized

	folds   *folds // if not nil, a summing learner hands these the sums that it adds
	crowded bool   // the model has too many groups to keep folds

	// together, if not nil, collects rows that need only be added to a summary. Many
	// small parts are added much faster at once, after each learner has had its turn.
	together *[]blr.Run
}

func (p part) len() int { return p.to - p.from }

// slice returns the same part with other rows.
func (p part) slice(from, to int) part {
	p.from, p.to = from, to
	return p
}
