package formula_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/dependent"
	"github.com/blr-go/blr/table"
)

// bench/folds runs the same designs at length, and holds them to closer bounds.
func TestRobustIntervalsCoverDependentRows(t *testing.T) {
	if testing.Short() {
		t.Skip()
	}
	for _, d := range slices.Concat(dependent.Slopes[1:6], dependent.Placebos[:2], dependent.Scarce) {
		r := must(d.Simulate(rand.New(rand.NewPCG(1, 2)), 120))
		if r.Robust < 0.87 || r.Textbook > 0.85 {
			t.Errorf("%s: %+v", d.Name, r)
		}
	}
}

func TestRowsThatFitTheModelRaiseNoAlarm(t *testing.T) {
	for _, d := range dependent.Sound {
		if r := must(d.Simulate(rand.New(rand.NewPCG(1, 2)), 60)); r.Alarms > 0.02 || r.Robust < 0.87 {
			t.Errorf("%s: %+v", d.Name, r)
		}
	}
	var x, y []float64
	for i := range 2000 {
		x, y = append(x, math.Sqrt(float64(i))), append(y, 0.1+0.3*math.Sqrt(float64(i)))
	}
	if s := summary(learned(t, "y ~ x", formula.Options{}, formula.NewBatch(formula.Numbers("x", x...), formula.Numbers("y", y...)))); s.TooNarrow {
		t.Errorf("an exact fit: %q", s.Warnings)
	}
}

func wantSameRobust(t *testing.T, got, want *formula.Summary) {
	t.Helper()
	if got.Validation == nil || got.Folds != want.Folds {
		t.Fatalf("got %+v, want %+v", got.Validation, want.Validation)
	}
	wantNear(t, "the error left out", got.CVRMSE, float64(want.CVRMSE), 1e-9)
	for _, c := range want.Coefficients {
		own := got.Coefficients[slices.IndexFunc(got.Coefficients, func(o formula.Coefficient) bool { return o.Term == c.Term })]
		wantNear(t, c.Term+"'s robust error", own.Robust.StdError, float64(c.Robust.StdError), 1e-9)
		wantNear(t, c.Term+"'s robust bound", own.Robust.Lower, float64(c.Robust.Lower), 1e-8)
	}
}

func TestFoldsDependOnTheRowsAlone(t *testing.T) {
	for _, c := range []struct {
		formula string
		options formula.Options
		rows    int
	}{
		{"y ~ x + z", formula.Options{}, 5000},
		{"y ~ x * b + a", formula.Options{Weights: "w"}, 5000},
		{"y ~ x + a", formula.Options{Errors: "robust", Priors: []string{"auto"}}, 150},
		{"y ~ x + z", formula.Options{By: []string{"g"}}, 5000},
		{"y ~ x + lag(y)", formula.Options{}, 1000},
	} {
		t.Run(c.formula, func(t *testing.T) {
			rows, rng := mixed(1, c.rows), rand.New(rand.NewPCG(1, 1))
			whole := learned(t, c.formula, c.options, rows)
			stepped := learned(t, c.formula, c.options)
			for _, piece := range pieces(rows, rng, 700) {
				must(stepped.Step(piece, formula.Observation))
			}
			small, large := learned(t, c.formula, c.options, pieces(rows, rng, 20)...), learned(t, c.formula, c.options, pieces(rows, rng, 3000)...)
			for _, group := range whole.Fit().Groups() {
				for _, m := range []*formula.Model{stepped, small, large, reloaded(whole), reloaded(reloaded(small))} {
					wantSameRobust(t, summary(m, group...), summary(whole, group...))
				}
			}
		})
	}
}

// withUsers gives mixed rows a column of users, of which some are missing.
func withUsers(seed uint64, n, users int) *formula.Batch {
	rng, names := rand.New(rand.NewPCG(seed, 7)), make([]string, n)
	for i := range names {
		if i%50 != 49 {
			names[i] = fmt.Sprint("user", rng.IntN(users))
		}
	}
	return formula.NewBatch(append(mixed(seed, n).Columns, formula.Texts("user", names...))...)
}

func TestClustersDoNotDependOnOrderOrSharding(t *testing.T) {
	for _, users := range []int{40, 1500, 5000} { // none hashed, only the whole, and each shard too
		for _, text := range []string{"y ~ x + z", "y ~ x + a + b"} {
			options, rows := formula.Options{Cluster: "user", Weights: "w"}, withUsers(2, 3000, users)
			whole := learned(t, text, options, rows)
			updated := reloaded(learned(t, text, options, rows.Slice(2999, 3000), rows.Slice(0, 700)))
			check(t, updated.Learn(rows.Slice(700, 2999)))
			merged := learned(t, text, options)
			for _, ends := range [][2]int{{1000, 3000}, {0, 1}, {1, 1000}} {
				reversed := map[string]string{"y ~ x + z": "y ~ z + x", "y ~ x + a + b": "y ~ b + a + x"}[text]
				check(t, merged.Merge(reloaded(learned(t, reversed, options, rows.Slice(ends[0], ends[1])))))
			}
			stepped := learned(t, text, options)
			must(stepped.Step(rows, formula.Observation))
			for _, m := range []*formula.Model{updated, merged, stepped} {
				wantSameRobust(t, summary(m), summary(whole))
			}
			part := must(whole.Submodel(text + " - z - b"))
			if text == "y ~ x + z" {
				wantSameRobust(t, summary(part), summary(learned(t, "y ~ x", options, rows)))
			}
		}
	}
}

func TestManyClustersShareFolds(t *testing.T) {
	const users, visits = 100_000, 2
	rng := rand.New(rand.NewPCG(5, 5))
	var y, user, means []float64
	for u := range users {
		own, sum := rng.NormFloat64(), 0.0
		for range visits {
			y, user = append(y, own+rng.NormFloat64()), append(user, float64(u))
			sum += y[len(y)-1]
		}
		means = append(means, sum/visits)
	}
	s := summary(learned(t, "y ~ 1", formula.Options{Cluster: "user"}, formula.NewBatch(formula.Numbers("y", y...), formula.Numbers("user", user...))))
	squares := 0.0 // the jackknife of equal clusters is the standard error of their means
	for _, mean := range means {
		squares += math.Pow(mean-float64(s.Coefficients[0].Estimate), 2)
	}
	wantNear(t, "the hashed error over the exact", s.Coefficients[0].Robust.StdError/formula.Float(math.Sqrt(squares/users/(users-1))), 1, 0.08)
}

func TestACopyKeepsItsFolds(t *testing.T) {
	for _, options := range []formula.Options{{}, {Cluster: "user"}} {
		rows := withUsers(3, 6000, 60)
		m := learned(t, "y ~ x + b", options, rows.Slice(0, 1500))
		fit, other := m.Fit(), m.Clone()
		check(t, m.Learn(rows.Slice(1500, 6000)))
		check(t, other.Learn(rows.Slice(1500, 3000)))
		for end, got := range map[int]*formula.Summary{1500: must(fit.Summary(0.95)), 3000: summary(other), 6000: summary(m)} {
			wantSameRobust(t, got, summary(learned(t, "y ~ x + b", options, rows.Slice(0, end))))
		}
	}
}

// A savedFold is what a reader of the model file has of a fold.
type savedFold struct {
	Cells []struct{ Levels []string }
	Sums  struct {
		Dim   int
		High  []float64
		Count [2]float64
	}
}

func savedFolds(t *testing.T, m *formula.Model) []savedFold {
	var file struct {
		Groups []struct{ Folds struct{ List []savedFold } }
	}
	check(t, json.Unmarshal(saved(m), &file))
	return file.Groups[0].Folds.List
}

func TestASavedFoldGivesNoRowAway(t *testing.T) {
	kept := map[string]int{}
	for seed := range uint64(20) {
		for name, list := range foldsOfRareRows(t, seed) {
			kept[name] += len(list)
			for _, f := range list {
				count, sums := f.Sums.Count[0], f.Sums.High[:f.Sums.Dim+1] // of each column, and then of y
				sums[2], sums[3] = sums[2]/250, sums[3]-2011*count
				if count < 32 || slices.ContainsFunc(sums[2:], func(ones float64) bool { return ones == 1 || ones == count-1 }) {
					t.Errorf("%s, seed %d: a fold of %v rows has the sums %v", name, seed, count, sums)
				}
			}
		}
	}
	for name, folds := range kept {
		if folds < 40 {
			t.Errorf("%s: only %d folds were saved in all", name, folds)
		}
	}
}

// foldsOfRareRows returns the folds that are saved after each way of learning the same rows.
func foldsOfRareRows(t *testing.T, seed uint64) map[string][]savedFold {
	// Each column has a few rows that stand apart: a rare level, a rare fee, a change of year and a rare yes.
	const n = 4100
	rng, numbers, levels := rand.New(rand.NewPCG(seed, 4)), make([][]float64, 4), make([]string, n)
	for i := range n {
		levels[i] = []string{"usual", "rare"}[max(0, rng.IntN(200)-198)]
		for j, v := range []int{rng.IntN(1000), 250 * max(0, rng.IntN(200)-198), 2011 + min(i/2049, 1), max(0, rng.IntN(50)-48)} {
			numbers[j] = append(numbers[j], float64(v))
		}
	}
	rows := formula.NewBatch(formula.Numbers("x", numbers[0]...), formula.Numbers("fee", numbers[1]...), formula.Numbers("year", numbers[2]...),
		formula.Numbers("y", numbers[3]...), formula.Texts("g", levels...))
	const text = "y ~ x + fee + year + g"
	updated, merged := learned(t, text, formula.Options{}, rows.Slice(0, 2048)), learned(t, text, formula.Options{})
	for _, piece := range pieces(rows.Slice(2048, n), rng, 40) {
		updated = reloaded(updated)
		check(t, updated.Learn(piece))
	}
	for _, piece := range pieces(rows, rng, 300) {
		check(t, merged.Merge(reloaded(learned(t, text, formula.Options{}, piece))))
	}
	return map[string][]savedFold{
		"one fit": savedFolds(t, learned(t, text, formula.Options{}, rows)), "updates": savedFolds(t, updated), "merges": savedFolds(t, merged),
	}
}

func TestTwinColumnsGiveNoRowAway(t *testing.T) {
	const n = 4096
	rng, plan, first := rand.New(rand.NewPCG(9, 9)), make([]string, n), make([]string, n)
	for i := range n {
		k := rng.IntN(3)
		if plan[i] = "abc"[k:][:1]; i%170 == 0 {
			k = (k + 1) % 3
		}
		first[i] = "abc"[k:][:1]
	}
	rows := formula.NewBatch(append(mixed(9, n).Columns, formula.Texts("plan", plan...), formula.Texts("first", first...))...)
	list := savedFolds(t, learned(t, "y ~ z + plan + first", formula.Options{}, rows))
	for _, f := range list {
		at := func(a, b int) float64 { return f.Sums.High[a*(2*f.Sums.Dim+3-a)/2+b-a] }
		for b := range f.Sums.Dim {
			for a := range b {
				if at(a, a)+at(b, b)-2*at(a, b) == 1 {
					t.Errorf("in a fold, columns %d and %d differ in one row", a, b)
				}
			}
		}
	}
	if len(list) < 2 {
		t.Errorf("there are %d folds", len(list))
	}
}

func TestFlagsThatNearlyAlwaysAddUpGiveNoRowAway(t *testing.T) {
	const n = 4096
	rng, flags := rand.New(rand.NewPCG(9, 9)), [3][n]float64{}
	for i := range n {
		if i%170 > 0 { // the others are of a rare kind that has no flag
			flags[rng.IntN(3)][i] = 1
		}
	}
	rows := formula.NewBatch(append(mixed(9, n).Columns,
		formula.Numbers("red", flags[0][:]...), formula.Numbers("green", flags[1][:]...), formula.Numbers("blue", flags[2][:]...))...)
	list := savedFolds(t, learned(t, "y ~ red + green + blue + z", formula.Options{}, rows))
	for _, f := range list {
		if rare := f.Sums.High[0] - f.Sums.High[1] - f.Sums.High[2] - f.Sums.High[3]; rare == 1 || rare == 2 {
			t.Errorf("a fold has %v rows without a flag", rare)
		}
	}
	if len(list) < 2 {
		t.Errorf("there are %d folds", len(list))
	}
}

func TestSmallUpdatesKeepTheFoldsEven(t *testing.T) {
	rows := mixed(6, 6000)
	m := learned(t, "y ~ x", formula.Options{}, rows.Slice(0, 1200))
	for from := 1200; from < rows.Len; from += 24 {
		m = reloaded(m)
		check(t, m.Learn(rows.Slice(from, from+24)))
	}
	if df := summary(m).Coefficients[0].DF; df < 20 {
		t.Errorf("the intercept has %v degrees of freedom", df)
	}
}

func TestWhichModelsHaveFolds(t *testing.T) {
	levels := func(count int) *formula.Batch {
		names := make([]string, 8000)
		for i := range names {
			names[i] = fmt.Sprint("level", i%count)
		}
		return formula.NewBatch(append(mixed(7, 8000).Columns, formula.Texts("many", names...))...)
	}
	for _, c := range []struct {
		formula string
		options formula.Options
		rows    *formula.Batch
		want    bool
	}{
		{"y ~ z + many", formula.Options{}, levels(63), true}, // 64 weights
		{"y ~ z + many", formula.Options{}, levels(64), false},
		{"y ~ z + many", formula.Options{Errors: "robust"}, levels(100), true},
		{"y ~ x", formula.Options{}, mixed(1, 200), false},
		{"y ~ x", formula.Options{Errors: "robust"}, five(), true},
		{"y ~ x", formula.Options{Errors: "textbook"}, mixed(1, 2000), false},
		{"y ~ x", formula.Options{Errors: "textbook", Cluster: "a"}, mixed(1, 2000), true},
		{"y ~ x", formula.Options{HalfLife: "500"}, mixed(1, 2000), false},
		{"y ~ x", formula.Options{Window: 1500}, mixed(1, 2000), false},
		{"y ~ x + (1 | a)", formula.Options{}, mixed(1, 2000), false},
	} {
		m := learned(t, c.formula, c.options, c.rows.Slice(0, 3), c.rows.Slice(3, c.rows.Len))
		if got := summary(m).Validation != nil; got != c.want || c.rows.Len > 200 && bytes.Contains(saved(m), []byte(`"folds"`)) != c.want {
			t.Errorf("%s with %+v: it has folds: %v", c.formula, c.options, got)
		}
	}
	m := learned(t, "y ~ x", formula.Options{}, mixed(1, 2000))
	if check(t, m.SetHalfLife("100")); summary(reloaded(m)).Validation != nil || summary(m).Validation != nil {
		t.Error("a model that has begun to forget has folds")
	}
	wantError(t, learned(t, "y ~ many", formula.Options{Cluster: "a"}).Learn(levels(2000)), "many has too many levels for Options.Cluster")
}

func says(sentences []string, part string) bool {
	return slices.ContainsFunc(sentences, func(s string) bool { return strings.Contains(s, part) })
}

// wandering makes rows whose noise wanders, with the level that g gives each.
func wandering(n int, g func(i int) int) *formula.Batch {
	rng, noise := rand.New(rand.NewPCG(8, 8)), 0.0
	x, y, levels := make([]float64, n), make([]float64, n), make([]string, n)
	for i := range n {
		noise = 0.99*noise + rng.NormFloat64()
		x[i], levels[i] = rng.NormFloat64(), fmt.Sprint("level", g(i))
		y[i] = x[i] + noise
	}
	return formula.NewBatch(formula.Numbers("x", x...), formula.Numbers("y", y...), formula.Texts("g", levels...))
}

const noFolds = "no folds to check"

func TestUpTo64GroupsHaveFolds(t *testing.T) {
	const each = 1000
	options := formula.Options{By: []string{"g"}}
	for groups, want := range map[int]bool{2: true, 64: true, 65: false} {
		rows := wandering(each*groups, func(i int) int { return i / each })
		first, last := rows.Slice(0, rows.Len-each), rows.Slice(rows.Len-each, rows.Len)
		merged := learned(t, "y ~ x", options, first)
		check(t, merged.Merge(learned(t, "y ~ x", options, last)))
		for _, m := range []*formula.Model{learned(t, "y ~ x", options, rows), learned(t, "y ~ x", options, first, last), merged} {
			for _, s := range []*formula.Summary{summary(m, "level0"), summary(reloaded(m), "level0")} {
				if got := s.Validation != nil && s.TooNarrow; got != want || says(s.Notes, noFolds) == want || bytes.Contains(saved(m), []byte(`"folds"`)) != want {
					t.Errorf("%d groups: %+v, %q", groups, s.Validation, s.Notes)
				}
			}
		}
	}
}

func TestRareLevelsHideNoDependence(t *testing.T) {
	m := learned(t, "y ~ x + g", formula.Options{}, wandering(6000, func(i int) int { return max(0, 1-i%40) * (1 + i/40%29) }))
	if s := summary(m); s.Validation == nil || !s.TooNarrow {
		t.Errorf("the fit: %+v", s.Validation)
	}
	if s := summary(reloaded(m)); len(savedFolds(t, m)) >= 8 || !says(s.Notes, noFolds) {
		t.Errorf("the saved model has %d folds, and says %q", len(savedFolds(t, m)), s.Notes)
	}
}

func TestAContrastDisownsIntervalsThatAreTooNarrow(t *testing.T) {
	m := learned(t, "y ~ g", formula.Options{}, wandering(6000, func(i int) int { return i / 500 % 2 }))
	if c := must(m.Fit().Contrast("g", formula.ContrastOptions{})); !says(c.Warnings, "do not trust these intervals") || says(c.Warnings, "trust the robust") {
		t.Errorf("%q", c.Warnings)
	}
}

func TestNoFactorIsGivenForWeightsThatAreNotContrasts(t *testing.T) {
	s := summary(learned(t, "y ~ g", formula.Options{Priors: []string{"auto"}}, wandering(6000, func(i int) int { return i / 500 % 2 })))
	if !says(s.Warnings, "too small; ") {
		t.Errorf("%q", s.Warnings)
	}
}

func TestTextbookErrorsKeepTheFoldsThatThereAre(t *testing.T) {
	rows := mixed(1, 4000)
	m := learned(t, "y ~ x", formula.Options{}, rows.Slice(0, 2000))
	m = must(formula.Load(bytes.NewReader(bytes.Replace(saved(m), []byte(`"options":{}`), []byte(`"options":{"errors":"textbook"}`), 1))))
	check(t, m.Learn(rows.Slice(2000, 4000)))
	wantSameRobust(t, summary(m), summary(learned(t, "y ~ x", formula.Options{}, rows)))
}

func TestAMergeNeverKeepsOnlyOneSidesFolds(t *testing.T) {
	rows := mixed(1, 2000)
	m := learned(t, "y ~ x", formula.Options{}, rows.Slice(0, 10))
	check(t, m.Merge(learned(t, "y ~ x", formula.Options{Errors: "robust"}, rows.Slice(10, 20))))
	check(t, m.Learn(rows.Slice(20, 2000)))
	_, err := formula.Load(bytes.NewReader(saved(m)))
	check(t, err)
}

func TestDamagedFoldsAreRefused(t *testing.T) {
	inOrder, clustered := string(saved(learned(t, "y ~ x + b", formula.Options{}, mixed(1, 400)))), string(saved(learned(t, "y ~ x", formula.Options{Cluster: "a"}, mixed(1, 400))))
	_, folds, _ := strings.Cut(inOrder, `"folds"`)
	for _, file := range []string{
		strings.Replace(inOrder, folds, strings.Replace(folds, `"yes"`, `"other"`, 1), 1),
		strings.Replace(inOrder, folds, strings.Replace(folds, `"count":[`, `"count":[1`, 1), 1),
		strings.Replace(inOrder, `"column":1`, `"column":99`, 1),
		strings.Replace(inOrder, `"options":{}`, `"options":{"half_life":"5"}`, 1),
		strings.Replace(clustered, `"list":[`, `"hashed":true,"list":[`, 1),
		strings.Replace(string(saved(learned(t, "y ~ x", formula.Options{}, five()))), `"options":{}`, `"options":{"cluster":"a"}`, 1),
	} {
		_, err := formula.Load(strings.NewReader(file))
		wantError(t, err, "folds do not fit")
	}
}

func TestClustersAreToldApartAsTheyAreWritten(t *testing.T) {
	rng, options := rand.New(rand.NewPCG(1, 2)), formula.Options{Cluster: "g"}
	var x, y, numbers []float64
	var texts []string
	csv := "x,y,g\n"
	for i := range 120 { // among them 1.1 and 1.10
		g := 1 + i%20
		x, y, numbers, texts = append(x, rng.Float64()), append(y, float64(g)+rng.Float64()), append(numbers, float64(g)), append(texts, fmt.Sprint("1.", g))
		csv += fmt.Sprintf("%v,%v,%s\n", x[i], y[i], texts[i])
	}
	with := func(g formula.Column) *formula.Batch {
		return formula.NewBatch(formula.Numbers("x", x...), formula.Numbers("y", y...), g)
	}
	numbered, written := with(formula.Numbers("g", numbers...)), with(formula.Texts("g", texts...))
	read := must(formula.New("y ~ x", options))
	check(t, table.Learn(t.Context(), read, table.Options{}, table.Reader("rows", strings.NewReader(csv))))
	want := summary(learned(t, "y ~ x", options, numbered))
	wantSameRobust(t, summary(learned(t, "y ~ x", options, written)), want)
	wantSameRobust(t, summary(read), want)

	read = reloaded(read)
	check(t, read.Learn(written))
	wantSameRobust(t, summary(read), summary(learned(t, "y ~ x", options, numbered, numbered)))
}
