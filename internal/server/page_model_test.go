package server

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/browsertest"
	"github.com/chromedp/chromedp/kb"
)

func TestAModelsPage(t *testing.T) {
	browser := browsertest.Start(t)
	const slope = ".weight[data-key=x]"

	t.Run("weights narrow", func(t *testing.T) {
		s := start(t).create(`{"formula": "y ~ x + kind"}`)
		for from, to := 0, 8; to < 3000; from, to = to, to+1+to/8 {
			s.learn(objects(from, to))
		}
		p := s.open(browser, "/models/m?span=all")
		coverage := decode[struct{ Score score }](s.want(200, "GET /v1/models/m/progress", "")).Score.Coverage
		p.says("#covered", fmt.Sprintf("%.1f%%", 100*coverage))
		p.says("#notes", `the reference level of kind is "a"`)
		p.says(slope+" .tick", "1000")
		// The band's outline starts and ends at the latest row, and turns at the first.
		band := p.marks(slope, ".band")[0]
		n := len(band)
		if first, last := band[n/2][1]-band[n/2-1][1], band[n-1][1]-band[0][1]; !(last > 0 && first > 5*last) {
			t.Errorf("the slope's interval goes from a width of %v to %v", first, last)
		}
		p.fits("model")
	})

	t.Run("warnings name settings as the service does", func(t *testing.T) {
		s := start(t).create(`{"formula": "y ~ x", "textbook": true}`)
		s.learn(line(2, 2))
		p := s.open(browser, "/models/m")
		p.says("#warnings", "give noise_sd")
		s.learn(line(900, 2))
		s.learn(line(100, 50))
		p.says("#warnings", "too narrow", "see adapt")
	})

	t.Run("spreads, and intervals that follow the record", func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		shops := func(rows int, noise float64) string {
			text := []byte("x,shop,y\n")
			for range rows {
				x, shop := rng.NormFloat64(), rng.IntN(30)
				text = fmt.Appendf(text, "%.3f,s%d,%.3f\n", x, shop, float64(shop%5)+(2+float64(shop%3))*x+noise*rng.NormFloat64())
			}
			return string(text)
		}
		s := start(t).create(`{"formula": "y ~ x + (1 + x | shop)"}`)
		s.learn(shops(3000, 1))
		p := s.open(browser, "/models/m")
		spreads := decode[struct{ Summary formula.Summary }](s.want(200, "GET /v1/models/m/progress", "")).Summary.Spreads
		p.says("#spreads tr:nth-child(2)", "shop: sd of x", "30", fmt.Sprintf("%.4f", *spreads[1].SD)[:5])
		p.says("#spreads tr:nth-child(3)", "shop: correlation of (Intercept) and x")
		p.lacks("#follows")
		s.learn(shops(300, 5))
		p.says("#follows", "Intervals follow the record")
		p.fits("spreads")

		s.want(204, "DELETE /v1/models/m", "")
		s.create(`{"formula": "y ~ x"}`).learn(line(200, 2))
		p.says("#rows", "200")
		p.lacks("#spread-table, #follows")
	})

	t.Run("numbers are whole on a phone", func(t *testing.T) {
		s := start(t).create(`{"formula": "y ~ x + I(x^2 * 1e12) + I(x^3 / 1e9) + x:a_category_with_a_name_as_long_as_a_line_of_a_phone"}`)
		s.learn(strings.Replace(strings.ReplaceAll(line(900, 123456.789), "\n", ",<i>level</i>\n"), "<i>level</i>", "a_category_with_a_name_as_long_as_a_line_of_a_phone", 1))
		p := s.open(browser, "/models/m", browsertest.Phone())
		p.says("#weights", "12345", "e−12")
		p.fits("phone")
		p.holds("nothing scrolls sideways", `[...document.querySelectorAll("html, .card")].every((e) => e.scrollWidth <= e.clientWidth)`)
	})

	t.Run("a model of the same name gets a fresh chart", func(t *testing.T) {
		s := start(t).create(`{"formula": "y ~ x"}`)
		s.learn(line(100, 2))
		p := s.open(browser, "/models/m")
		p.says("#rows", "100")
		s.want(204, "DELETE /v1/models/m", "")
		p.says("#missing", "no model")
		p.lacks("#rows")
		p.fits("missing")
		s.create(`{"formula": "y ~ x"}`).learn(line(200, -50))
		p.says("#rows", "200")
		if got := p.marks(slope, ".line.estimate")[0]; len(got) != 1 || math.Abs(got[0][1]+50) > 0.5 {
			t.Errorf("the slope's line is %v", got)
		}
	})

	t.Run("a new reference level breaks the lines", func(t *testing.T) {
		s := start(t).create(`{"formula": "y ~ x + kind"}`)
		for from := 0; from < 300; from += 50 {
			s.learn(strings.ReplaceAll(objects(from, from+50), `"a"`, `"d"`))
		}
		p := s.open(browser, "/models/m")
		p.says("#weights", "kind[d]")
		p.lacks("#breaks")
		for from := 300; from < 600; from += 50 {
			s.learn(objects(from, from+50))
		}
		p.says("#rows", "565")
		p.says("#breaks", `the reference level of kind is "a"`)
		const c = `.weight[data-key="kind[c]"]`
		lines := p.marks(c, ".line.estimate:not(.interval)")
		if len(lines) != 2 || len(p.marks(c, ".break")) != 1 {
			t.Fatalf("kind[c] has the lines %v", lines)
		}
		for k, points := range lines { // c is 1 above b, and 2 above a
			for _, at := range points {
				wantNear(t, "kind[c]", at[1]-float64(k), 1, 0.6)
			}
		}
		p.fits("break")
	})

	t.Run("coverage ends where scoring did", func(t *testing.T) {
		s := start(t).create(`{"formula": "y ~ x"}`)
		for i := range 20 {
			s.learn(line(81+2*i, 2))
		}
		s.learn(line(3000, -40))
		p := s.open(browser, "/models/m")
		p.says("#warnings", "say nothing of the last 3,000 rows")
		p.says("#lately", "up to row 2,000")
		p.fits("unscored")
		s.learn(line(400, 2))
		s.learn(line(600, 2))
		p.says("#rows", "6,000")
		for _, at := range slices.Concat(p.marks("#coverage", ".coverage")...) {
			if 2030 < at[0] && at[0] < 5000 {
				t.Errorf("coverage is drawn at %v", at)
			}
		}
		if lines := p.marks("#coverage", ".line.coverage"); len(lines) != 2 {
			t.Errorf("the coverage has the lines %v", lines)
		}
		gaps := p.marks("#coverage", ".unscored")
		wantNear(t, "the start of the grey", gaps[len(gaps)-1][0][0], 2000, 0.02)
		wantNear(t, "the end of the grey", gaps[len(gaps)-1][1][0], 5000, 0.02)
	})

	t.Run("a bulk load does not crowd out the recent coverage", func(t *testing.T) {
		s := start(t).create(`{"formula": "y ~ x"}`)
		s.learn(line(50_000, 2))
		s.learn(line(400, 2))
		s.learn(line(600, 2))
		p := s.open(browser, "/models/m")
		p.says("#lately", "scored")
		p.says("#coverage .tick", "50000")
		wantNear(t, "the start of the grey", p.marks("#coverage", ".unscored")[0][0][0], 41_000, 0.02)
	})

	t.Run("groups are searched and picked", func(t *testing.T) {
		s := start(t).create(`{"formula": "y ~ 1", "by": ["town", "shop"]}`)
		table := "town,shop,y\n"
		for i := range 3 * 150 {
			table += fmt.Sprintf("<b>Köln</b>,s%03d,%d\n", i/3, i)
		}
		s.learn(table)
		p := s.open(browser, "/models/m?group=Bonn&group=s001")
		p.says("#no-group", "Bonn, s001")
		p.says("#more-groups", "50 more")
		p.Type("#group-search", "KÖ S14")
		p.Wait(`document.querySelector("#group-list").children.length === 10`)
		p.Click("#group-list :nth-child(3)")
		p.says("#group", "<b>Köln</b>, s142, which has 3 rows")
		p.says("#weights", "427")
		p.lacks("#no-group")
		p.fits("groups")
		p.Type("#group-search", kb.End+"7"+kb.Enter)
		p.says("#weights", "442")
		if got := p.marks(".weight", ".line.estimate")[0]; len(got) != 1 {
			t.Errorf("the new group's line is %v", got)
		}
		s.learn("town,shop,y\nBonn,s001,0\n")
		p.says("#group-by", "151 groups")
		p.says("#group", "s147")
	})

	t.Run("any weight can be drawn", func(t *testing.T) {
		s := start(t).create(`{"formula": "y ~ kind"}`)
		for batch := range 5 {
			table := "kind,y\n"
			for i := range 90 {
				table += fmt.Sprintf("k%02d,%v\n", i%30, float64(i%30)+math.Sin(float64(i*batch))/10)
			}
			s.learn(table)
		}
		p := s.open(browser, "/models/m")
		p.says("#drawn", "11 of 30")
		p.fits("weights")
		p.Type("#weight-search", "K19")
		p.Click("#weight-list button")
		p.Wait(`document.querySelector(".weight[data-key='kind[k19]']:first-child .line.estimate")?.getAttribute("d").split("L").length >= 4`)
		wantNear(t, "the 20th weight", p.marks(".weight", ".dots")[0][0][1], 19, 0.01)
		p.Type("#weight-search", kb.End+"x")
		p.says("#more-weights", "Nothing matches")
	})

	t.Run("late drift has room", func(t *testing.T) {
		s := start(t).create(`{"formula": "y ~ x", "half_life": 500, "textbook": true}`)
		s.learn(line(100, 2))
		s.learn(line(89_900, 2))
		for i := range 26 {
			s.learn(line(475+2*i, []float64{2, 5}[i/20]))
		}
		p := s.open(browser, "/models/m")
		p.says("#rows", "103,000")
		points := p.marks(slope, ".line.estimate")[0]
		first, last := points[0], points[len(points)-1]
		rising := slices.DeleteFunc(points, func(at [2]float64) bool { return at[1] < 2.5 })
		if first[0] < 90_000 || len(rising) < 5 || last[0]-rising[0][0] < (last[0]-first[0])/5 {
			t.Errorf("the slope goes from %v to %v, and rises through %v", first, last, rising)
		}
		if low := slices.MinFunc(p.marks("#coverage", ".line.coverage")[0], func(a, b [2]float64) int { return cmp.Compare(a[1], b[1]) }); low[1] > 88 {
			t.Errorf("the coverage falls only to %v", low)
		}
		p.fits("drift")
		p.Type("#span", kb.End)
		p.says(slope, "log scale")
	})
}
