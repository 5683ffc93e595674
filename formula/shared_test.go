package formula_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/blr-go/blr/formula"
)

func encoded(t *testing.T, s *formula.Shared, b *formula.Batch, use formula.Use) *formula.Rows {
	t.Helper()
	rows := new(formula.Rows)
	check(t, s.Encode(rows, b, use))
	return rows
}

func TestSharedFollowsModel(t *testing.T) {
	for name, c := range map[string]struct {
		formula string
		options formula.Options
	}{
		"plain":       {"y ~ x + a * b", formula.Options{Weights: "w"}},
		"groups":      {"y ~ x + a + offset(z)", formula.Options{By: []string{"g"}, HalfLife: "200"}},
		"clock":       {"y ~ x + a", formula.Options{HalfLife: "100", Time: "t"}},
		"long window": {"y ~ x + a", formula.Options{Window: 300}},
		"wide":        {"y ~ a * b * poly(x, 5)", formula.Options{Priors: []string{"normal(0,1)"}, NoiseSD: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			all, probe := mixed(1, 700), mixed(2, 20)
			first := all.Slice(0, 30)
			want, stepper := learned(t, c.formula, c.options, first), learned(t, c.formula, c.options, first)
			s := formula.Share(want.Clone())
			record, wantRecord := formula.Record{Level: 0.9}, formula.Record{Level: 0.9}
			for _, b := range pieces(all.Slice(30, all.Len), rand.New(rand.NewPCG(1, 1)), 40) {
				rows := encoded(t, s, b, formula.Learning)
				check(t, s.Reserve(rows))
				check(t, s.Commit(&record, rows))
				check(t, want.Learn(b))
				for i, d := range must(stepper.Step(b, formula.Observation)) {
					wantRecord.Add(d, rows.Observed[i])
				}
				got := must(s.PredictRows(nil, encoded(t, s, probe, formula.Predicting), formula.Observation))
				for i, d := range must(want.Fit().Predict(probe, formula.Observation)) {
					wantDist(t, fmt.Sprint("row ", i), got[i], d, 1e-7)
				}
			}
			wantSameFit(t, s.Clone(), want, 1e-10)
			if record.Scored != wantRecord.Scored || record.Scored < 500 {
				t.Errorf("scored %d rows, want %d", record.Scored, wantRecord.Scored)
			}
			wantNear(t, "RMSE", record.RMSE(), wantRecord.RMSE(), 1e-7)
		})
	}
}

func TestReserveCountsWhatIsNotLearnedYet(t *testing.T) {
	levels := func(from, to int) *formula.Batch {
		var names []string
		for i := from; i < to; i++ {
			names = append(names, fmt.Sprint("level", i))
		}
		return formula.NewBatch(formula.Texts("a", names...), formula.Numbers("y", slices.Repeat([]float64{1}, to-from)...))
	}
	s := formula.Share(learned(t, "y ~ a", formula.Options{}, levels(0, 10)))
	reserve := func(from, to int) error { return s.Reserve(encoded(t, s, levels(from, to), formula.Learning)) }
	const most = formula.MaxWeights - 1 // beside the intercept
	check(t, reserve(0, 3000))
	wantError(t, reserve(3000, most+1), "limit")
	check(t, reserve(2000, most)) // the refusal has left nothing behind
	wantError(t, reserve(most, most+1), "limit")
	s.Release()
	check(t, reserve(most, most+1))
	if rows, _ := s.Rows(); rows != 10 {
		t.Errorf("the model has %d rows after reserving, want 10", rows)
	}
}

func TestReserveRefusesWhatLearnDoes(t *testing.T) {
	rows := func(n int, time float64) *formula.Batch {
		names := make([]string, n)
		for i := range names {
			names[i] = fmt.Sprint("level", i)
		}
		return formula.NewBatch(formula.Texts("a", names...),
			formula.Numbers("t", slices.Repeat([]float64{time}, n)...), formula.Numbers("y", make([]float64, n)...))
	}
	for _, c := range []struct {
		n       int
		time    float64
		refusal string
	}{
		{5, 1.7e9, ""}, {1, 1.7e12, ""}, {2, 1.7e12, "too large to be seconds"}, {2, 20240131, "look like dates"},
		{formula.MaxWeights, 1.7e9, "which is the limit"},
	} {
		m := learned(t, "y ~ a", formula.Options{HalfLife: "1h", Time: "t"}, rows(1, c.time))
		s, b := formula.Share(m.Clone()), rows(c.n, c.time)
		for _, err := range []error{s.Reserve(encoded(t, s, b, formula.Learning)), m.Learn(b)} {
			if c.refusal == "" {
				check(t, err)
			} else {
				wantError(t, err, c.refusal)
			}
		}
	}
}
