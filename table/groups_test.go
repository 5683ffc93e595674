package table_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/table"
)

// A table's rows wait until each group has several, and a batch's do not. The values are
// whole, so that their sums are exact in any order.
func TestScatteredGroupsLearnAsOneBatchDoes(t *testing.T) {
	const rows, groups = 150_000, 12_000
	rng, text := rand.New(rand.NewPCG(1, 2)), []byte("y,x,z,w,g\n")
	var numbers [4][]float64
	var names []string
	for range rows {
		for j := range numbers {
			value := float64(rng.IntN(1000))
			if j == 3 {
				value = float64(rng.IntN(3)) // a weight of zero skips the row
			}
			numbers[j], text = append(numbers[j], value), fmt.Appendf(text, "%v,", value)
		}
		name := fmt.Sprint("shop", rng.IntN(groups))
		switch rng.IntN(20) {
		case 0:
			name = ""
		case 1, 2:
			name = "the largest shop of all"
		}
		names, text = append(names, name), append(append(text, name...), '\n')
	}
	batch := formula.NewBatch(formula.Numbers("y", numbers[0]...), formula.Numbers("x", numbers[1]...),
		formula.Numbers("z", numbers[2]...), formula.Numbers("w", numbers[3]...), formula.Texts("g", names...))

	var models [2]*formula.Model
	for i := range models {
		var err error
		if models[i], err = formula.New("y ~ x + offset(z)", formula.Options{By: []string{"g"}, Weights: "w"}); err != nil {
			t.Fatal(err)
		}
		if err := models[i].Learn(batch.Slice(0, 10)); err != nil {
			t.Fatal(err)
		}
	}
	if err := models[0].Learn(batch); err != nil {
		t.Fatal(err)
	}
	if err := table.Learn(t.Context(), models[1], table.Options{}, table.Reader("shops", strings.NewReader(string(text)))); err != nil {
		t.Fatal(err)
	}
	want, got := models[0].Fit(), models[1].Fit()
	if a, b := fmt.Sprint(models[0].Rows()), fmt.Sprint(models[1].Rows()); a != b || len(want.Groups()) != len(got.Groups()) {
		t.Fatalf("rows and skipped rows are %s in %d groups, want %s in %d", b, len(got.Groups()), a, len(want.Groups()))
	}
	for _, group := range want.Groups() {
		spell := func(f *formula.Fit) string {
			s, err := f.Summary(0.95, group...)
			if err != nil {
				t.Fatal(err)
			}
			text, _ := json.Marshal([]any{s.Rows, s.Skipped, s.Coefficients})
			return string(text)
		}
		if spell(got) != spell(want) {
			t.Fatalf("%s has %s, want %s", group, spell(got), spell(want))
		}
	}
}
