package blr

import (
	"fmt"
	"testing"
)

func forEachWidth(b *testing.B, run func(b *testing.B, d dataset)) {
	for _, dim := range []int{2, 3, 4, 8, 17, 32, 128, 512} {
		b.Run(fmt.Sprint(dim), func(b *testing.B) { run(b, gaussianRows(seeded(1), 4096, dim)) })
	}
}

func reportPerRow(b *testing.B, rows int) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
}

func learnAll(m *Model, d dataset) error {
	for r, y := range d.ys {
		if _, err := m.Learn(d.xs[r*d.dim:][:d.dim], y); err != nil {
			return err
		}
	}
	return nil
}

func benchmarkLearn(b *testing.B, prior Prior, halfLife float64) {
	forEachWidth(b, func(b *testing.B, d dataset) {
		m := ok(Resume(d.stats(b), prior))(b)
		if halfLife > 0 {
			check(b, m.SetHalfLife(halfLife))
		}
		for b.Loop() {
			check(b, learnAll(m, d))
		}
		reportPerRow(b, len(d.ys))
	})
}

func BenchmarkLearn(b *testing.B)           { benchmarkLearn(b, Flat{}, 0) }
func BenchmarkLearnKnownNoise(b *testing.B) { benchmarkLearn(b, Flat{NoiseSD: 1}, 0) }
func BenchmarkLearnForgetting(b *testing.B) { benchmarkLearn(b, Flat{}, 5000) }
func BenchmarkLearnForgettingWithPrior(b *testing.B) {
	benchmarkLearn(b, Normal{SD: []float64{1}, NoiseSD: 1}, 5000)
}

func BenchmarkAddRows(b *testing.B) {
	forEachWidth(b, func(b *testing.B, d dataset) {
		s := NewStats(d.dim)
		for b.Loop() {
			check(b, s.AddRows(d.xs, d.ys))
		}
		reportPerRow(b, len(d.ys))
	})
}

// categoryRows has 16 numbers, an intercept, and all but the first of a category's levels.
func categoryRows(rows, levels int) (Columns, int) {
	rng := seeded(1)
	columns := gaussianRows(rng, rows, 17).columns()
	if levels > 1 {
		where := make([]int32, rows)
		for r := range where {
			if where[r] = int32(16 + rng.IntN(levels)); where[r] == 16 {
				where[r] = -1
			}
		}
		columns.X = append(columns.X, Column{Where: where})
	}
	return columns, 16 + levels
}

func BenchmarkCategory(b *testing.B) {
	for _, levels := range []int{1, 5, 1001} {
		columns, dim := categoryRows(16384, levels)
		s := NewStats(dim)
		check(b, s.AddColumns(columns))
		b.Run(fmt.Sprint("AddColumns/", levels), func(b *testing.B) {
			for b.Loop() {
				check(b, s.AddColumns(columns))
			}
			reportPerRow(b, len(columns.Y))
		})
		b.Run(fmt.Sprint("Posterior/", levels), func(b *testing.B) {
			for b.Loop() {
				ok(s.Posterior(Flat{}))(b)
			}
		})
		b.Run(fmt.Sprint("PredictColumns/", levels), func(b *testing.B) {
			p, dst := ok(s.Posterior(Flat{}))(b), make([]Dist, len(columns.Y))
			p.PredictColumns(dst, columns)
			for b.Loop() {
				p.PredictColumns(dst, columns)
			}
			reportPerRow(b, len(dst))
		})
	}
}

func BenchmarkFewRows(b *testing.B) {
	for _, rows := range []int{1, 8} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			columns, dim := categoryRows(rows, 1)
			s := NewStats(dim)
			for b.Loop() {
				check(b, s.AddColumns(columns))
			}
		})
	}
}

func BenchmarkSmallPosterior(b *testing.B) {
	s := gaussianRows(seeded(1), 20, 3).stats(b)
	for b.Loop() {
		ok(s.Posterior(Flat{}))(b)
	}
}
