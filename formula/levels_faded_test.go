package formula_test

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
)

// turnover returns rows with a new level of G every so many, and the noise 0.3.
func turnover(rows, each int) []purchase {
	list := sorted(rows, rows, func(i int) int { return i / each })
	for i := range list {
		list[i].T, list[i].H = float64(i), fmt.Sprint("h", i%7)
	}
	return list
}

// withinNoise returns the noise of y ~ x + g under a half-life, and its degrees of freedom. Each level but the
// reference uses up its own typical discount, and the two other weights that of all rows.
func withinNoise(rows []purchase, halfLife float64, reference string) (sd, df float64) {
	type sums struct{ λ, λλ, x, y float64 }
	var all sums
	var xx, xy, yy float64
	levels := map[string]sums{}
	for i, s := range rows {
		λ, l := math.Exp2(float64(i+1-len(rows))/halfLife), levels[s.G]
		levels[s.G], all = sums{l.λ + λ, l.λλ + λ*λ, l.x + λ*s.X, l.y + λ*s.Y}, sums{λ: all.λ + λ, λλ: all.λλ + λ*λ}
		xx, xy, yy = xx+λ*s.X*s.X, xy+λ*s.X*s.Y, yy+λ*s.Y*s.Y
	}
	df = all.λ - 2*all.λλ/all.λ
	for name, l := range levels {
		if xx, xy, yy = xx-l.x*l.x/l.λ, xy-l.x*l.y/l.λ, yy-l.y*l.y/l.λ; name != reference {
			df -= l.λλ / l.λ
		}
	}
	return math.Sqrt((yy - xy*xy/xx) / df), df
}

func TestFadedLevelsUseUpNoRows(t *testing.T) {
	const text, halfLife = `y ~ x + relevel(g, ref = "g1")`, 40
	for _, levels := range []int{200, 300, 1100} { // dense; in blocks for a stream; and in blocks for a fit too
		rows := turnover(5*levels, 5)
		for i := len(rows) - 300; i < len(rows); i += 50 {
			rows[i].G = "g1"
		}
		past, last := rows[:len(rows)-1], rows[len(rows)-1]
		sd, df := withinNoise(past, halfLife, "g1")
		byRows, byClock := formula.Options{HalfLife: fmt.Sprint(halfLife)}, formula.Options{HalfLife: fmt.Sprint(halfLife), Time: "t"}
		resumed, merged, stepped := reloaded(taught(t, text, byRows, past[:len(past)-70])), taught(t, text, byClock, past[len(past)-90:]), must(formula.New(text, byRows))
		check(t, resumed.Learn(past[len(past)-70:]))
		check(t, merged.Merge(taught(t, text, byClock, past[:len(past)-90])))
		must(stepped.Step(past, formula.Observation))
		for name, m := range map[string]*formula.Model{"resumed": resumed, "merged": merged, "stepped": stepped} {
			s := summaryOf(t, m)
			wantNear(t, name+": noise", s.NoiseSD, sd, 1e-6)
			if wantNear(t, name+": df", s.DF, df, 1e-6); len(s.Warnings) > 0 {
				t.Errorf("%s, with %d levels: %q", name, levels, s.Warnings)
			}
		}
		wantDist(t, fmt.Sprint("a step after ", levels, " levels"), must(stepped.Step(last, formula.Mean))[0], must(resumed.Fit().Predict(last, formula.Mean))[0], 2e-2) // in blocks, a step charges a level by its first row
	}
}

func TestFadedLevelsBesideABar(t *testing.T) {
	rows := turnover(1000, 5)
	m := must(formula.New("y ~ x + g + (1 | h)", formula.Options{HalfLife: "40"}))
	last := must(m.Step(rows, formula.Observation))[len(rows)-1]
	sd, df := withinNoise(rows, 40, "")
	wantNear(t, "noise", summaryOf(t, m).NoiseSD, sd, 0.02)
	if wantNear(t, "df", summaryOf(t, m).DF, df, 1e-6); !(last.Scale < 1.5*sd) {
		t.Errorf("the last step is %+v", last)
	}
}

// Both models end with the same rows, and all that only one of them had has faded.
func TestFadedLevelsLeaveALearnedPriorAlone(t *testing.T) {
	rows, options := turnover(2000, 4), formula.Options{HalfLife: "40", Priors: []string{"auto"}}
	want := must(taught(t, "y ~ x + g", options, rows[1600:]).Predict(purchase{G: "new"}))
	wantNear(t, "a new level's error", must(taught(t, "y ~ x + g", options, rows).Predict(purchase{G: "new"})).Scale, want.Scale, 0.1)
}

func TestAFileWithoutTalliesGainsThemAsItsRowsFade(t *testing.T) {
	rows, options := turnover(2000, 5), formula.Options{HalfLife: "40"}
	var file bytes.Buffer
	check(t, taught(t, "y ~ x + g", options, rows[:900]).Save(&file))
	older := regexp.MustCompile(`"tallies":\[[^]]*],?`).ReplaceAll(file.Bytes(), []byte(`"tallies":null,`))
	if older = bytes.ReplaceAll(older, []byte(",}"), []byte("}")); len(older) == file.Len() {
		t.Fatal("the file has no tallies to lose")
	}
	m := must(formula.Load(bytes.NewReader(older)))
	check(t, m.Learn(rows[900:]))
	wantNear(t, "df", summaryOf(t, m).DF, float64(summaryOf(t, taught(t, "y ~ x + g", options, rows)).DF), 1e-3)
}

func TestAFitDropsErasedLevels(t *testing.T) {
	const halfLife, each = 20, 10
	rows := turnover(3000, each)
	want := 0
	for level := range slices.Chunk(rows, each) {
		sum := 0.0
		for _, s := range level {
			sum += math.Exp2((s.T + 1 - float64(len(rows))) / halfLife)
		}
		if sum >= 0x1p-50 {
			want++
		}
	}
	for _, text := range []string{"y ~ x + (1 | g)", "y ~ 0 + x + g"} {
		m := taught(t, text, formula.Options{HalfLife: fmt.Sprint(halfLife)}, rows)
		var file bytes.Buffer
		check(t, m.Save(&file))
		listed := len(must(m.Fit().Levels(0.95))) + strings.Count(fmt.Sprint(summaryOf(t, m).Coefficients), "g[")
		if saved := strings.Count(file.String(), `"g2`) + strings.Count(file.String(), `"g1`); listed != want || saved != want {
			t.Errorf("%s lists %d levels and saves %d, want %d", text, listed, saved, want)
		}
	}
}
