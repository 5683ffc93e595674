package ledger

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr/internal/columnar"
)

func admit(t *testing.T, l Ledger, texts ...string) (Ledger, []int) {
	t.Helper()
	ids := make([]ID, len(texts))
	for i, text := range texts {
		ids[i] = parseID(text)
	}
	l, repeats, err := l.Admit(ids)
	if err != nil {
		t.Fatal(err)
	}
	return l, repeats
}

func TestIDsAreASet(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 4))
		var l Ledger
		seen := map[string]bool{}
		for range 40 {
			var texts []string
			format, from := []string{"%d", "-%d", "user%d"}[random.IntN(3)], []uint64{0, 1 << 53, math.MaxUint64 - 799}[random.IntN(3)]
			for i, at := 0, uint64(random.IntN(600)); i < 200; i++ {
				texts = append(texts, fmt.Sprintf(format, from+at+uint64([]int{i, random.IntN(200)}[seed%2])))
			}
			var want []int
			for i, text := range texts {
				if seen[text] {
					want = append(want, i)
				}
				seen[text] = true
			}
			next, repeats := admit(t, l, texts...)
			if _, again := admit(t, reloaded(t, l), texts...); !slices.Equal(repeats, want) || !slices.Equal(again, want) {
				t.Fatalf("seed %d: repeats are %v, and in the earlier ledger %v; want %v", seed, repeats, again, want)
			}
			l = next
		}
	}
}

func TestSpellingsOfAnID(t *testing.T) {
	l, repeats := admit(t, Ledger{}, "7", "007", "+7", "-7", "7.5", "7.50", "9007199254740992", "9007199254740993", "18446744073709551616", "7.0")
	if !slices.Equal(repeats, []int{9}) {
		t.Errorf("repeats are %v", repeats)
	}
	for _, text := range []string{"1.23457E+11", "4.611686018427388e+18"} {
		if _, err := IDOf(new(columnar.Texts("id", text)), 0); err == nil {
			t.Errorf("%s is an id", text)
		}
	}
	numbers := columnar.Numbers("id", 7, -7, 7.5, 1<<53, math.NaN())
	for row, want := range []string{"", "", "", "too large", "missing"} {
		id, err := IDOf(&numbers, row)
		if _, repeats, _ := l.Admit([]ID{id}); want == "" && (err != nil || len(repeats) != 1) || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v: repeats %v, %v", numbers.Numbers[row], repeats, err)
		}
	}
}

func TestRisingIDsCostAlmostNothing(t *testing.T) {
	for step, most := range map[uint64]int{1: 80, 3: 1 << 20} {
		ids := make([]ID, 1e6)
		for i := range ids {
			ids[i] = ID{positive, 1<<62 + 5 + step*uint64(i)}
		}
		l, _, _ := Ledger{}.Admit(ids)
		if text, _ := json.Marshal(l); len(text) > most {
			t.Errorf("a million ids %d apart take %d bytes", step, len(text))
		}
	}
}

func TestMergeOfIDs(t *testing.T) {
	var halves [2][]string
	for i := range 1000 {
		half := i % 2 * min(1, i/300)
		halves[half] = append(halves[half], fmt.Sprint(i), fmt.Sprint("user", i))
	}
	a, _ := admit(t, Ledger{}, halves[0]...)
	b, _ := admit(t, Ledger{}, halves[1]...)
	sum, err := a.Merge(b, false)
	if _, repeats := admit(t, sum, slices.Concat(halves[0], halves[1], []string{"1000"})...); err != nil || len(repeats) != 2000 {
		t.Errorf("the sum knows %d ids, %v", len(repeats), err)
	}
	for text, want := range map[string]string{"100": "id 100,", "500": "id 500,", "user2": "same id"} {
		one, _ := admit(t, Ledger{}, text)
		if _, err := one.Merge(a, true); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("sharing %s: %v", text, err)
		}
	}
	if _, repeats := admit(t, a, halves[1]...); len(repeats) > 0 {
		t.Error("the merge changed its receiver")
	}
}
