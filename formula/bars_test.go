package formula_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/refdata"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// A purchase has crossed groups G and H, and a small category K.
type purchase struct {
	Y, X, Z, W, T float64
	G, H, K       string
}

// purchases draws rows with an intercept and a slope for each level of G, and an intercept for each of H.
func purchases(seed uint64, rows, gs, hs int) []purchase {
	rng := rand.New(rand.NewPCG(seed, 13))
	effects := make([]float64, 2*gs+hs)
	for i := range effects {
		effects[i] = rng.NormFloat64()
	}
	list := make([]purchase, rows)
	for i := range list {
		g, h, k := rng.IntN(gs), rng.IntN(hs), rng.IntN(3)
		s := purchase{X: rng.NormFloat64(), Z: rng.Float64(), W: 0.5 + rng.Float64(), T: float64(i), G: fmt.Sprint("g", g), H: fmt.Sprint("h", h), K: fmt.Sprint("k", k)}
		s.Y = 3 + effects[g] + (1+0.3*effects[g]+0.6*effects[gs+g])*s.X - s.Z + 0.7*effects[2*gs+h] + 0.2*float64(k) + rng.NormFloat64()/math.Sqrt(s.W)
		list[i] = s
	}
	return list
}

func taught[T any](t *testing.T, text string, options formula.Options, rows []T) *formula.Model {
	t.Helper()
	m, err := formula.New(text, options)
	check(t, err)
	check(t, m.Learn(rows))
	return m
}

func summaryOf(t *testing.T, m *formula.Model, group ...string) *formula.Summary {
	t.Helper()
	s, err := m.Fit().Summary(0.95, group...)
	check(t, err)
	return s
}

func spreadValue(s formula.Spread) float64 {
	if s.SD != nil {
		return float64(*s.SD)
	}
	return float64(*s.Correlation)
}

func wantSameSummary(t *testing.T, got, want *formula.Summary, tolerance float64) {
	t.Helper()
	wantSameEstimates(t, got, want, tolerance)
	for j, c := range want.Coefficients {
		wantNear(t, "upper "+c.Term, got.Coefficients[j].Upper, float64(c.Upper), tolerance)
	}
}

func wantSameEstimates(t *testing.T, got, want *formula.Summary, tolerance float64) {
	t.Helper()
	if len(got.Coefficients) != len(want.Coefficients) || len(got.Spreads) != len(want.Spreads) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
	wantNear(t, "noise", got.NoiseSD, float64(want.NoiseSD), tolerance)
	for j, c := range want.Coefficients {
		wantNear(t, c.Term, got.Coefficients[j].Estimate, float64(c.Estimate), tolerance)
	}
	for i, s := range want.Spreads {
		wantNear(t, "spread of "+s.Term, spreadValue(got.Spreads[i]), spreadValue(s), tolerance)
	}
}

func TestBarsMatchLme4(t *testing.T) {
	var cases []struct {
		Kind, File, Formula string
		Estimate            []float64
		StdError            []float64 `json:"std_error"`
		NoiseSD             float64   `json:"noise_sd"`
		Spreads             []formula.Spread
		FirstFitted         []float64 `json:"first_fitted"`
	}
	check(t, json.Unmarshal(must(os.ReadFile(refdata.Path(t, "models/expected.json"))), &cases))
	for _, c := range cases {
		if c.Kind != "pooled" {
			continue
		}
		t.Run(c.File, func(t *testing.T) {
			lines := must(csv.NewReader(bytes.NewReader(must(os.ReadFile(refdata.Path(t, "models/"+c.File))))).ReadAll())
			var rows []map[string]any
			for _, line := range lines[1:] {
				row := map[string]any{}
				for j, cell := range line {
					if x, err := strconv.ParseFloat(cell, 64); err == nil {
						row[lines[0][j]] = x
					} else {
						row[lines[0][j]] = cell
					}
				}
				rows = append(rows, row)
			}
			first := slices.Clone(rows[:3])
			rand.New(rand.NewPCG(1, 2)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
			m := taught(t, c.Formula, formula.Options{}, rows[:2])
			for shard := range slices.Chunk(rows[2:], len(rows)/3) {
				check(t, m.Merge(taught(t, c.Formula, formula.Options{}, shard)))
			}
			s := summaryOf(t, m)
			wantNear(t, "noise", float64(s.NoiseSD)/c.NoiseSD, 1, 1e-5)
			for j, w := range s.Coefficients {
				wantNear(t, w.Term, (float64(w.Estimate)-c.Estimate[j])/c.StdError[j], 0, 1e-4)
				wantNear(t, "the error of "+w.Term, float64(w.StdError)/c.StdError[j], 1, 1e-4)
			}
			for i, want := range c.Spreads {
				if got := s.Spreads[i]; got.Group != want.Group || got.Term != want.Term || got.With != want.With || math.Abs(spreadValue(got)-spreadValue(want)) > 1e-4*math.Abs(spreadValue(want)) {
					t.Errorf("spread %+v is %v, want %+v of %v", got, spreadValue(got), want, spreadValue(want))
				}
			}
			for i, d := range must(m.Fit().Predict(first, formula.Mean)) {
				wantNear(t, "fitted", d.Loc, c.FirstFitted[i], 1e-5)
			}
			if len(s.Warnings) > 0 {
				t.Error(s.Warnings)
			}
		})
	}
}

// A textbook mixed model, with the covariance of all rows written out.
type textbook struct {
	rows    []purchase
	x       func(purchase) []float64
	noise   float64
	spreads []formula.Spread
}

func (b textbook) covariance(r, s purchase) (sum float64) {
	value := func(s purchase, term string) float64 {
		return map[string]float64{"(Intercept)": 1, "x": s.X, "z": s.Z}[term]
	}
	sd := map[string]float64{}
	for _, spread := range b.spreads {
		v, same := spreadValue(spread), map[string]bool{"g": r.G == s.G, "h": r.H == s.H, "h:g": r.G == s.G && r.H == s.H}[spread.Group]
		if spread.With == "" && same {
			sd[spread.Group+spread.Term], sum = v, sum+v*v*value(r, spread.Term)*value(s, spread.Term)
		} else if same {
			sum += v * sd[spread.Group+spread.Term] * sd[spread.Group+spread.With] * (value(r, spread.Term)*value(s, spread.With) + value(r, spread.With)*value(s, spread.Term))
		}
	}
	return sum
}

// solve returns the restricted deviance, the weights' mean and covariance, and what predicts a row's mean.
func (b textbook) solve() (deviance float64, beta *mat.VecDense, cov *mat.Dense, predict func(purchase) (mean, sd float64)) {
	n := len(b.rows)
	v, x, y := mat.NewSymDense(n, nil), mat.NewDense(n, len(b.x(b.rows[0])), nil), mat.NewVecDense(n, nil)
	for i, r := range b.rows {
		x.SetRow(i, b.x(r))
		y.SetVec(i, r.Y)
		for j, s := range b.rows[:i] {
			v.SetSym(i, j, b.covariance(r, s))
		}
		v.SetSym(i, i, b.covariance(r, r)+b.noise*b.noise/r.W)
	}
	var inverse, xv, information, gls mat.Dense
	var residual mat.VecDense
	beta, cov = new(mat.VecDense), new(mat.Dense)
	must(0, inverse.Inverse(v))
	xv.Mul(x.T(), &inverse)
	information.Mul(&xv, x)
	must(0, cov.Inverse(&information))
	gls.Mul(cov, &xv)
	beta.MulVec(&gls, y)
	residual.MulVec(x, beta)
	residual.SubVec(y, &residual)
	logV, _ := mat.LogDet(v)
	logInformation, _ := mat.LogDet(&information)
	return logV + logInformation + mat.Inner(&residual, &inverse, &residual), beta, cov, func(s purchase) (float64, float64) {
		k, own, left := mat.NewVecDense(n, nil), mat.NewVecDense(beta.Len(), b.x(s)), new(mat.VecDense)
		for i, r := range b.rows {
			k.SetVec(i, b.covariance(s, r))
		}
		left.MulVec(&xv, k)
		left.SubVec(own, left)
		return mat.Dot(own, beta) + mat.Inner(k, &inverse, &residual), math.Sqrt(b.covariance(s, s) - mat.Inner(k, &inverse, k) + mat.Inner(left, cov, left))
	}
}

func TestBarsMaximiseTheRestrictedLikelihood(t *testing.T) {
	plain := func(s purchase) []float64 { return []float64{1, s.X} }
	withK := func(s purchase) []float64 {
		return []float64{1, s.X, float64(strings.Count(s.K, "1")), float64(strings.Count(s.K, "2"))}
	}
	for _, c := range []struct {
		text   string
		x      func(purchase) []float64
		gs, hs int
		noise  float64
	}{
		{"y ~ x + (1 | g)", plain, 12, 4, 0},
		{"y ~ x + k + (1 + x | g) + (1 | h)", withK, 12, 5, 0},
		{"y ~ x + k + (1 + x | g) + (1 | h)", withK, 7, 20, 0},
		{"y ~ x + (x || g) + (0 + z | h)", plain, 12, 5, 0},
		{"y ~ x + (1 | g/h)", plain, 10, 3, 0},
		{"y ~ x + (1 + x | g)", plain, 12, 4, 1.5},
	} {
		t.Run(c.text, func(t *testing.T) {
			rows := purchases(3, 100, c.gs, c.hs)
			m := taught(t, c.text, formula.Options{Weights: "w", NoiseSD: c.noise}, rows)
			s := summaryOf(t, m)
			book := textbook{rows, c.x, float64(s.NoiseSD), s.Spreads}
			least, beta, cov, predict := book.solve()
			for j, w := range s.Coefficients {
				wantNear(t, w.Term, w.Estimate, beta.AtVec(j), 1e-7)
				wantNear(t, "the error of "+w.Term, w.StdError, math.Sqrt(cov.At(j, j)), 1e-7)
			}
			asked := slices.Clone(rows[:4])
			asked[1].G, asked[2].H, asked[3].G, asked[3].H = "new", "new", "new", "new"
			for i, d := range must(m.Fit().Predict(asked, formula.Mean)) {
				mean, sd := predict(asked[i])
				if wantNear(t, "a prediction", d.Loc, mean, 1e-7); d.Scale < sd*(1-1e-7) || d.Scale > 1.3*sd {
					t.Errorf("row %d has the error %v, want a little over %v", i, d.Scale, sd)
				}
			}
			numbers := []*formula.Float{(*formula.Float)(&book.noise)}
			if c.noise > 0 {
				numbers = nil
			}
			for _, spread := range s.Spreads {
				if spread.SD != nil {
					numbers = append(numbers, spread.SD)
				} else if math.Abs(spreadValue(spread)) < 0.99 {
					numbers = append(numbers, spread.Correlation)
				}
			}
			for _, number := range numbers {
				for _, step := range []formula.Float{-1e-3, 1e-3} {
					*number += step
					if deviance, _, _, _ := book.solve(); deviance < least-1e-9 {
						t.Errorf("moving a spread to %v lowers the deviance by %v", *number, least-deviance)
					}
					*number -= step
				}
			}
		})
	}
}

// In a balanced design the interval of the mean is Student's, on the groups' means.
func TestFewGroupsWidenTheCommonWeights(t *testing.T) {
	rows, means := purchases(5, 60, 6, 1), make([]float64, 6)
	for i := range rows {
		rows[i].G, rows[i].Y = fmt.Sprint(i%6), rows[i].Y+float64(i%6)
		means[i%6] += rows[i].Y / 10
	}
	var ofMeans []purchase
	for _, mean := range means {
		ofMeans = append(ofMeans, purchase{Y: mean})
	}
	got, want := summaryOf(t, taught(t, "y ~ 1 + (1 | g)", formula.Options{}, rows)), summaryOf(t, taught(t, "y ~ 1", formula.Options{}, ofMeans))
	wantNear(t, "the upper end", got.Coefficients[0].Upper, float64(want.Coefficients[0].Upper), 1e-4)
}

func TestBarsDependOnNoUnitOrOrigin(t *testing.T) {
	rows := purchases(7, 400, 25, 6)
	moved := slices.Clone(rows)
	for i := range moved {
		moved[i].X, moved[i].Z, moved[i].Y = 2e4+moved[i].X, 1e-9*moved[i].Z, 1e9+1e3*moved[i].Y
	}
	const text = "y ~ x + z + k + (1 + x | g) + (1 | h)"
	want := must(taught(t, text, formula.Options{}, rows).Fit().Predict(rows[:20], formula.Observation))
	for i, d := range must(taught(t, text, formula.Options{}, moved).Fit().Predict(moved[:20], formula.Observation)) {
		wantNear(t, "mean", (d.Loc-1e9)/1e3, want[i].Loc, 1e-5)
		wantNear(t, "error", d.Scale/1e3, want[i].Scale, 1e-4)
	}
}

func TestAliasedColumnsBesideBars(t *testing.T) {
	rows := purchases(7, 200, 15, 4)
	got := summaryOf(t, taught(t, "y ~ x + z + I(x - 3*z) + (1 | g) + (1 | h)", formula.Options{}, rows))
	if !math.IsNaN(float64(got.Coefficients[3].Estimate)) || len(got.Warnings) != 1 {
		t.Errorf("got %+v, want the last weight aliased", got)
	}
	got.Coefficients = got.Coefficients[:3]
	wantSameSummary(t, got, summaryOf(t, taught(t, "y ~ x + z + (1 | g) + (1 | h)", formula.Options{}, rows)), 1e-6)
}

func TestLevelsOwnWeightsAreTheirLines(t *testing.T) {
	rows := purchases(9, 200, 11, 1)
	fit := taught(t, "y ~ x + (1 + x | g)", formula.Options{}, rows).Fit()
	levels, total := must(fit.Levels(0.95)), 0.0
	for pair := range slices.Chunk(levels, 2) {
		line := must(fit.Predict([]purchase{{G: pair[0].Level}, {G: pair[0].Level, X: 1}}, formula.Mean))
		wantNear(t, "intercept", pair[0].Estimate, line[0].Loc, 1e-12)
		wantNear(t, "its error", pair[0].StdError, line[0].Scale, 1e-9)
		wantNear(t, "slope", pair[1].Estimate, line[1].Loc-line[0].Loc, 1e-12)
		total += float64(pair[0].Rows)
	}
	if len(levels) != 22 || total != 200 || levels[1].Term != "x" || levels[0].Group != "g" {
		t.Errorf("got %+v", levels)
	}
}

func TestBarsThatCannotBeIdentified(t *testing.T) {
	rows := purchases(11, 80, 8, 1)
	for i := range rows {
		rows[i].K = "twin of " + rows[i].G
		rows[i].W, rows[i].Z = 1, 2000+float64(rows[i].G[1]%2)
	}
	for text, why := range map[string]string{
		"y ~ x + (1 | h)":                "h has only one level",
		"y ~ x + (1 | t)":                "cannot be told from the noise",
		"y ~ x + g + (1 | g)":            "already give each level of g",
		"y ~ x + (1 + x + I(2*x) | g)":   "a combination of its others",
		"y ~ x + (1 | g) + (1 | k)":      "k splits the rows just as",
		"y ~ x + (1 | g) + (0 + x | k)":  "",
		"y ~ x + (1 + z | g)":            "only sums",
		"y ~ x + (1 + w || g)":           "only sums",
		"y ~ x + (1 + I(z - 2000) || g)": "",
	} {
		s := summaryOf(t, taught(t, text, formula.Options{}, rows))
		if warned := strings.Join(s.Warnings, "\n"); !strings.Contains(warned, why) || math.IsNaN(spreadValue(s.Spreads[len(s.Spreads)-1])) != (why != "") {
			t.Errorf("%s: got the warnings %q and %+v, want %q", text, warned, s.Spreads, why)
		}
		if math.IsInf(float64(s.Coefficients[1].Upper), 0) && !strings.Contains(text, "I(") {
			t.Errorf("%s: the slope is unbounded", text)
		}
	}
	if upper := summaryOf(t, taught(t, "y ~ x + (1 | h)", formula.Options{}, rows)).Coefficients[0].Upper; !math.IsInf(float64(upper), 1) {
		t.Errorf("one level bounds the population's intercept by %v", upper)
	}
}

func TestBadBars(t *testing.T) {
	for text, why := range map[string]string{
		"y ~ (1 | g) + (x | g)":   "in two bars",
		"y ~ x:(1 | g)":           "added to the other terms",
		"y ~ x - (1 | g)":         "cannot be taken away",
		"y ~ log((x | g))":        "holds text",
		"y ~ (0 | g)":             "no weights",
		"y ~ (1 | g + h)":         "crossed groups get a bar each",
		"y ~ (1 | y)":             "is the response",
		"y ~ (y | g)":             "is the response",
		"y ~ (offset(x) | g)":     "offset",
		"y ~ (k | g)":             "k is a category",
		"y ~ (bs(x,40,-5,5) | g)": "the limit is 32",
	} {
		m, err := formula.New(text, formula.Options{})
		if err == nil {
			err = m.Learn(purchases(1, 9, 2, 2))
		}
		wantError(t, err, why)
	}
	_, err := formula.New("y ~ (1 | g)", formula.Options{Window: 9})
	wantError(t, err, "Options.HalfLife")
	rows := purchases(1, 30, 3, 3)
	wantError(t, taught(t, "y ~ (x | g)", formula.Options{}, rows).Merge(taught(t, "y ~ (x || g)", formula.Options{}, rows)), "formulas differ")
}

func TestBarsSaveExactly(t *testing.T) {
	for _, gs := range []int{9, 700} {
		rows := purchases(13, 5*gs, gs, 4)
		m := taught(t, "y ~ x + k + (1 + x | g) + (1 | h)", formula.Options{Weights: "w"}, rows[:3*gs])
		loaded := reloaded(m)
		wantSameSummary(t, summaryOf(t, loaded), summaryOf(t, m), 0)
		check(t, loaded.SetPrior(nil, 2))
		wantSameSummary(t, summaryOf(t, loaded), summaryOf(t, taught(t, m.Formula(), formula.Options{Weights: "w", NoiseSD: 2}, rows[:3*gs])), 1e-9)
		loaded = reloaded(m)
		check(t, loaded.Learn(rows[3*gs:]))
		got, want := summaryOf(t, loaded), summaryOf(t, taught(t, m.Formula(), m.Options(), rows))
		wantSameEstimates(t, got, want, 1e-9)
		wantSameSummary(t, got, want, 1e-7) // intervals come from finite differences, which magnify the sums' rounding
	}
}

func TestSubmodelsAndRankingsWithBars(t *testing.T) {
	rows, auto := purchases(15, 600, 30, 5), formula.Options{Priors: []string{"auto"}}
	full := taught(t, "y ~ x + z + k + (1 + x + z | g) + (1 | h)", auto, rows)
	var fits []*formula.Fit
	for _, text := range []string{"y ~ x + z + (1 + x | g) + (1 | h)", "y ~ x + z + (1 + x + z | g) + (1 | h)", "y ~ x + z + (1 | g)", "y ~ x + z", "y ~ x + z + factor(h)", "y ~ z + (1 | k) + (0 + x | g)"} {
		part := must(full.Submodel(text))
		wantSameSummary(t, summaryOf(t, part), summaryOf(t, taught(t, text, auto, rows)), 1e-6)
		fits = append(fits, part.Fit())
	}
	for place, r := range must(formula.Compare(fits[:4])) {
		if r.Model != place {
			t.Errorf("model %d is in place %d", r.Model, place)
		}
	}
	pooled := must(taught(t, "y ~ x + g", formula.Options{}, rows).Submodel("y ~ x + (1 | g)"))
	wantSameSummary(t, summaryOf(t, pooled), summaryOf(t, taught(t, "y ~ x + (1 | g)", formula.Options{}, rows)), 1e-9)
}

func TestBarsWithinGroups(t *testing.T) {
	rows := purchases(17, 300, 10, 1)
	m := taught(t, "y ~ x + (1 | g)", formula.Options{By: []string{"k"}}, rows)
	own := slices.DeleteFunc(rows, func(s purchase) bool { return s.K != "k1" })
	wantSameSummary(t, summaryOf(t, m, "k1"), summaryOf(t, taught(t, m.Formula(), formula.Options{}, own)), 1e-9)
}

func TestSpreadsFarAboveTheNoise(t *testing.T) {
	rows := purchases(39, 600, 30, 1)
	for _, noise := range []float64{1e-3, 1e-6, 1e-9} {
		var effects []float64
		for i := range rows {
			effects = append(effects, math.Sin(float64(i%30)))
			rows[i].G, rows[i].Y = fmt.Sprint(i%30), effects[i]+2*rows[i].X+noise*(rows[i].Z-0.5)
		}
		s := summaryOf(t, taught(t, "y ~ x + (1 | g)", formula.Options{}, rows))
		wantNear(t, "spread", *s.Spreads[0].SD, stat.StdDev(effects[:30], nil), 1e-3+0.05*float64(len(s.Warnings)))
	}
}
