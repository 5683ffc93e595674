package explore

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/scene"
)

var knownNoise = formula.Options{Priors: []string{"normal(0,2)"}, NoiseSD: 0.5}

// randomTable returns a table of u, v and y, and its rows as 1, u, v, y.
func randomTable(count int) (string, [][]float64) {
	rng, table := rand.New(rand.NewPCG(1, 2)), []byte("u,v,y\n")
	var rows [][]float64
	for range count {
		u := rng.NormFloat64()
		v := u + rng.NormFloat64()
		y := 1 + u - 2*v + rng.NormFloat64()/2
		table, rows = fmt.Appendf(table, "%v,%v,%v\n", u, v, y), append(rows, []float64{1, u, v, y})
	}
	return string(table), rows
}

func TestPriorTimesLikelihoodIsPosteriorWithOtherWeightsIntegratedOut(t *testing.T) {
	table, rows := randomTable(6)
	s := serverOf(t, "y ~ u + v", table, knownNoise)
	st := firstState(t, s)
	st.Pair = []string{"v", "(Intercept)"}
	for st.N = 1; st.N <= len(rows); st.N++ {
		f := sceneOf(t, s, st)
		before, now := newTextbook(3, 2, 0.5, rows[:st.N-1]...), newTextbook(3, 2, 0.5, rows[:st.N]...)
		near(t, "the log evidence", f.LogEvidence, now.logEvidence, 1e-9)
		near(t, "the row's log density", f.RowScore, now.logEvidence-before.logEvidence, 1e-9)

		l, b := f.Likelihood, f.Posterior
		sd := l.HalfWidths[slices.Index(scene.Masses, 0.95)] / 1.959963984540054
		var constants []float64
		for _, angle := range []float64{0, 1, 2, 3, 4, 5} {
			var w [2]float64
			for k := range w {
				w[k] = b.Centre[k] + b.Radii[0]*(math.Cos(angle)*b.Axes[0][k]+math.Sin(angle)*b.Axes[1][k])
			}
			near(t, "a contour's distance", now.distance(2, 0, w), -2*math.Log(1-scene.Masses[0]), 1e-9)
			miss := (l.Normal[0]*w[0] + l.Normal[1]*w[1] - l.Offset) / sd
			constants = append(constants, before.distance(2, 0, w)+miss*miss-now.distance(2, 0, w))
		}
		near(t, "the spread of prior × likelihood ÷ posterior", slices.Max(constants)-slices.Min(constants), 0, 1e-7)
	}
}

func TestEditsEqualTheEditedRows(t *testing.T) {
	table, rows := randomTable((2*partBranch + 1) * partRows)
	for i, row := range rows {
		rows[i] = []float64{1, row[1], row[3]}
	}
	s, rng := serverOf(t, "y ~ u", table, knownNoise), rand.New(rand.NewPCG(3, 4))
	st := firstState(t, s)
	for i := range 12 {
		e := edit{Kind: []string{"add", "move", "remove"}[i%3], Row: rng.IntN(len(rows)), Column: "u", X: rng.Float64(), Y: 9 * rng.Float64()}
		switch e.Kind {
		case "add":
			rows = slices.Insert(rows, e.Row, []float64{1, e.X, e.Y})
		case "move":
			rows[e.Row] = []float64{1, e.X, e.Y}
		default:
			rows = slices.Delete(rows, e.Row, e.Row+1)
		}
		st.Edits, st.N = append(st.Edits, e), len(rows)-rng.IntN(partRows)
		f := sceneOf(t, s, st)
		near(t, "the log evidence", f.LogEvidence, newTextbook(2, 2, 0.5, rows[:st.N]...).logEvidence, 1e-6)
		near(t, "a point's height", f.Points.Ys[e.Row], rows[e.Row][2], 0)
	}
}

func TestAPointLandsWhereItIsPut(t *testing.T) {
	const table = "x,z,g,y,note\n1,5,a,2,-\n2,3,b,4,-\n3,8,a,5,-\n4,1,b,4,-\n5,2,a,5,-\n6,9,b,9,-\n7,4,a,8,-\n"
	for _, text := range []string{"y ~ x", "log(y) ~ x + z + g", "sqrt(`y`) ~ . - note", "I(y/z) ~ log(x) + z", "Y ~ X * G + offset(z)"} {
		t.Run(text, func(t *testing.T) {
			s := serverOf(t, text, table, formula.Options{})
			st := firstState(t, s)
			want := sceneOf(t, s, st).Points
			st.Edits = []edit{{"move", 1, st.Predictor, 2.5, 3}, {"add", 7, st.Predictor, 6.5, 1}}
			want.Xs[1], want.Ys[1] = 2.5, 3
			want.Xs, want.Ys = append(want.Xs, 6.5), append(want.Ys, 1)
			got := sceneOf(t, s, st).Points
			for i := range want.Xs {
				near(t, "x", got.Xs[i], float64(want.Xs[i]), 0)
				near(t, "y", got.Ys[i], float64(want.Ys[i]), 1e-12)
			}
		})
	}
}

func TestAdjustedPointsLieOnTheLineOfAnExactFit(t *testing.T) {
	s := serverOf(t, "log2(y) ~ x + z", "x,z,y\n1,0,2\n2,3,32\n3,1,16\n4,4,256\n", formula.Options{})
	f := sceneOf(t, s, firstState(t, s))
	for i, x := range f.Points.Xs {
		near(t, "a point at the mean z", f.Points.Ys[i], float64(x)+2, 1e-12)
	}
	near(t, "the line", f.Probe.Ys[0], f.Xs[0]+2, 1e-12)
}

func TestDefaultsAreLeastSquaresInAnyUnits(t *testing.T) {
	for _, c := range []struct{ shift, scale float64 }{{0, 1}, {1.7e9, 1}, {0, 1e6}, {0, 1e-9}} {
		table := "x,y\n"
		for i, y := range []float64{2, 4, 5, 4, 5} {
			table += fmt.Sprintf("%v,%v\n", float64(i+1)+c.shift, y*c.scale)
		}
		s := serverOf(t, "y ~ x", table, formula.Options{})
		st := firstState(t, s)
		f, middle, tolerance := sceneOf(t, s, st), len(sceneOf(t, s, st).Xs)/2, 1e-6*c.scale
		near(t, "the slope's lower end", f.Coefficients[1].Lower, -0.3001317*c.scale, tolerance)
		near(t, "the mean's upper end at x = 3", f.Mean.Upper[middle], 5.272979*c.scale, tolerance)
		near(t, "a new row's lower end at x = 3", f.Observation.Lower[middle], 0.8818522*c.scale, tolerance)
		if limits := f.WeightLimits[1]; limits[0] > -0.3*c.scale || limits[0] < -3*c.scale {
			t.Errorf("%+v: the slope's axis is %v", c, limits)
		}
		for st.N = range 3 {
			if f := sceneOf(t, s, st); len(f.Posterior.Radii)+len(f.Draws) > 0 || f.Posterior.Note == "" || !math.IsNaN(float64(f.Mean.Upper[0])) {
				t.Errorf("%+v: %d rows have a posterior: %+v", c, st.N, f.Posterior)
			}
		}
	}
}

func TestEvidenceFollowsTheRowsAndTheSliders(t *testing.T) {
	table, rows := randomTable(8)
	s := serverOf(t, "y ~ u + v", table, knownNoise)
	o := ask[opening](t, s, "api/open", map[string]string{"file": s.files[0].ID, "formula": "y ~ u + v"})
	e := ask[evidence](t, s, "api/evidence", o.State)
	for n := range len(rows) + 1 {
		near(t, "the log evidence", e.ByCount[n], newTextbook(3, 2, 0.5, rows[:n]...).logEvidence, 1e-9)
	}
	at := func(ends [2]float64, i int) float64 { return ends[0] * math.Pow(ends[1]/ends[0], float64(i)/mostSteps) }
	for name, c := range map[string]struct {
		hill []float64
		want func(i int) textbook
	}{
		"prior": {e.ByPriorSD, func(i int) textbook { return newTextbook(3, at(o.Sliders.PriorSD, i), 0.5, rows...) }},
		"noise": {e.ByNoiseSD, func(i int) textbook { return newTextbook(3, 2, at(o.Sliders.NoiseSD, i), rows...) }},
	} {
		top := c.want(slices.Index(c.hill, 1)).logEvidence
		for i, height := range c.hill {
			near(t, "the hill of the "+name, height, math.Exp(c.want(i).logEvidence-top), 1e-6)
		}
	}
}

// Whatever is undetermined, degenerate or out of a function's reach, every
// answer must come, and be fit to draw.
func TestEveryStateHasAScene(t *testing.T) {
	for _, c := range [][2]string{
		{"y ~ x", "x,y\n1,1\n"},
		{"y ~ x", "x,y\n1,0\n1,0\n1,0\n"},
		{"y ~ x", "x,y\n1,2\n2,4\n3,6\n4,8\n"},
		{"y ~ log(x)", "x,y\n0.01,2\n2,4\n3,5\n9,4\n"},
		{"y ~ x + copy", "x,copy,y\n1,1,2\n2,2,4\n3,3,5\n4,4,4\n"},
		{"y ~ 0 + day + g", "day,g,y\n2024-01-01,b,2\n2024-01-05,b,4\n2024-02-01,b,5\n2024-03-01,a,4\n2024-03-02,c,1\n"},
	} {
		s := serverOf(t, c[0], c[1], formula.Options{})
		st := firstState(t, s)
		rows := st.N
		for _, st.Prior = range []string{"flat", "normal", "auto", "ard"} {
			for _, st.LearnNoise = range []bool{true, false} {
				for n := -1; n <= rows; n++ {
					if st.N, st.Edits = n, nil; n < 0 {
						st.N, st.Edits = 0, []edit{{Kind: "clear"}}
					}
					ask[evidence](t, s, "api/evidence", st)
					f := sceneOf(t, s, st)
					for _, axis := range slices.Concat(f.WeightLimits[:], f.DataLimits[:]) {
						if !(axis[0] < axis[1]) {
							t.Errorf("%q, %+v: an axis is %v", c, st, axis)
						}
					}
					if w := post(t, s, "api/save/svg", st); st.N > 0 && !strings.Contains(w.Body.String(), "<svg") {
						t.Errorf("%q, %+v: saving gave %s", c, st, w.Body)
					}
				}
			}
		}
	}
}

func TestRequestsShareASourceSafely(t *testing.T) {
	table, _ := randomTable(3 * partRows)
	s := serverOf(t, "y ~ u + v", table, knownNoise)
	st := firstState(t, s)
	st.Edits = []edit{{"move", partRows + 9, "v", 1, 1}}
	var answers [4]string
	var group sync.WaitGroup
	for i := range answers {
		group.Go(func() { answers[i] = post(t, s, "api/scene?points", st).Body.String() })
	}
	if group.Wait(); len(slices.Compact(answers[:])) != 1 || !strings.Contains(answers[0], "posterior") {
		t.Errorf("the answers are %.200q", answers)
	}
}

func TestFrameRows(t *testing.T) {
	for _, count := range []int{1, 2, mostFrames, mostFrames + 1, 342, maxRows} {
		rows := frameRows(count)
		if len(slices.Compact(rows)) != min(count, mostFrames) || !slices.IsSorted(rows) || rows[len(rows)-1] != int64(count) {
			t.Errorf("%d rows: %v", count, rows)
		}
	}
}

// BenchmarkScene is the server's share of a drag.
func BenchmarkScene(b *testing.B) {
	for _, c := range []struct {
		text string
		rows int
	}{{"y ~ u", 30}, {"y ~ u", maxRows}, {"y ~ bs(u, 20, -5, 5) + v", 1000}, {"y ~ bs(u, 98, -5, 5) + v", maxRows}} {
		b.Run(fmt.Sprint(c.text, "/", c.rows), func(b *testing.B) {
			table, _ := randomTable(c.rows)
			s := serverOf(b, c.text, table, knownNoise)
			st := firstState(b, s)
			st.Edits = []edit{{"move", c.rows / 2, "u", 1, 1}}
			for b.Loop() {
				ask[json.RawMessage](b, s, "api/scene", st)
			}
		})
	}
}

func TestAWeightMeansTheSameBeforeItsReferenceLevelArrives(t *testing.T) {
	s := serverOf(t, "y ~ x + g", "x,g,y\n1,b,2\n2,c,5\n3,b,5\n4,c,8\n5,b,7\n1,a,9\n", formula.Options{})
	st := firstState(t, s)
	st.N = 5
	var got []string
	for _, c := range sceneOf(t, s, st).Coefficients {
		got = append(got, fmt.Sprint(c.Term, " ", !math.IsNaN(float64(c.Estimate))))
	}
	if want := []string{"(Intercept) false", "x true", "g[b] false", "g[c] false"}; !slices.Equal(got, want) {
		t.Errorf("the weights, and whether each is determined, are %q", got)
	}
}
