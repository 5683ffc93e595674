package formula_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
)

func encoded(t *testing.T, s *engine.Model, b *formula.Batch, use encode.Use) *encode.Rows {
	t.Helper()
	rows := new(encode.Rows)
	check(t, s.Encoder().Encode(rows, b, use))
	return rows
}

func TestReservedRowsAreLearnedAndScored(t *testing.T) {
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
			s := inner(want.Clone())
			record, wantRecord := formula.Record{Level: 0.9}, formula.Record{Level: 0.9}
			for _, b := range pieces(all.Slice(30, all.Len), rand.New(rand.NewPCG(1, 1)), 40) {
				rows := encoded(t, s, b, encode.Learning)
				check(t, s.Reserve(rows))
				check(t, s.Apply(record.Add, rows))
				check(t, want.Learn(b))
				for i, d := range must(stepper.Step(b, formula.Observation)) {
					wantRecord.Add(d, rows.Observed[i])
				}
				got := must(s.Predict(nil, encoded(t, s, probe, encode.Predicting), engine.Observation))
				for i, d := range must(want.Fit().Predict(probe, formula.Observation)) {
					wantDist(t, fmt.Sprint("row ", i), got[i], d, 1e-7)
				}
			}
			wantSameFit(t, (*formula.Model)(s), want, 1e-10)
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
		return formula.NewBatch(formula.Texts("a", names...), formula.Texts("b", names...), formula.Numbers("y", slices.Repeat([]float64{1}, to-from)...))
	}
	s := inner(learned(t, "y ~ a + b", formula.Options{}, levels(0, 10)))
	reserve := func(from, to int) error { return s.Reserve(encoded(t, s, levels(from, to), encode.Learning)) }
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

func TestGrowthCheckSeesEveryByte(t *testing.T) {
	eachSetting(t, func(t *testing.T, text string, options formula.Options, rng *rand.Rand) {
		m := learned(t, text, options)
		asked, full := inner(m).Bytes(), errors.New("full")
		inner(m).SetGrowthCheck(func(more int64) error { asked += more; return nil })
		for _, piece := range pieces(mixed(rng.Uint64(), 200), rng, 30) {
			check(t, m.Learn(piece))
			if got := inner(m).Bytes(); got > asked {
				t.Fatalf("the model takes %d bytes, and asked for %d", got, asked)
			}
		}
		m = learned(t, text, options)
		before := saved(m)
		inner(m).SetGrowthCheck(func(int64) error { return full })
		if err := m.Learn(mixed(1, 50)); !errors.Is(err, full) || !bytes.Equal(saved(m), before) {
			t.Errorf("got %v, and the model %s", err, saved(m))
		}
	})
}

// Under a learned prior the online model asks for the summary in the middle of a batch that comes summed.
func TestAppliedRowsCountOnceWhileTheyAreStepped(t *testing.T) {
	all, options := mixed(3, 500), formula.Options{Priors: []string{"auto"}}
	m := inner(learned(t, "y ~ x + z", options, all.Slice(0, 10)))
	check(t, m.Apply(nil, encoded(t, m, all.Slice(10, all.Len), encode.Learning)))
	wantSameFit(t, (*formula.Model)(m), learned(t, "y ~ x + z", options, all), 1e-10)
}
