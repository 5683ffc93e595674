package bandit_test

import (
	"math"
	"testing"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/bandit"
	"github.com/blr-go/blr/internal/backtest/clicks"
)

func expect(t *testing.T, b *bandit.Bandit, arm string, x ...float64) blr.Dist {
	t.Helper()
	d, err := b.Expect(arm, x)
	check(t, err)
	return d
}

func reloaded(t *testing.T, b *bandit.Bandit) *bandit.Bandit {
	data, err := b.MarshalJSON()
	check(t, err)
	loaded := new(bandit.Bandit)
	check(t, loaded.UnmarshalJSON(data))
	return loaded
}

func TestRegretOnClicks(t *testing.T) {
	for _, c := range []struct {
		world int
		runs  uint64
		most  float64
	}{{0, 60, 1}, {3, 20, 1}, {5, 10, 0.9}} {
		w, regret := clicks.Worlds[c.world], map[string]float64{}
		for name, create := range creators {
			for seed := range c.runs {
				lost, _, err := w.Play(create, seed, 10_000)
				check(t, err)
				regret[name] += lost / float64(c.runs)
			}
		}
		if t.Log(w.Name, regret); regret["binomial"] > c.most*regret["normal"] {
			t.Errorf("%s: the regrets are %v", w.Name, regret)
		}
	}
}

func TestBinomialArmsLearnProbabilitiesInAnyUnits(t *testing.T) {
	rate := func(v float64) float64 { return 1 / (1 + math.Exp(3.5-v)) }
	var first blr.Dist
	for i, feature := range []func(float64) float64{identity, func(v float64) float64 { return 1.7e9 + 60*v }, func(v float64) float64 { return v / 1e6 }} {
		b, err := bandit.NewBinomial(1, "pooled")
		check(t, err)
		check(t, b.AddArmWithPrior("own", blr.Flat{}))
		rng := seeded(1)
		for n := range 10_000 {
			v, click := rng.NormFloat64(), 0.0
			if rng.Float64() < rate(v) {
				click = 1
			}
			if check(t, b.Reward(b.Arms()[n%2], []float64{feature(v)}, click)); i == 1 && n == 500 {
				b = reloaded(t, b)
			}
		}
		for _, arm := range b.Arms() {
			for _, v := range []float64{-3, 0, 2} {
				if lower, upper := expect(t, b, arm, feature(v)).Interval(0.99); !(0 < lower && lower < rate(v) && rate(v) < upper && upper < 5*lower) {
					t.Errorf("units %d, %s at %v: %v to %v, want %v", i, arm, v, lower, upper, rate(v))
				}
			}
		}
		if got := expect(t, b, "pooled", feature(1)); i == 0 {
			first = got
		} else if math.Abs(got.Loc/first.Loc-1) > 1e-6 {
			t.Errorf("units %d: got %+v, want %+v", i, got, first)
		}
		if b.Reward("pooled", []float64{0}, 0.5) == nil || b.Reward("own", []float64{0}, 2) == nil {
			t.Error("a reward other than 0 or 1 was taken")
		}
	}
}

func TestBinomialArmsFollowAChange(t *testing.T) {
	b, err := bandit.NewBinomial(0, "a", "b")
	check(t, err)
	check(t, b.SetHalfLife(1000))
	rng := seeded(1)
	for _, rates := range []map[string]float64{{}, {"a": 0.06, "b": 0.02}, {"a": 0.02, "b": 0.06}, {"a": 1, "b": 1}, {"a": 0.06, "b": 0.02}} {
		right := 0
		for n := range 20_000 {
			arm, click := choose(t, b, nil, rng), 0.0
			if rng.Float64() < rates[arm] {
				click = 1
			}
			if check(t, b.Reward(arm, nil, click)); n >= 15_000 && rates[arm] == max(rates["a"], rates["b"]) {
				right++
			}
		}
		if right < 4000 {
			t.Errorf("at %v, %d of the last 5000 choices are right", rates, right)
		}
	}
}

func TestLevelsMayTurnUpAtAnyTime(t *testing.T) {
	for name, create := range creators {
		// One has its levels from the start, and the other gets each as it turns up.
		early, _ := create(1, "a", "b")
		late, _ := create(1, "a", "b")
		check(t, early.AddLevels(3))
		rng := seeded(1)
		for n := range 900 {
			if n%300 == 0 {
				check(t, late.AddLevels(1))
				late = reloaded(t, late)
			}
			level, x, click := rng.IntN(1+n/300), []float64{rng.NormFloat64(), 0, 0, 0}, 0.0
			if x[1+level] = 1; rng.Float64() < []float64{0.2, 0.7}[(level+n)%2] {
				click = 1
			}
			check(t, early.Reward(early.Arms()[n%2], x, click))
			check(t, late.Reward(late.Arms()[n%2], x[:late.Features()], click))
		}
		for level, want := range []float64{0.2, 0.7, 0.2} {
			x := make([]float64, 4)
			x[1+level] = 1
			if got, other := expect(t, late, "a", x...), expect(t, early, "a", x...); math.Abs(got.Loc-want) > 3*got.Scale || math.Abs(got.Loc-other.Loc) > got.Scale/4 {
				t.Errorf("%s, level %d: %+v and %+v, want %v", name, level, got, other, want)
			}
		}
		// One reward at a new level leaves it about as sure as none did, though its sd is tiny.
		check(t, late.AddLevels(1))
		before := expect(t, late, "a", 0, 0, 0, 0, 1)
		check(t, late.Reward("b", []float64{0, 0, 0, 0, 1}, 1))
		if after := expect(t, late, "a", 0, 0, 0, 0, 1); math.Abs(after.Scale/before.Scale-1) > 0.05 {
			t.Errorf("%s: a rare level went from %+v to %+v", name, before, after)
		}
		check(t, late.Discount(0))
		if late = reloaded(t, late); late.AddLevels(-1) == nil || late.AddLevels(bandit.MaxFeatures) == nil || trained(t).AddLevels(1) == nil {
			t.Errorf("%s: levels were added that cannot be", name)
		}
	}
}
