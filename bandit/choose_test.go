package bandit_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr/bandit"
)

var creators = map[string]func(int, ...string) (*bandit.Bandit, error){"normal": bandit.New, "binomial": bandit.NewBinomial}

func TestChooseAmongIsABanditOfThoseArms(t *testing.T) {
	b, fewer, x := trained(t), trained(t), []float64{2, 3}
	check(t, fewer.RemoveArm("b"))
	for seed := range uint64(200) {
		got, err := b.ChooseAmong([]string{"a", "c"}, x, seeded(seed))
		if check(t, err); got != choose(t, fewer, x, seeded(seed)) {
			t.Fatalf("seed %d chose %s", seed, got)
		}
	}
	arms := []string{"c", "a"}
	if n := testing.AllocsPerRun(10, func() { _, _ = b.ChooseAmong(arms, x, nil) }); n > 0 {
		t.Errorf("it allocates %v times", n)
	}
	for want, arms := range map[string][]string{"empty": nil, "twice": {"a", "c", "a"}, `unknown arm "b"`: {"a", "b"}} {
		_, err := fewer.ChooseAmong(arms, x, nil)
		_, _, again := fewer.ChooseWithProbability(arms, x, nil)
		if err == nil || again == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v and %v", arms, err, again)
		}
	}
	if _, err := newBandit(t, 0).Probabilities(nil, nil); !errors.Is(err, bandit.ErrNoArms) {
		t.Errorf("with no arms: %v", err)
	}
}

func TestProbabilitiesAreThoseOfChoose(t *testing.T) {
	for name, create := range creators {
		b, err := create(1, "a", "b", "c")
		check(t, err)
		for i := range 61 {
			if i%30 == 0 {
				probabilities, err := b.Probabilities(b.Arms(), []float64{1})
				check(t, err)
				for j, arm := range b.Arms() {
					if got := share(t, b, []float64{1}, arm); math.Abs(got-probabilities[j]) > 0.012 {
						t.Errorf("%s, after %d: %s has the probability %v, and is chosen %v", name, i, arm, probabilities[j], got)
					}
				}
			}
			check(t, b.Reward(b.Arms()[i%3], []float64{float64(i % 4)}, float64(i*i%7%2)))
		}
	}
}

// The log is of a bandit that is learning, with changing offers. The policy to be judged always
// plays the first arm on offer, and its value is known.
func TestInversePropensityIsUnbiased(t *testing.T) {
	const runs, rounds = 300, 30
	arms, base := []string{"a", "b", "c"}, map[string]float64{"a": 0.3, "b": 0.4, "c": 0.5}
	for name, create := range creators {
		var errs, squares, naive float64
		for seed := range uint64(runs) {
			b, err := create(1, arms...)
			check(t, err)
			rng, off := seeded(seed), 0.0
			for i := range rounds {
				x, offer, click := []float64{rng.Float64()}, arms[i%2:], 0.0
				arm, p, err := b.ChooseWithProbability(offer, x, rng)
				if check(t, err); !(p > 0 && p <= 1) || !slices.Contains(offer, arm) {
					t.Fatalf("%s: %s was chosen from %v with the probability %v", name, arm, offer, p)
				}
				if rng.Float64() < base[arm]+x[0]/5 {
					click = 1
				}
				value := (base[offer[0]] + x[0]/5) / rounds
				if off, naive = off-value, naive-value; arm == offer[0] {
					off, naive = off+click/p/rounds, naive+click*float64(len(offer))/rounds
				}
				check(t, b.Reward(arm, x, click))
			}
			errs, squares = errs+off, squares+off*off
		}
		bias, se := errs/runs, math.Sqrt(squares)/runs
		if t.Logf("%s: off by %.4f ± %.4f; by %.4f if choices are taken for uniform", name, bias, se, naive/runs); math.Abs(bias) > 2.5*se || math.Abs(naive/runs) < 3*se {
			t.Errorf("%s: the estimate is biased, or the test could not tell", name)
		}
	}
}
