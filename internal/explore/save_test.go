package explore

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
)

// outline returns the corners of an SVG's longest polygon of a colour.
func outline(svg, fill string) (xs, ys []float64) {
	for _, polygon := range regexp.MustCompile(`<polygon[^>]*>`).FindAllString(svg, -1) {
		if !strings.Contains(polygon, fill) {
			continue
		}
		_, points, _ := strings.Cut(polygon, `points="`)
		var cornersX, cornersY []float64
		for pair := range strings.FieldsSeq(points) {
			var x, y float64
			if _, err := fmt.Sscanf(pair, "%g,%g", &x, &y); err == nil {
				cornersX, cornersY = append(cornersX, x), append(cornersY, y)
			}
		}
		if len(cornersX) > len(xs) { // the legend has a swatch of the same colour
			xs, ys = cornersX, cornersY
		}
	}
	return xs, ys
}

func TestASavedFigureHasTheBandsOfThePage(t *testing.T) {
	const table = "x,g,y\n1,a,2\n2,b,9\n3,a,5\n4,b,4\n5,a,5\n6,b,9\n7,a,8\n"
	s := serverOf(t, "log(y) ~ x + g", table, formula.Options{Priors: []string{"normal(0,2)"}, NoiseSD: 0.05})
	st := firstState(t, s)
	for _, st.Edits = range [][]edit{
		{{"move", 3, "x", 2.5, 2}},
		{{Kind: "clear"}, {"add", 0, "x", 2, 1.2}, {"add", 1, "x", 5, 1.6}, {"add", 2, "x", 6, 1.5}, {"add", 3, "x", 3, 1.4}},
	} {
		st.N = 4
		page, svg := sceneOf(t, s, st), post(t, s, "api/save/svg", st).Body.String()
		if !strings.Contains(svg, "log(y) ~ x + g") || !strings.Contains(svg, "At g = a") {
			t.Fatalf("the figure is %.500s", svg)
		}
		// The band's width at each place, over that at the first, does not depend on the axes.
		xs, ys := outline(svg, "#d9e8f5")
		if len(xs) != 2*len(page.Xs) {
			t.Fatalf("the band has %d corners for %d places", len(xs), len(page.Xs))
		}
		back := slices.Clone(ys[len(page.Xs):])
		slices.Reverse(back)
		width := func(i int) float64 { return float64(page.Observation.Upper[i] - page.Observation.Lower[i]) }
		for i := range page.Xs {
			near(t, "the band's relative width", (ys[i]-back[i])/(ys[0]-back[0]), width(i)/width(0), 0.01)
			rise := float64(page.Observation.Lower[i]+page.Observation.Upper[i]-page.Observation.Lower[0]-page.Observation.Upper[0]) / width(0)
			near(t, "the band's rise", (ys[0]+back[0]-ys[i]-back[i])/max(ys[0]-back[0], back[0]-ys[0]), rise, 0.02)
		}
	}
}
