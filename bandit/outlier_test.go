package bandit_test

import (
	"bytes"
	"math"
	"testing"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/bandit"
)

func TestOneWildRewardDoesLittleHarm(t *testing.T) {
	for _, wild := range []float64{1e4, -1e4, 1e100} {
		var regret, random float64
		for seed := range uint64(8) {
			w := newWorld(seeded(seed), 5, 3)
			b := newBandit(t, 3, w.arms...)
			w.play(t, b, 500, identity, identity)
			w.play(t, b, 1, identity, func(float64) float64 { return wild })
			w.play(t, b, 9499, identity, identity)
			ours, theirs := w.play(t, b, 10_000, identity, identity)
			regret, random = regret+ours, random+theirs
		}
		if t.Logf("after a reward of %g: %.2f%% of the regret of random play", wild, 100*regret/random); regret > 0.01*random {
			t.Errorf("after a reward of %g, the regret is %.3f of random play's", wild, regret/random)
		}
	}
}

// The arm that pays less as a rule is the better one for its rare purchases.
func TestRareLargePurchasesCount(t *testing.T) {
	found := 0
	for seed := range uint64(40) {
		rng, b := seeded(seed), newBandit(t, 0, "steady", "rare")
		for range 10_000 {
			arm, pay := choose(t, b, nil, rng), 0.0
			switch u := rng.Float64(); {
			case arm == "steady" && u < 0.1:
				pay = 1
			case arm == "rare" && u < 0.01:
				pay = 500
			case arm == "rare" && u < 0.09:
				pay = 1
			}
			check(t, b.Reward(arm, nil, pay))
		}
		if share(t, b, nil, "rare") > 0.9 {
			found++
		}
	}
	if t.Logf("found in %d runs of 40", found); found < 34 {
		t.Errorf("the better arm was found in %d runs of 40", found)
	}
}

func TestOutliersCountInFullOnceBorneOut(t *testing.T) {
	b := newBandit(t, 0, "a")
	pay := func(b *bandit.Bandit, times int, reward float64) blr.Dist {
		for range times {
			check(t, b.Reward("a", nil, reward))
		}
		d, err := b.Expect("a", nil)
		check(t, err)
		return d
	}
	for range 500 {
		pay(b, 1, 1)
		pay(b, 1, -1)
	}
	if got := pay(b, 1, 10_000).Loc; got > 0.1 {
		t.Errorf("one outlier has moved the mean to %g", got)
	}
	check(t, b.Discount(0.5))
	saved, err := b.MarshalJSON()
	check(t, err)
	loaded := new(bandit.Bandit)
	if loaded.UnmarshalJSON(bytes.Replace(saved, []byte(`"row":[1]`), []byte(`"row":[]`), 1)) == nil {
		t.Error("an outlier without its row was loaded")
	}
	check(t, loaded.UnmarshalJSON(saved))
	got, want := pay(b, 7, 10_000), 7.5*10_000/507.5
	if reloaded := pay(loaded, 7, 10_000); math.Abs(got.Loc/want-1) > 0.003 || !same(got, reloaded) {
		t.Errorf("got %+v and, after loading, %+v; want the mean %g", got, reloaded, want)
	}
}

func TestRunOfZerosIsNoCertaintyUnderAFlatPrior(t *testing.T) {
	rates := map[string]float64{"poor": 0.1, "good": 0.3} // "nothing" never pays
	for seed := range uint64(100) {
		rng, b, plays := seeded(seed), newBandit(t, 0), map[string]int{}
		for _, arm := range []string{"nothing", "poor", "good"} {
			check(t, b.AddArmWithPrior(arm, blr.Flat{}))
		}
		for range 2000 {
			arm, click := choose(t, b, nil, rng), 0.0
			if plays[arm]++; rng.Float64() < rates[arm] {
				click = 1
			}
			check(t, b.Reward(arm, nil, click))
		}
		if plays["good"] < 1000 {
			t.Errorf("seed %d: the plays are %v", seed, plays)
		}
	}
}

func TestDiscountOfZeroStartsAfresh(t *testing.T) {
	b, fresh := trained(t), newBandit(t, 2, "a", "b")
	check(t, fresh.AddArmWithPrior("c", blr.Normal{SD: []float64{1}, NoiseSD: 1}))
	check(t, fresh.SetHalfLife(100))
	check(t, b.Reward("a", []float64{1, 2}, 1e9))
	check(t, b.Discount(math.Exp2(-2000)))
	reward(t, b, 0, 30)
	reward(t, fresh, 0, 30)
	for _, arm := range b.Arms() {
		got, err := b.Expect(arm, []float64{1, 2})
		check(t, err)
		if want, _ := fresh.Expect(arm, []float64{1, 2}); !same(got, want) {
			t.Errorf("%s: got %+v, want %+v", arm, got, want)
		}
	}
}
