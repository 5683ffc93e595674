package formula_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/table"
)

// withLags adds to a table from mixed the columns that lagged computes, within each g.
func withLags(b *formula.Batch) *formula.Batch {
	x, y, a, g := b.Columns[0], b.Columns[4], b.Columns[5], b.Columns[7]
	y1, x3, a2 := slices.Repeat([]float64{math.NaN()}, b.Len), slices.Repeat([]float64{math.NaN()}, b.Len), make([]string, b.Len)
	earlier := map[int32][]int{}
	for i, group := range g.Codes {
		rows := earlier[group]
		if n := len(rows); n >= 3 {
			y1[i], x3[i] = y.Numbers[rows[n-1]], math.Abs(x.Numbers[rows[n-3]])
			if code := a.Codes[rows[n-2]]; code >= 0 {
				a2[i] = a.Levels[code]
			}
		}
		earlier[group] = append(rows, i)
	}
	return formula.NewBatch(append(slices.Clone(b.Columns), formula.Numbers("y1", y1...), formula.Numbers("x3", x3...), formula.Texts("a2", a2...))...)
}

const lagged, laggedByHand = "y ~ z + lag(y) + lag(abs(x), 3) + lag(a, 2)", "y ~ z + y1 + x3 + a2"

func wantSameWeights(t *testing.T, got, want *formula.Model) {
	t.Helper()
	for _, group := range want.Fit().Groups() {
		a, b := summary(got, group...), summary(want, group...)
		if a.Rows != b.Rows || len(a.Coefficients) != len(b.Coefficients) {
			t.Fatalf("got %d rows and %d weights, want %d and %d", a.Rows, len(a.Coefficients), b.Rows, len(b.Coefficients))
		}
		for j, c := range b.Coefficients {
			wantNear(t, c.Term, a.Coefficients[j].Estimate, float64(c.Estimate), 1e-8)
		}
	}
}

func TestLagsAreThoseMadeByHand(t *testing.T) {
	for seed := range uint64(6) {
		rng, options := rand.New(rand.NewPCG(seed, 1)), formula.Options{By: []string{"g"}, Textbook: true}
		all := withLags(mixed(seed, 400))
		past, future := all.Slice(0, 380), all.Slice(380, 400)
		oracle := learned(t, laggedByHand, options)
		want := must(oracle.Step(past, formula.Observation))

		stepped, fitted := learned(t, lagged, options), learned(t, lagged, options)
		var got []blr.Dist
		for _, b := range pieces(past, rng, 1+10*int(seed)) {
			got = append(got, must(stepped.Step(b, formula.Observation))...)
			if check(t, fitted.Learn(b)); rng.IntN(8) == 0 {
				stepped, fitted = reloaded(stepped), reloaded(fitted)
			}
		}
		before := saved(fitted)
		got, want = append(got, must(fitted.Fit().Predict(future, formula.Observation))...), append(want, must(oracle.Fit().Predict(future, formula.Observation))...)
		for i := range want {
			wantDist(t, fmt.Sprint("row ", i), got[i], want[i], 1e-7)
		}
		if must(fitted.Predict(future.Slice(0, 1))); !slices.Equal(saved(fitted), before) {
			t.Error("predicting changed the model")
		}
		wantSameWeights(t, fitted, oracle)
		wantSameWeights(t, stepped, oracle)

		sub, subOracle := reloaded(must(fitted.Submodel("y ~ lag(abs(x), 3)"))), must(oracle.Submodel("y ~ x3"))
		check(t, sub.Learn(future))
		check(t, subOracle.Learn(future))
		wantSameWeights(t, sub, subOracle)
	}
}

func TestPredictionStopsWhereTheResponseIsUnknown(t *testing.T) {
	m := learned(t, "y ~ lag(y, 2)", formula.Options{}, formula.NewBatch(formula.Numbers("y", 1, 2, 3, 4, 5, 6)))
	for i, d := range must(m.Fit().Predict(&formula.Batch{Len: 3}, formula.Mean)) {
		wantNear(t, "a prediction", d.Loc, []float64{7, 8, math.NaN()}[i], 1e-12)
	}
}

func TestLagsNeedOrder(t *testing.T) {
	timed := formula.Options{Time: "x"}
	m := learned(t, "y ~ lag(y)", timed, five())
	before := saved(m)
	wantError(t, m.Learn(formula.NewBatch(formula.Numbers("x", 6, 4), formula.Numbers("y", 1, 2))), "goes back from 6 to 4")
	_, err := m.Predict(map[string]any{"x": 1})
	wantError(t, err, "follow those that the model has seen")
	wantError(t, m.Merge(learned(t, "y ~ lag(y)", timed)), "no common order")
	if !slices.Equal(saved(m), before) {
		t.Error("a refusal changed the model")
	}
}

func TestLagsKeepToTheHorizon(t *testing.T) {
	for text, refused := range map[string]bool{"lag(y, 2)": true, "offset(lag(log(y)))": true, "lag(y, 3) + lag(x)": false, "lag(x + lag(y, 2))": false} {
		if _, err := formula.New("y ~ "+text, formula.Options{Horizon: "3"}); (err != nil) != refused {
			t.Errorf("%s: got %v", text, err)
		}
		if err := learned(t, "y ~ "+text, formula.Options{Horizon: "3s", Time: "x"}).Learn(five()); (err != nil) != refused {
			t.Errorf("%s by the clock: got %v", text, err)
		}
	}
}

// Each plan is of inputs that hold rows 0 to 299 between them, some more than once. A row
// marked as early lacks its response in that input.
func TestRepeatsDoNotShiftLags(t *testing.T) {
	type input struct{ from, to, early int }
	plans := map[string][]input{
		"a growing log":         {{0, 100, 0}, {0, 200, 0}, {0, 200, 0}, {0, 300, 0}},
		"labels that come late": {{0, 120, 3}, {0, 230, 1}, {0, 300, 0}},
		"an old file again":     {{0, 100, 0}, {100, 200, 0}, {0, 100, 0}, {200, 300, 0}},
		"all files again":       {{0, 100, 0}, {100, 200, 0}, {0, 100, 0}, {100, 200, 0}, {200, 300, 0}},
		"overlaps":              {{0, 120, 2}, {50, 230, 1}, {90, 110, 0}, {190, 300, 0}},
	}
	source := func(in input) table.Source {
		rng, text := rand.New(rand.NewPCG(1, 2)), "id,g,x,y\n"
		for i := range in.to {
			x, y := fmt.Sprint(rng.Float64()), fmt.Sprint(rng.NormFloat64())
			if edge := i % 100; edge < 2 || edge > 97 || i%37 == 0 || i >= in.to-in.early {
				y = ""
			}
			if i >= in.from {
				text += fmt.Sprintf("%d,%c,%s,%s\n", i, 'a'+i%2, x, y)
			}
		}
		return table.Reader("log", strings.NewReader(text))
	}
	for name, plan := range plans {
		for _, options := range []formula.Options{{ID: "id"}, {ID: "id", By: []string{"g"}, Time: "id"}, {}, {By: []string{"g"}, Time: "id"}} {
			if name == "overlaps" && options.ID == "" {
				continue
			}
			t.Run(fmt.Sprint(name, " ", options.ID, options.By), func(t *testing.T) {
				const text = "y ~ lag(y) + lag(x, 4)"
				want, updated, streamed := learned(t, text, options), learned(t, text, options), learned(t, text, options)
				check(t, table.Learn(t.Context(), want, table.Options{}, source(input{0, 300, 0})))
				for _, in := range plan {
					check(t, table.Learn(t.Context(), updated, table.Options{}, source(in)))
					must(table.Stream(t.Context(), streamed, table.Options{}, source(in), table.Output{}, table.State{}))
					updated, streamed = reloaded(updated), reloaded(streamed)
				}
				wantSameWeights(t, updated, want)
				wantSameWeights(t, streamed, want)
			})
		}
	}
}

// The oracle is the same table as one batch.
func TestLagsCrossChunks(t *testing.T) {
	const n = 60_000
	rng, ys := rand.New(rand.NewPCG(3, 4)), make([]float64, n)
	text := []byte("y\n")
	for i := range ys {
		ys[i] = rng.NormFloat64()
		text = fmt.Appendf(text, "%v\n", ys[i])
	}
	source := func() table.Source { return table.Reader("rows", strings.NewReader(string(text))) }
	whole := formula.NewBatch(formula.Numbers("y", ys...))
	m, oracle := learned(t, "y ~ lag(y, c(1, 50))", formula.Options{}), learned(t, "y ~ lag(y, 1) + lag(y, 50)", formula.Options{}, whole)
	check(t, table.Learn(t.Context(), m, table.Options{}, source()))
	wantSameFit(t, m, oracle, 1e-10)

	want, record, chunks := must(oracle.Fit().Predict(whole, formula.Observation)), formula.Record{Level: 0.95}, 0
	check(t, table.Predict(t.Context(), m, table.Options{}, source(), table.Output{Each: func(first int64, dists []blr.Dist) error {
		for i, d := range dists {
			wantNear(t, "a prediction", d.Loc, want[int(first)+i].Loc, 1e-10)
			record.Add(d, ys[int(first)+i])
		}
		chunks++
		return nil
	}}))
	for _, got := range must(table.Score(t.Context(), []*formula.Model{m, oracle}, table.Options{}, source(), table.Scoring{})) {
		wantNear(t, "the error", got.RMSE(), record.RMSE(), 1e-12)
	}
	if chunks < 2 {
		t.Error("the table was one chunk")
	}
}
