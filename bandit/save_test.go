package bandit_test

import (
	"bytes"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/bandit"
)

// trained has both kinds of arm, forgets, and is still unsure which arm is best.
func trained(t testing.TB) *bandit.Bandit {
	b := newBandit(t, 2, "a", "b")
	check(t, b.AddArmWithPrior("c", blr.Normal{SD: []float64{1}, NoiseSD: 1}))
	check(t, b.SetHalfLife(100))
	reward(t, b, 0, 40)
	return b
}

func reward(t testing.TB, b *bandit.Bandit, from, to int) {
	for i := from; i < to; i++ {
		check(t, b.Reward(string(rune('a'+i%3)), []float64{float64(i % 5), float64(i % 7)}, float64(i*i%11)/4))
	}
}

func TestLoadingIsLikeNotStopping(t *testing.T) {
	b, path := trained(t), filepath.Join(t.TempDir(), "bandit.json")
	if _, err := bandit.Load(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	check(t, b.Save(path))
	loaded, err := bandit.Load(path)
	check(t, err)
	reward(t, b, 40, 90)
	reward(t, loaded, 40, 90)
	for _, arm := range b.Arms() {
		got, err := loaded.Expect(arm, []float64{1, 2})
		check(t, err)
		if want, _ := b.Expect(arm, []float64{1, 2}); !same(got, want) {
			t.Errorf("%s: got %+v, want %+v", arm, got, want)
		}
	}
}

func same(a, b blr.Dist) bool {
	return math.Abs(a.Loc-b.Loc) < 1e-11 && math.Abs(a.Scale-b.Scale) < 1e-11 && math.Abs(1/a.DF-1/b.DF) < 1e-11
}

func TestReplicasDoNotMoveInStep(t *testing.T) {
	choices := func(seed uint64) (all string) {
		b, err := bandit.Load("testdata/version1.json")
		check(t, err)
		rng := seeded(seed)
		if seed == 0 {
			rng = nil
		}
		for range 200 {
			all += choose(t, b, []float64{2, 3}, rng)
		}
		return all
	}
	if first, again := choices(1), choices(1); first != again || first == choices(2) {
		t.Error("the choices do not follow the seed")
	}
	if first, second := choices(0), choices(0); first == second {
		t.Error("two replicas with no seed chose alike")
	}
}

// Every later version must load the frozen sample, and believe what its rewards imply.
func TestFrozenSample(t *testing.T) {
	b, err := bandit.Load("testdata/version1.json")
	check(t, err)
	for arm, want := range map[string]blr.Dist{
		"a": {Loc: 1.098868331888402, Scale: 0.24631927035575324, DF: 24.722504997747336},
		"b": {Loc: 0.8966835685908294, Scale: 0.24792994106932853, DF: 23.772110181423578},
		"c": {Loc: 0.7664785262475303, Scale: 0.35224261981625377, DF: math.Inf(1)},
	} {
		got, err := b.Expect(arm, []float64{1, 2})
		if check(t, err); !same(got, want) {
			t.Errorf("%s: got %+v, want %+v", arm, got, want)
		}
	}
}

func TestDamagedFilesAreRefused(t *testing.T) {
	good, err := os.ReadFile("testdata/version1.json")
	check(t, err)
	for _, c := range [][3]string{
		{`"version":1`, `"version":3`, "upgrade blr"},
		{`"blr-bandit"`, `"other"`, "not a saved bandit"},
		{`]}` + "\n", ``, "cut short"},
		{`"features":2`, `"features":3`, "damaged"},
		{`"features":2`, `"features":"2"`, "damaged"},
		{`"variance":[`, `"variance":[-`, "damaged"},
		{`"name":"b"`, `"name":"a"`, "already an arm"},
		{`"model":"Ymxy`, `"model":"AAAA`, `arm "c"`},
		{`"stats"`, `"other"`, `arm "a"`},
	} {
		err := new(bandit.Bandit).UnmarshalJSON(bytes.Replace(good, []byte(c[0]), []byte(c[1]), 1))
		if err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %s for %s: got %v, want an error with %q", c[1], c[0], err, c[2])
		}
	}
}

func FuzzUnmarshalJSON(f *testing.F) {
	good, err := os.ReadFile("testdata/version1.json")
	check(f, err)
	f.Add(good)
	f.Fuzz(func(t *testing.T, data []byte) {
		var b bandit.Bandit
		if b.UnmarshalJSON(data) != nil || len(b.Arms()) == 0 {
			return
		}
		x := make([]float64, b.Features())
		check(t, b.Reward(choose(t, &b, x, nil), x, 1))
	})
}
