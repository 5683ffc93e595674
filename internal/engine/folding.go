package engine

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/terms"
)

// The values of Options.Errors.
const (
	textbookErrors = "textbook"
	robustErrors   = "robust"
)

// Folds are kept unasked for up to so many weights, and columns with those of the reference levels.
const mostFolded, mostFoldedColumns = encode.MostSliced, 2 * encode.MostSliced

// mostFoldedGroups is how many groups may have folds unasked, since each pays for its own.
const mostFoldedGroups = 64

// crowded reports whether a model of so many groups is to do without folds.
func (s *settings) crowded(groups int) bool {
	return groups > mostFoldedGroups && !s.options.asksForFolds()
}

// unfolded returns the same settings, but for starting no folds.
func (s *settings) unfolded() *settings {
	c := s.with(s.Design)
	c.options.Errors = textbookErrors
	return c
}

// groupsWith counts the model's groups, and the new ones that findGroups has found.
func (m *Model) groupsWith(found []*group) int {
	n := len(m.state.groups)
	for _, g := range found {
		if g == nil {
			n++
		}
	}
	return n
}

// Robust reports whether beliefs about the weights are to come from the folds.
func (o Options) Robust() bool { return o.Errors == robustErrors || o.Errors == "" && o.Cluster != "" }

// asksForFolds reports whether folds are to be kept at any cost.
func (o Options) asksForFolds() bool { return o.Errors == robustErrors || o.Cluster != "" }

// foldsAskedBy names the option that asks for folds.
func (o Options) foldsAskedBy() string {
	if o.Cluster != "" {
		return "Options.Cluster"
	}
	return "Options.Errors robust"
}

func (o Options) checkFolds(f *terms.Formula, forget forgetting) error {
	switch {
	case o.Errors != "" && o.Errors != textbookErrors && o.Errors != robustErrors:
		return fmt.Errorf("the errors %q must be %s or %s", o.Errors, textbookErrors, robustErrors)
	case !o.asksForFolds():
	case o.Cluster != "" && slices.Contains(o.By, o.Cluster):
		return fmt.Errorf("%q is in Options.By, so each group would be one cluster; Options.Cluster needs a column that varies within a group", o.Cluster)
	case forget != forgetting{}:
		return fmt.Errorf("%s compares parts of all the rows, so it cannot go with a half-life, a window, Options.Adapt or Options.Horizon; fit only the rows that matter instead", o.foldsAskedBy())
	case len(f.Bars) > 0:
		return fmt.Errorf("%s cannot go with bars, which are another way to allow for rows that are alike; leave out one or the other", o.foldsAskedBy())
	}
	return nil
}

// folding is a summing learner that also keeps its summary in parts, so that a solution can
// leave out one at a time. The whole stays as it is, and answers all else.
type folding struct {
	summing
	folds *folds // nil until the first is full, and for a model that keeps none

	judged int32 // the width for which wide was found
	wide   bool
}

func newFolding() *folding { return &folding{summing: *newSumming()} }

func (l *folding) folded() *folds { return l.folds }

// solvedBytes is the memory of what solving a learner, or stepping it, works on.
func solvedBytes(l learner) int64 { return l.bytes() - l.folded().size() }

// SolvedBytes is the share of Bytes that is solved, which folds are not.
func (m *Model) SolvedBytes() (sum int64) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, g := range m.state.groups {
		sum += solvedBytes(g.learner)
	}
	return sum
}

func (l *folding) bytes() int64 { return l.summing.bytes() + l.folds.size() }

// keeps reports whether the learner is to have folds, given enough rows.
func (l *folding) keeps(s *settings) bool {
	switch {
	case s.options.asksForFolds():
		return true
	case s.options.Errors == textbookErrors && l.folds == nil:
		return false
	case s.forget != forgetting{} || len(s.Bars) > 0 || s.Design.Dense > mostFolded || l.blocks != nil || l.width > mostFoldedColumns:
		return false
	case l.width > mostFolded && int(l.judged) != l.width:
		l.judged, l.wide = int32(l.width), len(newLayout(&l.summary, make([]blr.WeightPrior, len(s.priors)), noSpare).names) > mostFolded
	}
	return !l.wide
}

// count is the number of rows in the whole.
func (l *folding) count() int64 {
	switch {
	case l.blocks != nil:
		return int64(l.blocks.sums.Count())
	case l.stats != nil:
		return int64(l.stats.Count())
	}
	return 0
}

// due reports whether the learner will have folds after some more rows.
func (l *folding) due(s *settings, more int64) bool {
	return (l.folds != nil || s.Cluster != "" || l.count()+more > s.firstFoldRows()) && l.keeps(s)
}

// readyFolds gives the learner folds to change, before the whole has some more rows, if they are due.
func (l *folding) readyFolds(s *settings, more int64) error {
	switch {
	case !l.due(s, more):
		l.folds = nil
	case l.folds != nil:
		l.folds = l.folds.own()
	case s.Cluster != "":
		l.folds = &folds{clusters: map[uint64]int32{}}
	default:
		whole, err := l.summarise(s.Design)
		if err != nil {
			return err
		}
		l.folds = startFolds(whole, l.count(), s)
	}
	return nil
}

func (l *folding) learn(p part) error {
	if p.crowded {
		l.folds = nil
		return l.summing.learn(p)
	}
	if err := l.readyFolds(p.settings, int64(p.len())); err != nil || l.folds == nil {
		return cmp.Or(err, l.summing.learn(p))
	}
	if p.Cluster == "" && l.sumsOnce(p) {
		l.rest()
		l.ready(p.Design)
		err := l.folds.addInOrder(p, &l.summary)
		if !l.keeps(p.settings) {
			l.folds = nil
		}
		return err
	}
	return cmp.Or(l.summing.learn(p), l.addToFolds(p))
}

// sumsOnce reports whether some rows had best be summed apart, for their fold and the whole alike.
// That takes enough of them to repay it, and too few columns to need blocks.
func (l *folding) sumsOnce(p part) bool {
	const fewRows, mostColumns = 16, manyToStep
	width := max(l.width, p.Design.Dense)
	for t, plan := range p.Design.Plans {
		width += len(p.rows.Terms[t].Keys) * plan.Width
	}
	return p.rows.Sum == nil && p.len() >= fewRows && l.blocks == nil && width <= mostColumns
}

func (l *folding) step(p part, target Target, dst []blr.Dist) error {
	taught := 0
	for stretch := range p.taught() {
		taught += stretch.len()
	}
	if taught == 0 { // which a mere reader of the model may ask
		return l.summing.step(p, target, dst)
	} else if p.crowded {
		l.folds = nil
		return l.summing.step(p, target, dst)
	}
	err := l.readyFolds(p.settings, int64(taught))
	if l.folds == nil || p.Cluster != "" || taught < p.len() || !l.sumsOnce(p) {
		return cmp.Or(err, l.summing.step(p, target, dst), l.addToFolds(p))
	}
	p.folds = l.folds
	return cmp.Or(err, l.summing.step(p, target, dst), l.addToFolds(p.slice(p.to, p.to)))
}

// taught yields each stretch of the rows that is learned.
func (p part) taught() iter.Seq[part] {
	return func(yield func(part) bool) {
		if p.unknown || p.rows.Y == nil {
			return
		}
		from := p.from
		for i := from; i < p.to && p.rows.Use != encode.Learning; i++ {
			if !p.teaches(i) {
				if from < i && !yield(p.slice(from, i)) {
					return
				}
				from = i + 1
			}
		}
		if from < p.to {
			yield(p.slice(from, p.to))
		}
	}
}

// addToFolds adds rows that the whole has had, unless they have made it too wide.
func (l *folding) addToFolds(p part) (err error) {
	switch {
	case l.folds == nil || !l.keeps(p.settings):
		l.folds = nil
	case p.Cluster != "":
		return l.folds.addByCluster(p)
	default:
		for stretch := range p.taught() {
			err = cmp.Or(err, l.folds.addInOrder(stretch, nil))
		}
	}
	return err
}

func (l *folding) growth(p part, planned *plan) (int64, error) {
	more, err := l.summing.growth(p, planned)
	if planned.folded += int64(p.len()); err != nil || p.crowded || !l.due(p.settings, planned.folded) {
		return more, err
	}
	width := p.Design.Dense
	for _, n := range planned.columns {
		width += n
	}
	if p.options.asksForFolds() {
		err = p.checkFoldable(planned.columns)
	} else if width > mostFoldedColumns {
		return more, nil
	}
	before := planned.foldBytes
	planned.foldBytes = max(before, l.folds.growth(p, l.count(), planned.folded, width))
	return more + planned.foldBytes - before, err
}

// checkFoldable refuses groupings with so many columns that they are solved level by level.
func (s *settings) checkFoldable(columns []int) error {
	if needs, _ := needsBlocks(s.Design, columns); !needs || len(columns) == 0 {
		return nil
	}
	label := s.Design.Groupings[slices.Index(columns, slices.Max(columns))].Label
	return fmt.Errorf("%s has too many levels for %s, which takes up to %d weights for a category and %d in all; leave out one or the other, or write (1 | %[1]s) in place of both",
		label, s.options.foldsAskedBy(), manyToAdd, MaxWeights)
}

func (l *folding) merge(learner learner, s *settings) error {
	other := learner.(*folding)
	ours, theirs := l.count(), other.count()
	if theirs == 0 || s.forget != (forgetting{}) {
		return l.summing.merge(&other.summing, s)
	}
	if !other.keeps(s) {
		l.folds = nil
		return l.summing.merge(&other.summing, s)
	}
	if err := errors.Join(l.readyFolds(s, theirs), other.readyFolds(s, ours), l.summing.merge(&other.summing, s)); err != nil {
		return err
	}
	if s.options.asksForFolds() {
		if err := s.checkFoldable(l.columns(s.Design)); err != nil {
			return err
		}
	}
	switch {
	case ours == 0:
		l.folds = other.folds
	case l.folds == nil || other.folds == nil || !l.keeps(s):
		l.folds = nil
	default:
		return l.folds.merge(other.folds)
	}
	return nil
}

func (l *folding) recast(r *recasting) learner {
	return &folding{summing: *l.summing.recast(r).(*summing), folds: l.folds.recast(r)}
}
