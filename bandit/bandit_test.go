package bandit_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/bandit"
)

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newBandit(t testing.TB, features int, arms ...string) *bandit.Bandit {
	t.Helper()
	b, err := bandit.New(features, arms...)
	check(t, err)
	return b
}

func choose(t testing.TB, b *bandit.Bandit, x []float64, rng *rand.Rand) string {
	arm, err := b.Choose(x, rng)
	if err != nil {
		t.Fatal(err)
	}
	return arm
}

// share returns how often b chooses an arm.
func share(t testing.TB, b *bandit.Bandit, x []float64, arm string) (share float64) {
	const trials = 20_000
	rng := seeded(1)
	for range trials {
		if choose(t, b, x, rng) == arm {
			share += 1.0 / trials
		}
	}
	return share
}

func TestUntriedArmsAreEquallyLikely(t *testing.T) {
	pooled, flat := newBandit(t, 1, "a", "b"), newBandit(t, 1)
	check(t, flat.AddArmWithPrior("a", blr.Flat{}))
	check(t, flat.AddArmWithPrior("b", blr.Flat{}))
	for _, b := range []*bandit.Bandit{pooled, flat} {
		if got := share(t, b, []float64{1}, "b"); math.Abs(got-0.5) > 0.015 {
			t.Errorf("the second arm is chosen %.3f of the time", got)
		}
	}
	// Rewards that never vary favour no arm.
	for i := range 100 {
		check(t, pooled.Reward("a", []float64{float64(i)}, 0.1))
	}
	if got := share(t, pooled, []float64{1}, "b"); math.Abs(got-0.5) > 0.015 {
		t.Errorf("after equal rewards, the second arm is chosen %.3f of the time", got)
	}
}

func TestArmsAreChosenAsOftenAsTheyAreBest(t *testing.T) {
	for _, c := range []struct {
		first, second blr.Prior
		want          float64
	}{
		{
			blr.Normal{SD: []float64{0.1}, NoiseSD: 1},
			blr.Normal{Mean: []float64{0.1}, SD: []float64{0.1}, NoiseSD: 1},
			math.Erfc(-0.5) / 2,
		},
		{ // A Cauchy belief against a certain one.
			blr.NormalInverseGamma{SD: []float64{1}, Shape: 0.5, Scale: 0.5},
			blr.Normal{Mean: []float64{3}, SD: []float64{1e-9}, NoiseSD: 1},
			0.5 + math.Atan(3)/math.Pi,
		},
	} {
		b := newBandit(t, 0)
		check(t, b.AddArmWithPrior("first", c.first))
		check(t, b.AddArmWithPrior("second", c.second))
		if got := share(t, b, nil, "second"); math.Abs(got-c.want) > 0.01 {
			t.Errorf("the second arm is chosen %.3f of the time, want %.3f", got, c.want)
		}
	}
}

func TestPooledPriorIsUnitNormalOnStandardisedRows(t *testing.T) {
	// The feature has mean 20 and sd 10, and the reward mean 5 and sd 2.
	b := newBandit(t, 1, "a", "b")
	check(t, b.Reward("a", []float64{10}, 3))
	check(t, b.Reward("b", []float64{30}, 7))
	m, err := blr.New(2, blr.NormalInverseGamma{SD: []float64{1}, Shape: 4, Scale: 4})
	check(t, err)
	_, err = m.Learn([]float64{1, 1}, 1)
	check(t, err)
	got, err := b.Expect("b", []float64{45})
	check(t, err)
	if want := m.Linear([]float64{1, 2.5}); math.Abs(got.Loc-5-2*want.Loc) > 1e-12 || math.Abs(got.Scale-2*want.Scale) > 1e-12 || got.DF != want.DF {
		t.Errorf("got %+v, which is not 5 + 2 × %+v", got, want)
	}
}

func TestLateRewardsGoToTheirArms(t *testing.T) {
	type play struct {
		arm    string
		x      []float64
		reward float64
	}
	rng, b := seeded(2), newBandit(t, 1, "up", "down")
	slopes := map[string]float64{"up": 2, "down": -2}
	for range 10 {
		plays := make([]play, 100)
		for i := range plays {
			x := []float64{rng.NormFloat64()}
			arm := choose(t, b, x, rng)
			plays[i] = play{arm, x, slopes[arm]*x[0] + 0.1*rng.NormFloat64()}
		}
		for _, i := range rng.Perm(len(plays)) {
			check(t, b.Reward(plays[i].arm, plays[i].x, plays[i].reward))
		}
	}
	for arm, want := range slopes {
		got, err := b.Expect(arm, []float64{1})
		if check(t, err); math.Abs(got.Loc-want) > 0.1 {
			t.Errorf("%s is expected to pay %+v, want %g", arm, got, want)
		}
	}
}

func TestArmsComeAndGo(t *testing.T) {
	rng, b := seeded(3), newBandit(t, 0, "poor", "fair")
	means := map[string]float64{"poor": 100, "fair": 101, "good": 102}
	play := func() {
		for range 500 {
			arm := choose(t, b, nil, rng)
			check(t, b.Reward(arm, nil, means[arm]+rng.NormFloat64()))
		}
	}
	play()
	check(t, b.AddArm("good"))
	if play(); share(t, b, nil, "good") < 0.9 {
		t.Error("a new and better arm has not taken over")
	}
	check(t, b.RemoveArm("good"))
	if got := b.Arms(); !slices.Equal(got, []string{"poor", "fair"}) || share(t, b, nil, "fair") < 0.9 {
		t.Errorf("the arms are %v, and the better one has not taken over again", got)
	}
	if err := b.Reward("good", nil, 1); !errors.Is(err, bandit.ErrUnknownArm) {
		t.Errorf("a reward for a removed arm gave %v", err)
	}
}

func TestBadInputChangesNothing(t *testing.T) {
	b, x := trained(t), []float64{1, 2}
	before, err := b.MarshalJSON()
	check(t, err)
	second := func(_ any, err error) error { return err }
	for name, err := range map[string]error{
		"NaN reward":         b.Reward("a", x, math.NaN()),
		"huge reward":        b.Reward("a", x, 1e200),
		"infinite feature":   b.Reward("a", []float64{1, math.Inf(1)}, 1),
		"too few features":   b.Reward("a", x[:1], 1),
		"unknown arm":        b.Reward("z", x, 1),
		"choice with NaN":    second(b.Choose([]float64{math.NaN(), 1}, nil)),
		"expectation of z":   second(b.Expect("z", x)),
		"expectation of nil": second(b.Expect("a", nil)),
		"repeated arm":       b.AddArm("a"),
		"unnamed arm":        b.AddArm(""),
		"name not in UTF-8":  b.AddArm("\xff"),
		"faulty prior":       b.AddArmWithPrior("z", blr.Normal{SD: []float64{1, 1}}),
		"removal of z":       b.RemoveArm("z"),
		"zero half-life":     b.SetHalfLife(0),
		"NaN half-life":      b.SetHalfLife(math.NaN()),
		"discount above 1":   b.Discount(2),
		"damaged JSON":       b.UnmarshalJSON(before[:99]),
		"negative features":  second(bandit.New(-1)),
		"repeated in New":    second(bandit.New(1, "a", "a")),
		"no arms":            second(newBandit(t, 0).Choose(nil, nil)),
		"zero Bandit aged":   new(bandit.Bandit).Discount(0.5),
		"zero Bandit":        new(bandit.Bandit).AddArm("a"),
	} {
		if err == nil {
			t.Errorf("%s: no error", name)
		}
	}
	if after, _ := b.MarshalJSON(); !bytes.Equal(before, after) {
		t.Error("the bandit has changed")
	}
}

func TestConcurrentUse(t *testing.T) {
	b, shared := newBandit(t, 1, "a", "b"), seeded(4)
	check(t, b.SetHalfLife(200))
	var wg sync.WaitGroup
	for worker := range 6 {
		wg.Go(func() {
			own, extra := seeded(uint64(worker)), fmt.Sprint("extra ", worker)
			for i := range 300 {
				x := []float64{own.NormFloat64()}
				arm, err := b.Choose(x, []*rand.Rand{nil, shared}[i%2])
				if err == nil {
					err = b.Reward(arm, x, map[string]float64{"b": 1}[arm]+0.3*own.NormFloat64())
				}
				if i%100 == 0 {
					_, saveErr := b.MarshalJSON()
					err = errors.Join(b.AddArm(extra), saveErr, b.Discount(0.99), b.RemoveArm(extra))
				}
				if err != nil && !errors.Is(err, bandit.ErrUnknownArm) {
					t.Error(err)
				}
			}
		})
	}
	if wg.Wait(); share(t, b, []float64{0}, "b") < 0.8 {
		t.Error("the better arm has not been found")
	}
}

func TestChooseDoesNotAllocate(t *testing.T) {
	b, x := trained(t), []float64{1, 2}
	for _, rng := range []*rand.Rand{nil, seeded(5)} {
		if n := testing.AllocsPerRun(100, func() { choose(t, b, x, rng) }); n != 0 {
			t.Errorf("%g allocations", n)
		}
	}
}

func BenchmarkBandit(b *testing.B) {
	for _, size := range [][2]int{{5, 3}, {50, 3}, {5, 31}, {5, 127}} {
		w := newWorld(seeded(1), size[0], size[1])
		player := newBandit(b, size[1], w.arms...)
		w.play(b, player, 3000, identity, identity)
		x := make([]float64, size[1])
		b.Run(fmt.Sprintf("Choose/arms=%d/features=%d", size[0], size[1]), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				choose(b, player, x, w.rng)
			}
		})
		clicks, err := bandit.NewBinomial(size[1], w.arms...)
		check(b, err)
		w.play(b, clicks, 3000, identity, func(v float64) float64 { return float64(int(min(max(v-1, 0), 1))) })
		b.Run(fmt.Sprintf("ChooseBinomial/arms=%d/features=%d", size[0], size[1]), func(b *testing.B) {
			for b.Loop() {
				choose(b, clicks, x, w.rng)
			}
		})
		for name, player := range map[string]*bandit.Bandit{"": player, "Binomial": clicks} {
			b.Run(fmt.Sprintf("Probability%s/arms=%d/features=%d", name, size[0], size[1]), func(b *testing.B) {
				for b.Loop() {
					_, _, _ = player.ChooseWithProbability(w.arms, x, w.rng)
				}
			})
		}
		b.Run(fmt.Sprintf("Reward/arms=%d/features=%d", size[0], size[1]), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				if err := player.Reward(w.arms[i%size[0]], x, float64(i%3)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
