package blr

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

// Rows come in any place, and the window swells, shrinks and empties.
func TestRollingIsTheFitToTheCallersRows(t *testing.T) {
	for name, stream := range windowStreams {
		for trial, lateness := range []int{0, 3, 1000} {
			rng, prior := seeded(uint64(trial)), []Prior{Flat{}, Flat{}, Normal{SD: []float64{2}, NoiseSD: 1}}[trial]
			d := gaussianRows(rng, 500, 5)
			var held []Row
			r := ok(NewRolling(d.dim, prior, 0, func(i int) Row { return held[i] }))(t)
			for n, y := range d.ys {
				row := Row{X: d.row(n), Y: stream(rng, n, d.row(n), y), Weight: 0.5 + rng.Float64()}
				var direct dataset
				for _, h := range held {
					direct.append(h.Y, h.X...)
					direct.ws = append(direct.ws, h.Weight)
				}
				direct.dim = d.dim
				if n%40 == 39 { // the stacks of sums are read only by a rebuild
					r.stale = true
				}
				at := max(0, len(held)-rng.IntN(lateness+1))
				got := ok(r.Insert(at, row))(t)
				if !slices.ContainsFunc(slices.Concat(direct.xs, direct.ys), outlying) {
					sameDist(t, fmt.Sprint(name, ", late by ", lateness, ", row ", n), got, direct.posterior(t, prior).PredictWeighted(row.X, row.Weight), 1e-7)
				}
				held = slices.Insert(held, at, row)
				for size := []int{200, 200, 200, 160, 0, 20}[n/90]; len(held) > size; held = held[1:] {
					r.DropFirst()
				}
			}
		}
	}
}

func TestLateRowsAreNotSummedOften(t *testing.T) {
	const size, rows = 2000, 10_000
	rng, reads := seeded(1), 0
	d := gaussianRows(rng, rows, 3)
	var held []Row
	// A learned prior brings a rebuild every size/32 rows.
	r := ok(NewRolling(d.dim, autoPrior, 0, func(i int) Row { reads++; return held[i] }))(t)
	for n, y := range d.ys {
		at, row := max(0, len(held)-rng.IntN(100)), Row{X: d.row(n), Y: y}
		ok(r.Insert(at, row))(t)
		if held = slices.Insert(held, at, row); len(held) > size {
			r.DropFirst()
			held = held[1:]
		}
	}
	if reads > 6*rows {
		t.Errorf("%d rows were read %d times", rows, reads)
	}
}

func TestRollingRefitsAsItsRowsLeave(t *testing.T) {
	d, first := gaussianRows(seeded(1), 2000, 3), 0
	r := ok(NewRolling(d.dim, autoPrior, len(d.ys), func(i int) Row { return Row{X: d.row(first + i), Y: d.ys[first+i]} }))(t)
	for ; first < 1990; first++ {
		if got := r.PredictWeighted(d.row(0), 1); first%100 == 89 {
			sameDist(t, fmt.Sprint("from row ", first), got, d.slice(first, len(d.ys)).posterior(t, autoPrior).Predict(d.row(0)), 0.2)
		}
		r.DropFirst()
	}
}

func TestRollingRefusesABadRow(t *testing.T) {
	if _, err := NewRolling(1, nil, 1, func(int) Row { return Row{X: []float64{math.NaN()}} }); err == nil {
		t.Error("a NaN was accepted")
	}
}

// The mean of the readings of the last ten seconds.
func ExampleRolling() {
	type reading struct{ time, value float64 }
	var held []reading
	row := func(r reading) Row { return Row{X: []float64{1}, Y: r.value} }
	model, _ := NewRolling(1, Flat{}, 0, func(i int) Row { return row(held[i]) })
	for _, r := range []reading{{0, 100}, {4, 1}, {9, 2}, {12, 6}} {
		_, _ = model.Insert(len(held), row(r))
		for held = append(held, r); r.time-held[0].time >= 10; held = held[1:] {
			model.DropFirst()
		}
	}
	fmt.Printf("%.1f\n", model.PredictWeighted([]float64{1}, 1).Loc)
	// Output: 3.0
}
