package formula_test

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/table"
)

// The names, the rows that are kept and the numbers are those of R's model.matrix.
func TestLanguageAgreesWithR(t *testing.T) {
	lines := strings.Split(strings.TrimSpace(string(must(os.ReadFile("testdata/r/language.csv")))), "\n")
	csv := "y," + strings.Join(lines, "\n1,") + "\n"
	unbracket := strings.NewReplacer("[", "", "]", "")
	for c := range slices.Chunk(strings.Split(strings.TrimSpace(string(must(os.ReadFile("testdata/r/language.txt")))), "\n"), 4) {
		t.Run(c[0], func(t *testing.T) {
			m := must(formula.New("y ~ "+c[0], formula.Options{}))
			blank := (*engine.Model)(m.Clone())
			check(t, table.Learn(t.Context(), m, table.Options{}, table.Reader("rows", strings.NewReader(csv))))
			solution := must((*engine.Model)(m).Solve())
			if got := strings.Join(solution.Names, "\t"); unbracket.Replace(got) != unbracket.Replace(c[1]) {
				t.Fatalf("the weights are\n%s\nand R's\n%s", got, c[1])
			}
			var kept []string
			var got []float64
			source := must(feed.Open(feed.Source{Name: "rows", Reader: strings.NewReader(csv)}, feed.Options{}, blank))
			defer source.Close()
			check(t, feed.Run(t.Context(), source, blank, encode.Scoring, feed.InOrder(func(p *feed.Piece[struct{}]) error {
				if p.Rows.Extended != nil {
					p.Cells = p.Rows.Extended
				}
				xs, _, err := solution.Design(p.Cells)
				for i, x := range xs {
					if x != nil {
						kept, got = append(kept, strconv.Itoa(int(p.Before)+i+1)), append(got, x...)
					}
				}
				return err
			})))
			if strings.Join(kept, " ") != c[2] || solution.Rows != int64(len(kept)) {
				t.Fatalf("it learns %d rows and predicts %v, and R keeps %s", solution.Rows, kept, c[2])
			}
			for i, text := range strings.Fields(c[3]) {
				if want := must(strconv.ParseFloat(text, 64)); !(math.Abs(got[i]-want) <= 1e-12*max(1, math.Abs(want))) {
					t.Errorf("in row %s, %s is %v, and in R %v", kept[i/len(solution.Names)], solution.Names[i%len(solution.Names)], got[i], want)
				}
			}
		})
	}
}

func TestPartsOfATimeAreCategoriesByThemselves(t *testing.T) {
	start := time.Date(2024, 12, 29, 22, 0, 0, 0, time.UTC) // a Sunday
	b := five(formula.Times("t", start, start.Add(time.Hour), start.Add(12*time.Hour), start.Add(24*time.Hour), start.Add(73*time.Hour)))
	for text, want := range map[string]string{
		"hour(t)":                          "hour(t)[10] hour(t)[22] hour(t)[23]",
		"I(hour(t))":                       "I(hour(t))",
		"factor(weekday(t))":               "factor(weekday(t))[1] factor(weekday(t))[3] factor(weekday(t))[7]",
		`month(t, "Asia/Tokyo")`:           `month(t, "Asia/Tokyo")[1] month(t, "Asia/Tokyo")[12]`,
		"fourier(hour(t), 1, period = 24)": "sin(2π·hour(t)/24) cos(2π·hour(t)/24)",
		"I(x > 2)":                         "I(x > 2)[FALSE] I(x > 2)[TRUE]",
		`cut(t, c("2024-12-01", "2024-12-30", "2025-02-01"))`: `cut(t, c("2024-12-01", "2024-12-30", "2025-02-01"))[2024-12-01] cut(t, c("2024-12-01", "2024-12-30", "2025-02-01"))[2024-12-30]`,
	} {
		if got := names(learned(t, "y ~ 0 + "+text, formula.Options{}, b)); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
	wantNear(t, "the hour of seconds since 1970", design(t, "I(hour(x))", formula.Numbers("x", -1))[0], 23, 0)
}

func TestColumnsOfTheWrongKind(t *testing.T) {
	b := five(formula.Texts("g", "a", "b", "a", "b", "a"), formula.Numbers("ms", 1.7e12, 1, 1, 1, 1), formula.Times("t", slices.Repeat([]time.Time{time.Unix(1e9, 0)}, 5)...))
	for text, want := range map[string]string{
		`I(x > "2024-01-01")`:                   "holds numbers",
		`I(x %in% "2024-01-01")`:                "holds numbers",
		`cut(x, c("2024-01-01", "2025-01-01"))`: "holds numbers",
		`I(t == "1 May")`:                       "holds dates",
		"I(g > 1)":                              "holds text",
		"hour(g)":                               "holds text",
		"hour(ms)":                              "too large",
	} {
		wantError(t, must(formula.New("y ~ "+text, formula.Options{})).Learn(b), want)
	}
}

// A row that an expression can do without a value for counts, even if it comes alone and first.
func TestMissingValuesDoNotDependOnTheBatch(t *testing.T) {
	rows := []map[string]any{{"y": 1, "x": nil, "z": 3}, {"y": 2, "x": 1, "z": nil}, {"y": 4, "x": 3, "z": 0}, {"y": 3, "x": nil, "z": 0}, {"y": 7, "x": 0, "z": 0}}
	for text, want := range map[string]int64{"y ~ I(x > 2 | z > 2)": 3, "y ~ ifelse(is.na(x), 0, x)": 5, "y ~ ifelse(z > 1, z, x)": 3} {
		whole, single := learned(t, text, formula.Options{}), learned(t, text, formula.Options{})
		check(t, whole.Learn(rows))
		for _, row := range rows {
			check(t, single.Learn(row))
		}
		if wantSameFit(t, single, whole, 1e-12); summary(whole).Rows != want {
			t.Errorf("%s learned %d rows, want %d", text, summary(whole).Rows, want)
		}
	}
}

// anyExpression returns one that is well formed, though its types may be wrong.
func anyExpression(rng *rand.Rand, depth int) string {
	patterns := []string{"x", "x", "z", "y", "a", "b", "when", "1", "0.5", `"m"`, `"1970-01-03"`, "TRUE"}
	if depth > 0 && rng.IntN(5) > 0 {
		patterns = []string{
			"(@ + @)", "(@ %% @)", "(-@)", "(!@)", "(@ > @)", "(@ == @)", "(@ & @)", "(@ | @)", `(@ %in% c("m", "yes"))`, "(@ %in% 0:1)", `(@ %in% "1970-01-03")`, "I(@)",
			"ifelse(@, @, @)", "ifelse(@, @, NA)", "is.na(@)", "pmin(@, @, na.rm = TRUE)", "round(@, 1)", "cut(@, c(-1, 0, 1))", "lag(@)", "lag(@, 2)", "hour(@)",
		}
	}
	text := patterns[rng.IntN(len(patterns))]
	for strings.Contains(text, "@") {
		text = strings.Replace(text, "@", anyExpression(rng, depth-1), 1)
	}
	return text
}

// Whatever an expression is made of, it is refused or learns the same from any batches.
func TestAnyExpressionLearnsAlikeInPieces(t *testing.T) {
	rng, b, accepted := rand.New(rand.NewPCG(5, 6)), mixed(1, 30), 0
	when := formula.Column{Name: "when", Kind: formula.Time}
	for i := range b.Len {
		when.Numbers = append(when.Numbers, 21600*float64(i))
	}
	b.Columns = append(b.Columns, when)
	for range 2000 {
		text := "y ~ " + strings.Replace([]string{"I(@)", "factor(@)", "offset(@)", "z:lag(@)"}[rng.IntN(4)], "@", anyExpression(rng, 3), 1)
		whole, err := formula.New(text, formula.Options{})
		if err != nil {
			continue
		}
		inPieces := whole.Clone()
		if whole.Learn(b) != nil {
			continue
		}
		for _, piece := range pieces(b, rng, 4) {
			check(t, inPieces.Learn(piece))
		}
		got, want := must(reloaded(inPieces).Fit().Solve()), must(whole.Fit().Solve())
		if accepted++; !slices.Equal(got.Names, want.Names) || !slices.EqualFunc(got.Stats.Sums().High, want.Stats.Sums().High, func(a, b float64) bool { return near(a, b, 1e-9) }) {
			t.Fatalf("%s: in pieces it has %v, and whole %v", text, got.Names, want.Names)
		}
	}
	if accepted < 400 {
		t.Errorf("only %d expressions were accepted", accepted)
	}
}
