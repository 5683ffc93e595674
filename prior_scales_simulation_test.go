package blr

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

// simulate draws regressions, and returns how often a prior's 90% intervals held a new row, and
// the root mean square error of its predictions. Weights beyond the first few are zero.
func simulate(t *testing.T, prior Prior, rows, dim, active, trials int) (coverage, rmse float64) {
	const fresh = 20
	rng := seeded(3)
	weights := make([]float64, dim)
	for range trials {
		for j := range active {
			weights[j] = rng.NormFloat64()
		}
		d := randomRegression(rng, rows+fresh, weights)
		post := d.slice(0, rows).posterior(t, prior)
		for r := rows; r < rows+fresh; r++ {
			p := post.Predict(d.row(r))
			if lo, hi := p.Interval(0.9); p.Bounded() && lo <= d.ys[r] && d.ys[r] <= hi {
				coverage++
			}
			rmse += (d.ys[r] - p.Loc) * (d.ys[r] - p.Loc)
		}
	}
	return coverage / float64(fresh*trials), math.Sqrt(rmse / float64(fresh*trials))
}

var (
	autoPrior = Auto{Flat: []int{0}}
	ardPrior  = ARD{Flat: []int{0}}
)

func TestLearnedPriorsCover(t *testing.T) {
	priors := map[string]Prior{"normal": Normal{SD: []float64{1}}, "auto": autoPrior, "ard": ardPrior, "mixed": spelled("fnnnaaarrr")}
	for name, prior := range priors {
		for _, rows := range []int{15, 100} {
			coverage, _ := simulate(t, prior, rows, 10, 10, 1000)
			if t.Logf("%s, %d rows: %.3f", name, rows, coverage); coverage < 0.87 || coverage > 0.93 {
				t.Errorf("%s, %d rows: 90%% intervals cover %.3f", name, rows, coverage)
			}
		}
	}
}

func TestShrinkageReducesError(t *testing.T) {
	for _, c := range []struct {
		name                      string
		better, worse             Prior
		rows, dim, active, trials int
	}{
		{"auto with few rows", autoPrior, Flat{}, 12, 10, 10, 1000},
		{"ard with few relevant weights", ardPrior, autoPrior, 30, 60, 4, 100},
	} {
		coverage, better := simulate(t, c.better, c.rows, c.dim, c.active, c.trials)
		_, worse := simulate(t, c.worse, c.rows, c.dim, c.active, c.trials)
		t.Logf("%s: error %.3f against %.3f, coverage %.3f", c.name, better, worse, coverage)
		if !(better <= 0.75*worse) || coverage < 0.86 || coverage > 0.94 {
			t.Errorf("%s: the error is %.3f against %.3f, and 90%% intervals cover %.3f", c.name, better, worse, coverage)
		}
	}
}

func TestEvidencePicksAPolynomialDegree(t *testing.T) {
	const most = 10
	for _, c := range []struct {
		rows   int
		noise  float64
		lo, hi int
	}{{30, 0.2, 3, 5}, {100, 0.3, 3, 5}, {300, 0.05, 5, 6}, {300, 0.001, 7, 9}} {
		rng, counts := seeded(4), make([]int, most+1)
		for range 40 {
			var d dataset
			for range c.rows {
				x := rng.Float64()
				d.append(math.Sin(2*math.Pi*x)+c.noise*rng.NormFloat64(), powers(x, most)...)
			}
			all, columns, best, top := d.stats(t), []int(nil), 0, math.Inf(-1)
			for degree := range most + 1 {
				columns = append(columns, degree)
				var prior Prior = spelled("f" + strings.Repeat("p", degree))
				if degree == 0 {
					prior = autoPrior
				}
				evidence := ok(all.Select(columns).Posterior(prior))(t).LogEvidence()
				if !finite(evidence) {
					t.Fatalf("degree %d has the evidence %g", degree, evidence)
				}
				if evidence > top {
					best, top = degree, evidence
				}
			}
			counts[best]++
		}
		sensible := 0
		for _, n := range counts[c.lo : c.hi+1] {
			sensible += n
		}
		if t.Log(c, counts); sensible < 34 {
			t.Errorf("%+v: each degree won %v times", c, counts)
		}
	}
}

func BenchmarkLearnedPosterior(b *testing.B) {
	for _, size := range [][2]int{{20, 3}, {200, 32}, {3000, 1000}} {
		s := gaussianRows(seeded(1), size[0], size[1]).stats(b)
		for _, prior := range []Prior{Flat{}, Normal{SD: []float64{1}}, autoPrior, ardPrior} {
			b.Run(fmt.Sprintf("d=%d/%T", size[1], prior), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					ok(s.Posterior(prior))(b)
				}
			})
		}
	}
}

func BenchmarkLearnedModel(b *testing.B) {
	const dim = 8
	d := gaussianRows(seeded(1), 1<<12, dim)
	for _, halfLife := range []float64{math.Inf(1), 200} {
		for _, prior := range []Prior{Flat{}, Normal{SD: []float64{1}}, autoPrior, ardPrior} {
			b.Run(fmt.Sprintf("half-life=%g/%T", halfLife, prior), func(b *testing.B) {
				m := ok(New(dim, prior))(b)
				check(b, m.SetHalfLife(halfLife))
				for r := 0; b.Loop(); r = (r + 1) % len(d.ys) {
					_, _ = m.Learn(d.row(r), d.ys[r])
				}
			})
		}
	}
}
