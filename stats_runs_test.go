package blr

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"testing"
)

func TestAddRunsEqualsAddingEachRun(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		ends := []int{1, 1, 3, 4, 20, 21, 22, 23, 24, 25, 200}
		for _, dim := range []int{1, 3, 12, 60} {
			rng := seeded(uint64(dim))
			d := gaussianRows(rng, 200, dim)
			for _, weights := range [][]float64{nil, uniforms(rng, 200, 0.1, 5)} {
				got, want := []*Stats{NewStats(dim), NewStats(dim)}, []*Stats{NewStats(dim), NewStats(dim)}
				var runs []Run
				for i, from := 0, 0; i < len(ends); i, from = i+1, ends[i] {
					runs = append(runs, Run{got[i%2], from, ends[i]})
					rows := d.slice(from, ends[i])
					check(t, want[i%2].AddWeightedRows(rows.xs, rows.ys, part(weights, from, ends[i])))
				}
				b := d.columns()
				b.Weight = weights
				check(t, AddRuns(b, runs))
				for i, s := range got {
					within(t, "count", s.Count(), want[i].Count(), 0)
					within(t, "log weights", s.logWeights.Hi, want[i].logWeights.Hi, 1e-14)
					for at := range s.cross.Packed.Hi {
						if gap := s.cross.Packed.At(at).Sub(want[i].cross.Packed.At(at)).Hi; !(math.Abs(gap) < 1e-23) {
							t.Fatalf("with %d columns, sum %d is off by %g", dim, at, gap)
						}
					}
				}
			}
		}
	})
}

func TestAddRunsTakesAllRowsOrNone(t *testing.T) {
	for name, spoil := range map[string]func(*Columns){
		"NaN":             func(b *Columns) { b.X[1].Values[7] = math.NaN() },
		"huge response":   func(b *Columns) { b.Y[7] = 1e150 },
		"negative weight": func(b *Columns) { b.Weight[7] = -1 },
		"NaN weight":      func(b *Columns) { b.Weight[7] = math.NaN() },
		"huge weight":     func(b *Columns) { b.Weight[7] = 1e300 },
	} {
		b, s := gaussianRows(seeded(1), 10, 3).columns(), NewStats(3)
		b.Weight = uniforms(seeded(2), 10, 1, 2)
		spoil(&b)
		err := AddRuns(b, []Run{{s, 0, 5}, {NewStats(3), 5, 10}})
		if bad, is := errors.AsType[*RowError](err); !is || bad.Row != 7 || !reflect.DeepEqual(s.Sums(), NewStats(3).Sums()) {
			t.Errorf("%s: got %v and %v rows, want an error for row 7 and none", name, err, s.Count())
		}
	}
}

func ExampleAddRuns() {
	north, south := NewStats(1), NewStats(1)
	batch := Columns{X: []Column{{Index: 0}}, Y: []float64{1, 2, 3, 10, 20}}
	if err := AddRuns(batch, []Run{{north, 0, 3}, {south, 3, 5}}); err != nil {
		panic(err)
	}
	fmt.Println(north.Count(), south.Count())
	// Output: 3 2
}
