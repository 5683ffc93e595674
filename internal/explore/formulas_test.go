package explore

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
)

// A realFile lists the columns that random formulas may use. The first is the response.
type realFile struct {
	name                string
	numbers, categories []string
}

var realFiles = []realFile{
	{"penguins.csv", []string{"body_mass_g", "flipper_length_mm", "bill_depth_mm", "year"}, []string{"species", "island", "sex", "factor(year)"}},
	{"penguins_raw.csv", []string{"`Body Mass (g)`", "`Date Egg`", "`Culmen Length (mm)`"}, []string{"Species", "Island", "Region", "`Clutch Completion`"}},
	{"tips.csv", []string{"tip", "total_bill", "size"}, []string{"sex", "smoker", "day", "time", "factor(size)"}},
	{"r_airquality.csv", []string{"Ozone", "Wind", "Temp", "Solar.R", "Month"}, []string{"factor(Month)"}},
	{"diabetes.tab.txt", []string{"Y", "AGE", "BMI", "S5", "SEX"}, []string{"factor(SEX)"}},
	{"winequality-red.csv", []string{"quality", "alcohol", "pH", "density", "`citric acid`"}, nil},
	{"bike_hour.csv", []string{"cnt", "dteday", "temp", "casual", "registered"}, []string{"factor(season)", "factor(weathersit)", "factor(holiday)"}},
}

func oneOf[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func (f realFile) randomFormula(rng *rand.Rand) string {
	number := func() string {
		wrap := oneOf(rng, "%s", "%s", "%s", "log(%s)", "poly(%s, 2)", "I(%s^2)", "bs(%s, 4, 0, 300)", "fourier(%s, 1, 12)",
			"I(%s > 20)", "cut(%s, c(0, 4, 20, 200, Inf))", "pmin(%s, 20)", "ifelse(is.na(%s), 0, %[1]s)")
		return fmt.Sprintf(wrap, oneOf(rng, f.numbers[1:]...))
	}
	right := oneOf(rng, "", "", "", "0 + ") + number()
	for range rng.IntN(4) {
		operand := number()
		if f.categories != nil && rng.IntN(3) > 0 {
			operand = oneOf(rng, f.categories...)
		}
		right += oneOf(rng, " + ", " + ", " * ", ":", " / ") + operand
	}
	if rng.IntN(5) == 0 {
		right += " + offset(" + oneOf(rng, f.numbers[1:]...) + ")"
	}
	return fmt.Sprintf(oneOf(rng, "%s", "%s", "log(%s)"), f.numbers[0]) + " ~ " + right
}

// A formula may be refused. Once it has opened, every state of it must be drawn and saved.
func TestManyFormulasOverTheRealTables(t *testing.T) {
	const formulas = 12
	for i, file := range realFiles {
		t.Run(file.name, func(t *testing.T) {
			t.Parallel()
			s, rng, opened := New(), rand.New(rand.NewPCG(16, uint64(i))), 0
			id := ask[fileInfo](t, s, "api/files?name="+file.name, realTable(t, file.name)).ID
			for range formulas {
				text := file.randomFormula(rng)
				w := post(t, s, "api/open", map[string]any{"file": id, "formula": text, "reading": reading{"skip bad": "yes"}})
				var o opening
				if err := json.Unmarshal(w.Body.Bytes(), &o); err != nil || w.Code >= 500 || strings.Contains(w.Body.String(), "--") {
					t.Errorf("%s: status %d: %.300s", text, w.Code, w.Body)
				} else if w.Code == http.StatusOK {
					opened++
					visitStates(t, s, o, rng)
				}
			}
			if opened < formulas/2 {
				t.Errorf("only %d formulas of %d opened", opened, formulas)
			}
		})
	}
}

func visitStates(t *testing.T, s *Server, o opening, rng *rand.Rand) {
	for _, prior := range []string{"flat", "normal", "auto", "ard"} {
		st := o.State
		st.Prior, st.LearnNoise, st.Predictor = prior, rng.IntN(2) == 0, oneOf(rng, o.Predictors...)
		st.N = oneOf(rng, 1, 3, 1+rng.IntN(st.N), st.N)
		var drawn sceneJSON
		w := post(t, s, "api/scene?points", st)
		if strings.Contains(w.Body.String(), "2 to 100 weights") { // without reference levels it has more
			continue
		} else if err := json.Unmarshal(w.Body.Bytes(), &drawn); err != nil || w.Code != http.StatusOK {
			t.Fatalf("%s, %+v: status %d: %.300s", o.Formula, st, w.Code, w.Body)
		}
		points := drawn.Points
		if slices.ContainsFunc(points.Ys, func(y formula.Float) bool { return math.IsNaN(float64(y)) }) {
			t.Fatalf("%s: some rows are not drawn", o.Formula)
		}
		add := edit{"add", 0, st.Predictor, float64(points.Xs[1]), float64(points.Ys[2])}
		if st.Edits = []edit{add}; rng.IntN(3) == 0 {
			st.Edits, st.N = []edit{{Kind: "clear"}, add, add}, 2
		}
		for _, path := range []string{"scene?points", "evidence", "save/svg"} {
			if w := post(t, s, "api/"+path, st); w.Code != http.StatusOK {
				t.Fatalf("%s of %s: status %d: %.300s\n%+v", path, o.Formula, w.Code, w.Body, st)
			}
		}
	}
}

func TestFormulasThatCannotBeDrawnAreRefusedByName(t *testing.T) {
	s := serverOf(t, "y ~ x", "x,g,y\n1,a,2\n2,b,4\n3,a,5\n4,b,4\n,a,5\n", formula.Options{})
	for text, want := range map[string]string{
		"y ~ lag(x)": "lag() is not supported", "y ~ x + (1 | g)": "a bar such as", "log(y) ~ (x || g)": "a bar such as", "y ~ is.na(x)": "with missing values",
	} {
		if w := post(t, s, "api/open", map[string]string{"file": s.files[0].ID, "formula": text}); !strings.Contains(w.Body.String(), want) {
			t.Errorf("%s: status %d: %.300s", text, w.Code, w.Body)
		}
	}
}

func TestAColumnThatIsOnlyTestedIsHeldLikeAnyOther(t *testing.T) {
	const table = "x,z,g,y\n1,2,a,2\n2,,b,4\n3,7,b,5\n4,3,,4\n5,,b,5\n6,4,c,9\n"
	for text, want := range map[string]string{
		`y ~ x + I(g == "a")`: "g = b", "y ~ x + is.na(g)": "g = b", "y ~ x + is.na(z)": "z = 4.00", "y ~ ifelse(is.na(z), 0, z) + x": "z = 4.00",
	} {
		s := serverOf(t, text, table, formula.Options{})
		if got := sceneOf(t, s, firstState(t, s)).Held; got != want {
			t.Errorf("%s is held at %q, want %q", text, got, want)
		}
	}
}
