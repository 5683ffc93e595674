package blr

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// bruteForce is a posterior as a weighted sum of Gaussian ones, each solved directly from the
// rows at one value of the noise and of the prior's sds.
type bruteForce struct {
	rows  dataset
	parts []gaussianPart
}

type gaussianPart struct {
	logWeight, noise float64
	mean, cov        []float64
}

// add adds a part whose scales have the given prior mass. An sd of +Inf is flat.
func (b *bruteForce) add(logMass, noise float64, mean, sd []float64) {
	dim := b.rows.dim
	a, rhs := make([]float64, dim*dim), make([]float64, dim)
	logWeight, squares := logMass+float64(dim)*logTwoPi/2, 0.0
	observe := func(x []float64, y, sd float64) {
		for i := range dim {
			for j := range dim {
				a[i*dim+j] += x[i] * x[j] / (sd * sd)
			}
			rhs[i] += x[i] * y / (sd * sd)
		}
		squares += y * y / (sd * sd)
		logWeight -= math.Log(sd) + logTwoPi/2
	}
	for r, y := range b.rows.ys {
		observe(b.rows.row(r), y, noise/math.Sqrt(oneUnless(b.rows.ws, r)))
	}
	for j := range dim {
		if finite(sd[j]) {
			observe(unitRow(dim, j), mean[j], sd[j])
		}
	}
	for k := range dim { // Gauss–Jordan inversion in place
		pivot := a[k*dim+k]
		logWeight -= math.Log(pivot) / 2
		a[k*dim+k] = 1
		for j := range dim {
			a[k*dim+j] /= pivot
		}
		for i := range dim {
			if factor := a[i*dim+k]; i != k {
				a[i*dim+k] = 0
				for j := range dim {
					a[i*dim+j] -= factor * a[k*dim+j]
				}
			}
		}
	}
	part := gaussianPart{noise: noise, mean: make([]float64, dim), cov: a}
	for i := range dim {
		part.mean[i] = inner(a[i*dim:], rhs)
	}
	if part.logWeight = logWeight - (squares-inner(part.mean, rhs))/2; finite(part.logWeight) {
		b.parts = append(b.parts, part)
	}
}

func inner(a, x []float64) (sum float64) {
	for i, v := range x {
		sum += a[i] * v
	}
	return sum
}

func unitRow(dim, j int) []float64 {
	x := make([]float64, dim)
	x[j] = 1
	return x
}

func (b *bruteForce) logEvidence() float64 {
	top, sum := math.Inf(-1), 0.0
	for _, p := range b.parts {
		top = max(top, p.logWeight)
	}
	for _, p := range b.parts {
		sum += math.Exp(p.logWeight - top)
	}
	return top + math.Log(sum)
}

// judge returns how many scales d's centre is from the true mean of x·weights plus noise times σ,
// and the true probability of d's interval at the given level.
func (b *bruteForce) judge(d Dist, x []float64, noise, level float64) (offset, mass float64) {
	lo, hi := d.Interval(level)
	total := b.logEvidence()
	for _, p := range b.parts {
		if p.logWeight < total-25 {
			continue
		}
		mean, variance := inner(p.mean, x), noise*p.noise*p.noise
		for i, v := range x {
			variance += v * inner(p.cov[i*len(x):], x)
		}
		share, width := math.Exp(p.logWeight-total), math.Sqrt(2*variance)
		offset += share * (mean - d.Loc) / d.Scale
		mass += share * (math.Erf((hi-mean)/width) - math.Erf((lo-mean)/width)) / 2
	}
	return offset, mass
}

// integrateByForce sums over a grid in log σ and log τ, or over draws from the prior of the τ if
// any weight is ARD. Only column 0, an intercept, may be flat.
func integrateByForce(rows dataset, prior PerWeight) *bruteForce {
	units := blockUnits(rows, prior.Weights)
	has := func(kind WeightKind) bool {
		return slices.ContainsFunc(prior.Weights, func(w WeightPrior) bool { return w.Kind == kind })
	}
	b := &bruteForce{rows: rows}
	mean, sd := make([]float64, rows.dim), make([]float64, rows.dim)
	overNoise := func(logMass, step float64, tau func(j int) float64) {
		at := func(logMass, noise float64) {
			for j, w := range prior.Weights {
				switch mean[j], sd[j] = w.Mean, w.SD; w.Kind {
				case FlatWeight:
					sd[j] = math.Inf(1)
				case AutoWeight, ARDWeight:
					sd[j] = noise * tau(j) / units[j]
				}
			}
			b.add(logMass, noise, mean, sd)
		}
		if prior.NoiseSD > 0 {
			at(logMass, prior.NoiseSD)
			return
		}
		for u := -6.0; u < 3.5; u += step {
			at(logMass+math.Log(2*step), math.Exp(u))
		}
	}
	switch {
	case has(ARDWeight):
		const draws = 3000
		rng := seeded(7)
		cauchy := func() float64 { return math.Tan(math.Pi / 2 * rng.Float64()) }
		for range draws {
			auto, common, taus := cauchy(), cauchy(), map[int]float64{}
			overNoise(-math.Log(draws), 0.3, func(j int) float64 {
				if prior.Weights[j].Kind == AutoWeight {
					return auto
				}
				if key := blockKey(prior.Weights, j); taus[key] == 0 {
					taus[key] = common * cauchy()
				}
				return taus[blockKey(prior.Weights, j)]
			})
		}
	case has(AutoWeight):
		for v := -12.0; v < 9; v += 0.2 {
			overNoise(math.Log(0.2/math.Pi/math.Cosh(v)), 0.1, func(int) float64 { return math.Exp(v) })
		}
	default:
		overNoise(0, 0.02, nil)
	}
	return b
}

func blockKey(weights []WeightPrior, j int) int {
	if weights[j].Block > 0 {
		return weights[j].Block
	}
	return -j
}

// blockUnits returns, for each column, the root of the summed variances of its block.
func blockUnits(rows dataset, weights []WeightPrior) []float64 {
	variances := map[int]float64{}
	for j := range rows.dim {
		var total, sum, squares float64
		for r := range rows.ys {
			w, v := oneUnless(rows.ws, r), rows.row(r)[j]
			total, sum, squares = total+w, sum+w*v, squares+w*v*v
		}
		variances[blockKey(weights, j)] += (squares - sum*sum/total) / float64(len(rows.ys))
	}
	units := make([]float64, rows.dim)
	for j := range units {
		units[j] = math.Sqrt(variances[blockKey(weights, j)])
	}
	return units
}

// randomRegression has an intercept, standard normal columns, the given weights and noise of sd 1.
func randomRegression(rng *rand.Rand, rows int, weights []float64) (d dataset) {
	x := make([]float64, len(weights))
	for range rows {
		for j := range x {
			x[j] = rng.NormFloat64()
		}
		x[0] = 1
		d.append(inner(weights, x)+rng.NormFloat64(), x...)
	}
	return d
}

// spelled returns a prior from a letter for each weight: flat, normal, auto or ard (r).
// Capitals share a block; p and q are the powers of a polynomial, under auto and ard.
func spelled(letters string) PerWeight {
	kinds := map[rune]WeightPrior{
		'n': {Kind: NormalWeight, Mean: 0.3, SD: 1.5},
		'a': {Kind: AutoWeight}, 'A': {Kind: AutoWeight, Block: 1},
		'p': {Kind: AutoWeight, Polynomial: 1}, 'q': {Kind: ARDWeight, Polynomial: 1},
		'r': {Kind: ARDWeight}, 'R': {Kind: ARDWeight, Block: 1},
	}
	var p PerWeight
	for _, letter := range letters {
		p.Weights = append(p.Weights, kinds[letter])
	}
	return p
}

// withCategory has an intercept, a number, and an indicator for each of three levels that occur
// and for one that does not.
func withCategory(rng *rand.Rand, rows int) (d dataset) {
	for r := range rows {
		x := []float64{1, rng.NormFloat64(), 0, 0, 0, 0}
		x[2+r%3] = 1
		d.append(inner([]float64{2, 1, -1, 0, 1.5}, x[:5])+rng.NormFloat64(), x...)
	}
	return d
}

func TestLearnedScalesAgainstBruteForce(t *testing.T) {
	rng := seeded(1)
	weighted := randomRegression(rng, 20, []float64{1, 1, -0.5, 0.2})
	weighted.ws = uniforms(rng, 20, 0.2, 3)
	data := map[string]dataset{
		"strong":   randomRegression(rng, 15, []float64{1, 2, -1, 0.5}),
		"weak":     randomRegression(rng, 15, []float64{1, 0.3, 0, -0.2}),
		"sparse":   randomRegression(rng, 25, []float64{1, 2, 0, 0}),
		"weighted": weighted,
		"crowded":  randomRegression(rng, 13, []float64{1, 1, -1, 0.5, 0.2, -0.7, 1.2, 0.1, 0.9}),
		"wide":     randomRegression(rng, 7, []float64{1, 1, -1, 0.5, 0.2, -0.7, 1.2, 0.1, 0.9}),
		"category": withCategory(rng, 18),
	}
	// The largest errors allowed: of a mean in standard errors, of the probability of a 90% interval
	// for a weight and for a new row, and of the log evidence.
	type limits struct{ mean, weight, row, evidence float64 }
	exact, approximate, rough := limits{5e-3, 0.07, 0.02, 5e-3}, limits{0.35, 0.1, 0.03, 0.35}, limits{0.8, 0.2, 0.09, 0.6}
	for _, c := range []struct {
		data, prior string
		noiseSD     float64
		limits
	}{
		{"strong", "faaa", 0, exact}, {"weak", "faaa", 0, exact}, {"weighted", "faaa", 0, exact},
		{"strong", "faaa", 0.8, exact}, {"weak", "faaa", 0.8, exact},
		{"crowded", "faaaaaaaa", 0, exact}, {"wide", "faaaaaaaa", 0, exact}, {"wide", "faaaaaaaa", 1, exact}, {"category", "faAAAA", 0, exact},
		{"strong", "nnnn", 0, exact}, {"weighted", "fnnn", 0, exact},
		{"crowded", "nnnnnnnnn", 0, exact}, {"category", "fnnnnn", 0, exact},
		{"strong", "frrr", 0, approximate}, {"weak", "frrr", 0, approximate}, {"sparse", "frrr", 0, approximate},
		{"sparse", "frrr", 1, approximate}, {"category", "frRRRR", 0, approximate},
		{"crowded", "frrrrrrrr", 1, rough}, {"wide", "frrrrrrrr", 1, rough}, {"crowded", "frrrrrrrr", 0, rough},
		{"strong", "fnaa", 0, approximate}, {"weak", "fnaa", 1, approximate}, {"weighted", "fnar", 0, approximate},
		{"category", "fnAAAA", 0, approximate}, {"crowded", "fnnnnaaaa", 0, approximate},
	} {
		t.Run(fmt.Sprint(c.data, "/", c.prior, "/", c.noiseSD), func(t *testing.T) {
			rows, prior := data[c.data], spelled(c.prior)
			prior.NoiseSD = c.noiseSD
			got, want := rows.posterior(t, prior), integrateByForce(rows, prior)
			var worst limits
			for j := range rows.dim {
				offset, mass := want.judge(got.Coef(j), unitRow(rows.dim, j), 0, 0.9)
				worst.mean, worst.weight = max(worst.mean, math.Abs(offset)), max(worst.weight, math.Abs(mass-0.9))
			}
			fresh := randomRegression(seeded(2), 5, make([]float64, rows.dim))
			for r := range fresh.ys {
				x := fresh.row(r)
				if c.data == "category" {
					x = rows.row(r)
				}
				_, mass := want.judge(got.Predict(x), x, 1, 0.9)
				worst.row = max(worst.row, math.Abs(mass-0.9))
			}
			worst.evidence = math.Abs(got.LogEvidence() - want.logEvidence())
			if !(worst.mean <= c.mean && worst.weight <= c.weight && worst.row <= c.row && worst.evidence <= c.evidence) {
				t.Errorf("the errors are %+v; the limits are %+v", worst, c.limits)
			}
		})
	}
}

// fewRowsByForce integrates over σ for weights that are N(0, 1). With no more rows than weights,
// the prior on σ is flat up to the size of the signal.
func fewRowsByForce(rows dataset) *bruteForce {
	b, signal := &bruteForce{rows: rows}, inner(rows.xs, rows.xs)/float64(len(rows.ys))
	for u := -7.0; u < 16; u += 0.05 {
		logMass := -indicator(len(rows.ys) <= rows.dim) * math.Log1p(signal*math.Exp(-2*u)) / 2
		b.add(logMass, math.Exp(u), make([]float64, rows.dim), ones[:rows.dim])
	}
	return b
}

func TestNormalPriorWithFewRows(t *testing.T) {
	var tips dataset
	for _, row := range [][2]float64{{16.99, 1.01}, {10.34, 1.66}, {21.01, 3.5}, {23.68, 3.31}, {24.59, 3.61}, {25.29, 4.71}} {
		tips.append(row[1], 1, row[0])
	}
	prior := Normal{SD: []float64{1}}
	for name, all := range map[string]dataset{
		"tips": tips, "two": randomRegression(seeded(1), 6, []float64{1, -1}), "four": randomRegression(seeded(2), 8, []float64{1, -1, 0.5, 0}),
	} {
		for n := 1; n <= len(all.ys); n++ {
			rows := all.slice(0, n)
			got, m, want := rows.posterior(t, prior), rows.model(t, prior), fewRowsByForce(rows)
			for _, level := range []float64{0.5, 0.8, 0.95, 0.99} {
				least := 1.0
				for j := range rows.dim {
					x, far := unitRow(rows.dim, j), make([]float64, rows.dim)
					far[j] = 1000
					sameDist(t, "contrast", got.Linear(x), got.Coef(j), 1e-12)
					sameDist(t, "online", m.Predict(far), got.Predict(far), 1e-5)
					_, weight := want.judge(got.Coef(j), x, 0, level)
					_, farRow := want.judge(got.Predict(far), far, 1, level)
					_, oldRow := want.judge(got.Predict(rows.row(0)), rows.row(0), 1, level)
					least = min(least, weight, farRow, oldRow)
				}
				if least < level-min(0.1, 2*(1-level)) {
					t.Errorf("%s, %d rows: an interval at level %g holds %.3f", name, n, level, least)
				}
			}
		}
	}
}
