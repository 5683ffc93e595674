package engine

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/family"
	"gonum.org/v1/gonum/stat/distuv"
)

// fewestFolds is how many it takes for robust errors to be given unasked.
const fewestFolds = 8

// robustness is a solution's folds, and what they say once that has been asked.
type robustness struct {
	folds *folds
	once  sync.Once
	check *FoldCheck
}

// A FoldCheck is what leaving out one fold at a time says of a solution.
type FoldCheck struct {
	Folds int
	Coefs []blr.Dist // the robust belief about each weight
	RMSE  float64    // of the rows left out

	// Narrowest is the weight whose textbook interval is too narrow by most, or −1 unless chance is ruled out for any.
	Narrowest int

	jackknife *blr.Jackknife
}

// Robust reports whether Coef, Linear, Cov and Sample come from the folds.
func (s *Solution) Robust() bool {
	return s.settings.options.Robust() && s.pooling == nil && s.Rows > 0
}

// Coef returns the belief about weight j.
func (s *Solution) Coef(j int) blr.Dist {
	if s.Robust() {
		return s.FoldCheck().Coefs[j]
	}
	return s.TextbookCoef(j)
}

// Linear returns the belief about x·weights, in the columns of Names. It is for a solution
// without a pooling.
func (s *Solution) Linear(x []float64) blr.Dist {
	if s.Robust() {
		return s.FoldCheck().jackknife.Linear(x)
	}
	return s.Posterior.Linear(x)
}

// Cov returns the matrix that goes with Coef, as [blr.Posterior.Cov] does.
func (s *Solution) Cov() []float64 {
	if s.Robust() {
		return s.FoldCheck().jackknife.Cov()
	}
	return s.Posterior.Cov()
}

func (s *Solution) sampleRobust(dst []float64, rng *rand.Rand) ([]float64, error) {
	if lone := s.restingOn(0); len(lone) > 0 {
		return nil, fmt.Errorf("%s; Options.Errors textbook would draw as if the rows were independent", s.whyUnbounded(lone))
	}
	return s.FoldCheck().jackknife.Sample(dst, rng)
}

// FoldCheck returns nil if the solution has too few folds, and nobody has asked for them.
func (s *Solution) FoldCheck() *FoldCheck {
	r := &s.folding
	if r.folds == nil && !s.Robust() || s.pooling != nil || s.settings.forget != (forgetting{}) {
		return nil
	} else if s.order.sorted() && !s.settings.options.asksForFolds() { // such folds differ by design
		return nil
	}
	r.once.Do(func() {
		enough := func(f *folds) bool { return len(f.list) >= fewestFolds || s.settings.options.asksForFolds() }
		if r.folds == nil {
			r.check = s.checkFolds(nil)
		} else if f, err := r.folds.concealed(s.settings); err == nil && enough(f) { // it fails only past a width that the whole would have refused
			r.check = s.checkFolds(s.layout.folds(f))
		} else if enough(r.folds) {
			// Rare levels leave too few to save, and that must not keep a warning from the user.
			if c := s.checkFolds(s.layout.folds(r.folds)); c.Narrowest >= 0 {
				r.check = c
			}
		}
	})
	return r.check
}

// folds says where each fold's columns are in the layout.
func (l *layout) folds(f *folds) []blr.Fold {
	dense := make([]int, 0, l.design.Dense)
	for t, plan := range l.design.Plans {
		for j := 0; len(plan.Factors) == 0 && j < plan.Width; j++ {
			dense = append(dense, int(l.place(encode.Combination{Term: t}, j)))
		}
	}
	list := make([]blr.Fold, len(f.list))
	for i, fold := range f.list {
		list[i] = blr.Fold{Stats: fold.stats, Columns: slices.Clip(dense)}
		for _, c := range fold.listed {
			for j := range l.design.Plans[c.Term].Width {
				list[i].Columns = append(list[i].Columns, int(l.place(c, j)))
			}
		}
	}
	return list
}

func (s *Solution) checkFolds(list []blr.Fold) *FoldCheck {
	// The chance of accusing a model that holds, shared among the weights. Where a few folds
	// dominate a weight, the chi-squared's tail is several times too light.
	const falseAlarm = 1e-3
	post := s.Posterior
	c := &FoldCheck{Folds: len(list), Narrowest: -1, jackknife: post.Jackknife(list).Widened(s.Family().Swing())}
	if c.RMSE = c.jackknife.RMSE(); s.Family() != family.Normal {
		c.RMSE = math.NaN() // that of the stand-ins is in no unit of the rows
	}
	worst := 1.0
	for j := range post.Dim() {
		d, excess := c.jackknife.Judge(j)
		textbook := s.TextbookCoef(j)
		if !textbook.Bounded() { // which a family may know better than the posterior
			d = textbook
		}
		c.Coefs = append(c.Coefs, d)
		ratio := d.Scale / textbook.Scale
		if ratio > worst && excess.Ratio > 1 && finite(excess.Ratio) && (distuv.ChiSquared{K: excess.DF}).Survival(excess.Ratio*excess.DF) < falseAlarm/float64(post.Rank()) {
			c.Narrowest, worst = j, ratio
		}
	}
	return c
}

// foldsInWords names the folds, as in "200 clusters of user".
func (s *Solution) foldsInWords() string {
	switch name, n := s.settings.Cluster, s.FoldCheck().Folds; {
	case name == "":
		return fmt.Sprintf("%d folds of consecutive rows", n)
	case s.folding.folds.hashed:
		return fmt.Sprintf("over %d clusters of %s (in %d folds)", mostClusters, name, n)
	default:
		return fmt.Sprintf("%d clusters of %s", n, name)
	}
}

// understatement says by how much the textbook's errors are too small.
func (s *Solution) understatement() string {
	c := s.FoldCheck()
	if len(s.contrastNotes()) > 0 { // the errors of such weights are mostly the prior's, whatever those of their differences
		return "the textbook errors are too small"
	}
	return fmt.Sprintf("the textbook errors are too small (%.1f times, for %s)", c.Coefs[c.Narrowest].Scale/s.TextbookCoef(c.Narrowest).Scale, s.Names[c.Narrowest])
}

// errorNotes say where the errors come from, if they are the robust ones, or that nothing has checked them.
func (s *Solution) errorNotes() []string {
	if s.unchecked() {
		return []string{"these intervals assume independent rows, and the model has no folds to check that; it would if fitted with robust errors or a cluster"}
	} else if !s.Robust() || s.FoldCheck().Folds < 2 {
		return nil
	}
	return []string{"the errors are robust, from " + s.foldsInWords()}
}

// unchecked reports whether a solution has the rows for folds, and lacks them though nobody has
// declined them: it has too many weights, groups or rare levels, or an earlier release saved it.
func (s *Solution) unchecked() bool {
	const ampleRows = 2 * fewestFolds * leastFoldRows
	o := s.settings
	return s.Rows >= ampleRows && o.options.Errors == "" && o.forget == forgetting{} && len(o.Bars) == 0 && s.pooling == nil && s.FoldCheck() == nil
}

// foldNotes are errorNotes for a table that has both kinds of error.
func (s *Solution) foldNotes() []string {
	if !s.Robust() || s.FoldCheck().Folds < 2 {
		return s.errorNotes()
	}
	note := "trust the robust intervals, which P(> 0) follows: they come from " + s.foldsInWords() + ", and hold even if the rows within one are alike"
	if s.FoldCheck().Narrowest >= 0 {
		note = "trust the robust intervals, which P(> 0) follows: " + s.foldsInWords() + " show that " + s.understatement()
	}
	return []string{note}
}

// foldWarnings say that the textbook's intervals are in use and too narrow, and why robust ones
// that are shown are wide or unbounded.
func (s *Solution) foldWarnings() (warnings []Warning) {
	const fewFolds, fewDF = 12, 4 // at which an interval is 12% and 42% wider than the normal's
	c, unit := s.FoldCheck(), s.foldUnit()
	switch {
	case c == nil && s.settings.options.Robust():
		return []Warning{warning("no folds", "a category of this many levels has no robust errors, so these are the textbook's")}
	case c == nil || !s.Robust() && c.Narrowest < 0:
		return nil
	case !s.Robust():
		warnings = append(warnings, warning(dependentRows, "trust the robust intervals: %s; Options.Errors robust has P(> 0), contrasts and figures follow them", s.dependence()))
	}
	if lone := s.restingOn(0); len(lone) > 0 {
		warnings = append(warnings, warning("one "+unit, "%s", s.whyUnbounded(lone)))
	}
	if 2 <= c.Folds && c.Folds < fewFolds && s.Robust() {
		warnings = append(warnings, warning("few "+unit+"s", "there are only %s, so the robust intervals are wide; only more %ss can narrow them", s.foldsInWords(), unit))
	} else if few := s.restingOn(fewDF); len(few) > 0 && c.Folds >= fewFolds {
		warnings = append(warnings, warning("weights of few "+unit+"s", "robust intervals are wide for what a few %ss decide: %s", unit, listSome(few)))
	}
	return warnings
}

// dependentRows is the kind of the warning that the textbook's intervals are in use and too narrow.
const dependentRows = "dependent rows"

func (s *Solution) dependence() string {
	rows := "neighbouring rows"
	if s.settings.Cluster != "" {
		rows = "the rows of one " + s.settings.Cluster
	}
	return rows + " are alike, or the noise varies, so " + s.understatement()
}

// forOneKindOfError rewords warnings for a table that has no robust intervals beside the textbook's.
func (s *Solution) forOneKindOfError(warnings []Warning) []Warning {
	if i := slices.IndexFunc(warnings, func(w Warning) bool { return w.Kind == dependentRows }); i >= 0 {
		warnings[i] = warning(dependentRows, "do not trust these intervals and probabilities: %s; Options.Errors robust gives ones that hold", s.dependence())
	}
	return warnings
}

func (s *Solution) foldUnit() string {
	if s.settings.Cluster != "" {
		return "cluster"
	}
	return "fold"
}

// restingOn names the weights that only the folds leave unbounded if df is 0, and otherwise
// the bounded ones that have fewer degrees of freedom.
func (s *Solution) restingOn(df float64) (names []string) {
	for j, d := range s.FoldCheck().Coefs {
		if s.TextbookCoef(j).Bounded() && d.Bounded() == (df > 0) && (df == 0 || d.DF < df) {
			names = append(names, s.Names[j])
		}
	}
	return names
}

func (s *Solution) whyUnbounded(names []string) string {
	switch {
	case s.FoldCheck().Folds >= 2:
		return fmt.Sprintf("robust intervals are unbounded for what one %s alone determines, since no other can check it: %s", s.foldUnit(), listSome(names))
	case s.settings.Cluster != "":
		return fmt.Sprintf("all rows have the same %s, so the robust intervals are unbounded; they need several clusters", s.settings.Cluster)
	}
	return "the model has kept no folds, so the robust intervals are unbounded; fit it to its rows again, with Options.Errors robust"
}

// listSome lists the first few names.
func listSome(names []string) string {
	const most = 6
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
