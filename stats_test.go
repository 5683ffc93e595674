package blr

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr/internal/dd"
)

// sameSums fails unless two summaries agree to a tolerance, relative to the columns' norms.
func sameSums(t *testing.T, what string, got, want *Stats, tolerance float64) {
	t.Helper()
	for i := range want.dim + 1 {
		for j := range i + 1 {
			miss := got.cross.At(i, j).Sub(want.cross.At(i, j)).Hi
			if !(math.Abs(miss) <= tolerance*math.Sqrt(want.cross.At(i, i).Hi*want.cross.At(j, j).Hi)) {
				t.Fatalf("%s: sum (%d, %d) = %v, want %v", what, i, j, got.cross.At(i, j), want.cross.At(i, j))
			}
		}
	}
	tolerance = max(tolerance, 1e-13)
	within(t, what+": count", got.Count(), want.Count(), tolerance)
	within(t, what+": count of squares", got.countSquares.Hi, want.countSquares.Hi, tolerance)
	within(t, what+": log weights", got.logWeights.Hi, want.logWeights.Hi, tolerance)
}

func TestAnyOrderSplitAndRoute(t *testing.T) {
	routes := []func(*testing.T, dataset) *Stats{
		func(t *testing.T, d dataset) *Stats { return d.stats(t) },
		func(t *testing.T, d dataset) *Stats { return d.model(t, nil).Stats() },
		func(t *testing.T, d dataset) *Stats {
			s := NewStats(d.dim)
			check(t, s.AddWeightedRows(d.xs, d.ys, d.ws))
			return s
		},
		func(t *testing.T, d dataset) *Stats {
			s := NewStats(d.dim)
			for _, r := range seeded(1).Perm(len(d.ys)) {
				check(t, s.AddWeighted(d.row(r), d.ys[r], oneUnless(d.ws, r)))
			}
			return s
		},
	}
	onEveryPath(t, func(t *testing.T) {
		rng := seeded(1)
		for trial := range 60 {
			d := gaussianRows(rng, 1+rng.IntN(600), 1+rng.IntN(20))
			if trial%2 == 0 {
				d.ws = uniforms(rng, len(d.ys), 1, 100)
			}
			var shards []*Stats
			for from := 0; from < len(d.ys); {
				to := min(from+rng.IntN(300), len(d.ys))
				shards = append(shards, routes[rng.IntN(len(routes))](t, d.slice(from, to)))
				from = to
			}
			merged := NewStats(d.dim)
			for _, i := range rng.Perm(len(shards)) {
				check(t, merged.Merge(shards[i]))
			}
			sameSums(t, "merged shards", merged, d.stats(t), 1e-27)
		}
	})
}

// sparseBatch returns a batch with two categories, one of which carries values, and the same rows in full.
func sparseBatch(rows int, weighted bool) (Columns, dataset) {
	rng := seeded(1)
	b := Columns{Y: uniforms(rng, rows, -1, 1), X: []Column{
		{Where: make([]int32, rows)},
		{Index: 12, Values: uniforms(rng, rows, 1.7e9, 1.7e9+100)},
		{Index: 0},
		{Where: make([]int32, rows), Values: uniforms(rng, rows, -1, 1)},
		{Index: 7, Values: uniforms(rng, rows, -1, 1)},
	}}
	if weighted {
		b.Weight, b.Discount = uniforms(rng, rows, 1, 9), uniforms(rng, rows, 0.5, 1)
	}
	d := dataset{ws: b.Weight, discounts: b.Discount}
	for r, y := range b.Y {
		b.X[0].Where[r] = 1 + rng.Int32N(6)
		b.X[3].Where[r] = []int32{-1, 8, 9, 11, 13}[rng.IntN(5)]
		x := make([]float64, 14)
		for _, c := range b.X {
			if c.Where != nil {
				c.Index = int(c.Where[r])
			}
			if c.Index >= 0 {
				x[c.Index] = oneUnless(c.Values, r)
			}
		}
		d.append(y, x...)
	}
	return b, d
}

func TestSparseColumns(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		for _, rows := range []int{1, 5, 700} {
			for _, weighted := range []bool{false, true} {
				b, d := sparseBatch(rows, weighted)
				s := NewStats(d.dim)
				check(t, s.AddColumns(b))
				sameSums(t, "sparse", s, d.stats(t), 1e-27)

				for _, prior := range []Prior{Flat{NoiseSD: 1}, Normal{SD: []float64{1}, NoiseSD: 1}} {
					p, got := d.slice(0, min(rows, 9)).posterior(t, prior), make([]Dist, rows)
					p.PredictColumns(got, b)
					for r := range got {
						sameDist(t, "sparse prediction", got[r], p.PredictWeighted(d.row(r), oneUnless(d.ws, r)), 1e-10)
					}
				}
			}
		}
	})
}

func TestLowHalvesOfACategorysValues(t *testing.T) {
	value := dd.From(1).Div(dd.From(3))
	column := Column{Values: []float64{value.Hi}, Low: []float64{value.Lo}}
	dense, sparse := NewStats(1), NewStats(1)
	check(t, dense.AddColumns(Columns{X: []Column{column}, Y: []float64{3}}))
	column.Where = []int32{0}
	check(t, sparse.AddColumns(Columns{X: []Column{column}, Y: []float64{3}}))
	sameSums(t, "sparse", sparse, dense, 1e-31)
	if miss := sparse.cross.At(0, 1).Sub(dd.From(1)).Hi; math.Abs(miss) > 1e-31 {
		t.Errorf("3 × 1/3 is off by %g", miss)
	}
}

func TestSelectAndMergeAt(t *testing.T) {
	d := gaussianRows(seeded(1), 20, 4)
	var picked, spread dataset
	for r, y := range d.ys {
		x := d.row(r)
		picked.append(y, x[3], 0, x[1], x[1])
		spread.append(y, x[2], 0, x[0], x[3], x[1])
	}
	s := d.stats(t)
	sameSums(t, "Select", s.Select([]int{3, -1, 1, 1}), picked.stats(t), 0)
	wider := NewStats(5)
	check(t, wider.MergeAt(s, []int{2, 4, 0, 3}))
	sameSums(t, "MergeAt", wider, spread.stats(t), 0)

	before := wider.Sums()
	for _, err := range []error{wider.Merge(s), wider.MergeAt(s, []int{0, 1, 2, 5}), wider.MergeAt(s, []int{0, 1, 2, 2})} {
		if err == nil || !reflect.DeepEqual(wider.Sums(), before) {
			t.Errorf("a faulty merge returned %v, or changed the summary", err)
		}
	}
}

func TestBadRowChangesNothing(t *testing.T) {
	const rows, bad = 300, 200
	onEveryPath(t, func(t *testing.T) {
		for _, test := range []struct {
			x, y, w float64
			want    string
		}{
			{math.NaN(), 1, 1, "x[4] is NaN"},
			{math.Inf(-1), 1, 0, "x[4] is -Inf"},
			{2e140, 1, 1, "x[4] is 2e+140"},
			{1e100, 1, 1e100, "x[4] is 1e+100"},
			{1, math.NaN(), 1, "y is NaN"},
			{1, 1, -1e-30, "weight is -1e-30"},
			{1, 1, math.Inf(1), "weight is +Inf"},
			{1, 1, math.NaN(), "weight is NaN"},
		} {
			d := gaussianRows(seeded(1), rows, 6)
			s, m := d.stats(t), d.model(t, nil)
			sums, modelSums, prediction := s.Sums(), m.Stats().Sums(), m.Predict(d.row(0))
			d.ws = slices.Repeat([]float64{1}, rows)
			d.row(bad)[4], d.ys[bad], d.ws[bad] = test.x, test.y, test.w
			sparse := d.columns()
			sparse.X[4].Where = slices.Repeat([]int32{4}, rows)

			_, learnErr := m.LearnWeighted(d.row(bad), test.y, test.w)
			batchErrs := []error{s.AddWeightedRows(d.xs, d.ys, d.ws), s.AddColumns(d.columns()), s.AddColumns(sparse)}
			for i, err := range append(batchErrs, learnErr, s.AddWeighted(d.row(bad), test.y, test.w)) {
				var rowErr *RowError
				if err == nil || !strings.Contains(err.Error(), test.want) || i < len(batchErrs) && (!errors.As(err, &rowErr) || rowErr.Row != bad) {
					t.Errorf("route %d: error %v, want %q", i, err, test.want)
				}
			}
			if !reflect.DeepEqual(s.Sums(), sums) || !reflect.DeepEqual(m.Stats().Sums(), modelSums) || m.Predict(d.row(0)) != prediction {
				t.Errorf("%s: the refused row left a trace", test.want)
			}
		}
	})
}

func TestRowOfZeroWeightIsNotCounted(t *testing.T) {
	d := fivePoints(withIntercept)
	want, m := d.stats(t), d.model(t, nil)
	d.append(100, 1, 7)
	d.ws = []float64{1, 1, 1, 1, 1, 0}
	sameSums(t, "batch", d.stats(t), want, 0)
	if before := ok(m.LearnWeighted(d.row(5), 100, 0))(t); before.Bounded() {
		t.Errorf("a row of weight 0 was predicted as %v", before)
	}
	sameSums(t, "online", m.Stats(), want, 0)
}

func TestMisusePanics(t *testing.T) {
	s, m, y := NewStats(2), ok(New(2, nil))(t), []float64{1}
	for name, call := range map[string]func(){
		"Add":     func() { _ = s.Add(y, 1) },
		"AddRows": func() { _ = s.AddRows(y, y) },
		"Index":   func() { _ = s.AddColumns(Columns{X: []Column{{Index: 2}}, Y: y}) },
		"Twice":   func() { _ = s.AddColumns(Columns{X: []Column{{Index: 1}, {Index: 1}}, Y: y}) },
		"Where":   func() { _ = s.AddColumns(Columns{X: []Column{{Where: []int32{2}}}, Y: y}) },
		"Select":  func() { s.Select([]int{2}) },
		"Learn":   func() { _, _ = m.Learn([]float64{1, 2, 3}, 1) },
		"Predict": func() { m.Predict(y) },
	} {
		func() {
			defer func() {
				if message, _ := recover().(string); !strings.HasPrefix(message, "blr: ") {
					t.Errorf("%s: panic %q", name, message)
				}
			}()
			call()
		}()
	}
}

func TestFromSumsRefusesTheImpossible(t *testing.T) {
	s := fivePoints(withIntercept).stats(t)
	sameSums(t, "round trip", ok(FromSums(s.Sums()))(t), s, 0)
	for name, spoil := range map[string]func(*Sums){
		"dimension":         func(v *Sums) { v.Dim = math.MaxInt },
		"missing low":       func(v *Sums) { v.Low = nil },
		"NaN":               func(v *Sums) { v.High[1] = math.NaN() },
		"large low":         func(v *Sums) { v.Low[1] = 1 },
		"negative squares":  func(v *Sums) { v.High[0] = -5 },
		"correlation above": func(v *Sums) { v.High[1] = 100 },
		"negative count":    func(v *Sums) { v.Count[0] = -5 },
	} {
		sums := s.Sums()
		spoil(&sums)
		if _, err := FromSums(sums); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}
