package formula_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

func TestDesignTimesMeanIsThePrediction(t *testing.T) {
	b := mixed(1, 300)
	fit := learned(t, "y ~ poly(x, 2) + a * b + z:a + offset(z)", formula.Options{}, b).Fit()
	s := must((*engine.Model)(fit).Solve())
	xs, offsets, err := s.Design(b)
	check(t, err)
	for i, want := range must(fit.Predict(b, formula.Mean)) {
		if math.IsNaN(want.Loc) != (xs[i] == nil) {
			t.Fatalf("row %d has the design %v and the prediction %v", i, xs[i], want)
		} else if xs[i] != nil {
			wantNear(t, fmt.Sprint("row ", i), floats.Dot(xs[i], s.Posterior.Mean())+offsets[i], want.Loc, 1e-10)
		}
	}
}

func TestAnEarlySolutionHasTheLaterWeights(t *testing.T) {
	b, options := mixed(2, 300), formula.Options{Priors: []string{"normal(0,3)"}, NoiseSD: 1}
	later := must(inner(learned(t, "y ~ x + a", options, b)).Solve())
	for _, batches := range [][]*formula.Batch{nil, {b.Slice(0, 20)}} {
		early := must(inner(learned(t, "y ~ x + a", options, batches...)).SolveLike(later))
		if !slices.Equal(early.Names, later.Names) {
			t.Fatalf("got the weights %q, want %q", early.Names, later.Names)
		}
		wantNear(t, "the sd of a level not yet seen", early.Posterior.Coef(slices.Index(early.Names, "a[a]")).Scale, 3, 1e-12)
	}
}

func TestAGroupAloneLearnsItsCompleteRows(t *testing.T) {
	b, options := mixed(3, 200), formula.Options{By: []string{"g"}}
	whole, m := learned(t, "y ~ x + a", options, b), must(formula.New("y ~ x + a", options))
	rows := encoded(t, inner(m), b, encode.Streaming)
	for group, places := range rows.Complete() {
		empty, _ := inner(m).Only(group...)
		only := (*formula.Model)(empty)
		for _, i := range places {
			check(t, only.Learn(b.Slice(i, i+1)))
		}
		got, want := summary(only, group...), summary((*formula.Model)(must(inner(whole).Only(group...))), group...)
		if got.Rows != want.Rows || got.Skipped != 0 || len(only.Fit().Groups()) != 1 {
			t.Errorf("%q learned %d rows and skipped %d, want %d and 0", group, got.Rows, got.Skipped, want.Rows)
		}
		wantNear(t, "the slope", got.Coefficients[1].Estimate, float64(want.Coefficients[1].Estimate), 1e-10)
	}
}

func TestInputsComeFromTheSummary(t *testing.T) {
	days := formula.Column{Name: "day", Kind: formula.Time, Numbers: []float64{1.7e9, 1.7e9 + 5, 1.7e9 + 6, 1.7e9 + 20, 1.7e9 + 29}}
	b := five(days, formula.Texts("a", "10", "9", "9", "10", "9"))
	inputs := must(inner(learned(t, "y ~ day + factor(a) + log(x)", formula.Options{}, b)).Solve()).Inputs()
	mean, sd := stat.PopMeanStdDev(days.Numbers, nil)
	wantNear(t, "the mean day", inputs[0].Mean, mean, 1e-14)
	wantNear(t, "its sd", inputs[0].SD, sd, 1e-6)
	if inputs[1].Kind != formula.Text || !slices.Equal(inputs[1].Levels, []string{"9", "10"}) || !math.IsNaN(inputs[2].Mean) {
		t.Errorf("got %+v", inputs)
	}
}
