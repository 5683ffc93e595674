package figure

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/canvas"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/refdata"
)

// legible returns a figure's texts. It fails if one leaves the page, touches
// another or lacks a glyph, or if a shape has a point that is no number.
func legible(t *testing.T, p *Plot) []string {
	t.Helper()
	f, err := p.film()
	check(t, err)
	picture, err := p.picture(f, f.frames-1)
	check(t, err)
	page := canvas.Box{Max: canvas.Point{X: float64(picture.Width) / picture.Zoom, Y: float64(picture.Height) / picture.Zoom}}
	var texts []string
	var boxes []canvas.Box
	for _, item := range picture.Items {
		var points []canvas.Point
		switch item := item.(type) {
		case canvas.Line:
			points = item.Points
		case canvas.Polygon:
			points = item.Points
		case canvas.Dots:
			points = item.Centres
		case canvas.Text:
			b := item.Box()
			for i, other := range boxes {
				if b.Min.X < other.Max.X && other.Min.X < b.Max.X && b.Min.Y < other.Max.Y && other.Min.Y < b.Max.Y {
					t.Errorf("%q overlaps %q", item.String, texts[i])
				}
			}
			points, texts, boxes = b.Corners(), append(texts, item.String), append(boxes, b)
		}
		if slices.ContainsFunc(points, func(p canvas.Point) bool { return !page.Contains(p) }) {
			t.Errorf("%.200s leaves the page", fmt.Sprint(item))
		}
	}
	if missing := picture.Missing(); missing != "" {
		t.Errorf("no glyph for %q", missing)
	}
	return texts
}

func TestEveryKindDrawsEveryModel(t *testing.T) {
	b := mixed(120)
	for _, c := range []struct {
		text  string
		model formula.Options
	}{
		{"y ~ 1", formula.Options{}},
		{"y ~ 0 + x", known},
		{"y ~ kind", formula.Options{}},
		{"y ~ .", formula.Options{Priors: []string{"auto"}}},
		{"log(y) ~ log(x) * kind + offset(z/10)", formula.Options{Weights: "w"}},
		{"y ~ bs(x, 5, 0, 1.5) + z", formula.Options{Priors: []string{"ard"}}},
		{"y ~ day + fourier(day, 1, 30)", formula.Options{HalfLife: "20d", Time: "day"}},
		{"y ~ x + kind", formula.Options{Window: 20}},
		{"y ~ x + I(2*x)", formula.Options{HalfLife: "30"}},
		{"y ~ x + z", formula.Options{By: []string{"site", "kind"}}},
		{"y ~ x + site", formula.Options{By: []string{"site"}, Priors: []string{"normal(0,5)"}}},
		{"I(y*1e-12) ~ I(x*1e9 + 1.7e12)", formula.Options{}},
		{"I(0*y + 3) ~ x", formula.Options{}},
	} {
		for _, kind := range plainKinds {
			t.Run(string(kind)+" "+c.text, func(t *testing.T) {
				t.Parallel()
				for _, rows := range []int{1, 3, b.Len} {
					legible(t, plotOf(t, kind, c.text, c.model, Options{}, b.Slice(0, rows)))
				}
			})
		}
	}
}

func TestRealTablesNeedNoTuning(t *testing.T) {
	for file, text := range map[string]string{
		"penguins.csv":        "body_mass_g ~ flipper_length_mm + species * sex",
		"penguins_raw.csv":    "`Body Mass (g)` ~ `Date Egg` + Species",
		"winequality-red.csv": "quality ~ .",
		"bike_hour.csv":       "cnt ~ factor(hr) + casual + registered",
		"tips.csv":            "tip ~ total_bill",
		"r_airquality.csv":    "log(Ozone) ~ poly(Temp, 3) + Wind",
	} {
		for _, kind := range plainKinds {
			t.Run(file+" "+string(kind), func(t *testing.T) {
				t.Parallel()
				p := plotOf(t, kind, text, formula.Options{}, Options{})
				table := must(feed.Open(feed.Source{Name: refdata.Path(t, "real/"+file)}, feed.Options{}, (*engine.Model)(p.model)))
				defer table.Close()
				check(t, p.Read(t.Context(), table))
				legible(t, p)
			})
		}
	}
}

func TestLongNamesAndOddSizesStayLegible(t *testing.T) {
	b, long := mixed(50), strings.Repeat("Größe σ ", 40)+"end"
	b.Columns[0].Name, b.Columns[5].Levels[0] = long, long
	for _, kind := range plainKinds {
		for _, size := range [][2]int{{}, {700, 700}, {1920, 1080}, {3000, 700}} {
			t.Run(fmt.Sprint(kind, size), func(t *testing.T) {
				legible(t, plotOf(t, kind, "y ~ `"+long+"` + kind", known, Options{Size: image.Pt(size[0], size[1])}, b))
			})
		}
	}
}

func TestFiguresSayWhatTheyShow(t *testing.T) {
	for _, c := range []struct {
		kind  Kind
		text  string
		model formula.Options
		o     Options
		want  []string
	}{
		{Updates, "", formula.Options{}, Options{At: []int64{1, 12}}, []string{"p(w)", "p(y₁ | w)", "p(w | y₁, …, y₁₁)", "p(y₁₂ | w)", "p(w | y₁, …, y₁₂)", undetermined}},
		{Posterior, "", known, Options{At: []int64{0, All}}, []string{"before any row", "after 40 rows", "weight of x", "intercept"}},
		{Predictive, "log(y) ~ day", formula.Options{}, Options{Level: 0.8}, []string{"80% band for the mean", "80% band for a new observation", "log(y)", "4 Dec"}},
		{Predictive, "y ~ x + kind", known, Options{}, []string{"kind = a", "kind = b", "kind = c"}},
		{Posterior, "", known, Options{W0lim: Range{Min: 100, Max: 200}}, []string{"all outside these limits"}},
		{Weights, "y ~ day", formula.Options{}, Options{}, []string{"Prior: flat. Noise: learned. Dates count in days since 1970. After 40 rows."}},
		{Weights, "y ~ x + I(2*x)", formula.Options{}, Options{}, []string{"I(2 * x)", "not determined"}},
		{Trace, "", formula.Options{By: []string{"site"}}, Options{Show: []string{"X"}}, []string{"site = north", "site = south"}},
	} {
		texts := legible(t, plotOf(t, c.kind, cmp.Or(c.text, "y ~ x"), c.model, c.o, mixed(40)))
		for _, want := range c.want {
			if !slices.Contains(texts, want) {
				t.Errorf("%s lacks %q among %q", c.kind, want, texts)
			}
		}
	}
}

func TestNamesStayTextInSVG(t *testing.T) {
	b := mixed(10)
	b.Columns[0].Name = "<script>&\"\x01"
	file := written(t, plotOf(t, Data, "y ~ .", known, Options{}, b))
	readSVG(file) // panics unless it is well formed
	if text := string(file); strings.Contains(text, "<script") || !strings.Contains(text, "&lt;script&gt;&amp;") {
		t.Errorf("the name is not escaped in %.2000s", text)
	}
}

func TestAWindowByTimeClaimsNothingOfRowsOutOfOrder(t *testing.T) {
	for _, shuffled := range []bool{false, true} {
		b := mixed(40)
		if shuffled {
			slices.Reverse(b.Columns[4].Numbers[15:25])
		}
		p := plotOf(t, Posterior, "y ~ x", formula.Options{Window: 10, Time: "day"}, Options{}, b.Slice(0, 20), b.Slice(20, 40))
		if pale := slices.Contains(legible(t, p), "rows that have left the window"); pale == shuffled {
			t.Errorf("the rows are out of order (%v), and the first are drawn pale (%v)", shuffled, pale)
		}
	}
}

func TestAWeightThatRestsOnAnAliasedOneIsNotDetermined(t *testing.T) {
	texts := legible(t, plotOf(t, Weights, "y ~ z + x + I(2*x)", formula.Options{}, Options{}, mixed(40)))
	if n := len(slices.DeleteFunc(texts, func(s string) bool { return s != "not determined" })); n != 2 {
		t.Errorf("%d weights are not determined, want both of x's", n)
	}
}

func TestAWindowShowsWhichRowsCount(t *testing.T) {
	plot := func() *Plot {
		return plotOf(t, Updates, "y ~ x", formula.Options{Window: 10}, Options{At: []int64{25}}, mixed(40))
	}
	texts := legible(t, plot())
	for _, want := range []string{"p(w | y₁₅, …, y₂₄)", "p(w | y₁₆, …, y₂₅)", "rows that have left the window"} {
		if !slices.Contains(texts, want) {
			t.Errorf("%q is not among %q", want, texts)
		}
	}
	p := plot()
	if !slices.ContainsFunc(must(p.picture(must(p.film()), 0)).Items, func(item canvas.Item) bool {
		dots, _ := item.(canvas.Dots)
		return len(dots.Centres) == 15 && dots.Color.R == forgottenInk.R
	}) {
		t.Error("the 15 rows that have left are not drawn pale")
	}
}
