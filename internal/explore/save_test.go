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
		{{"move", 1, "x", 2.5, 0.6}},
		{{Kind: "clear"}, {"add", 0, "x", 2, 1.4}, {"add", 1, "x", 5, 1.6}, {"add", 2, "x", 6, 1.5}, {"add", 3, "x", 3, 1.4}},
	} {
		st.N = 4
		page, svg := sceneOf(t, s, st), post(t, s, "api/save/svg", st).Body.String()
		if !strings.Contains(svg, "log(y) ~ x + g") || !strings.Contains(svg, "At g = a") {
			t.Fatalf("the figure is %.500s", svg)
		}
		// The band's corners on the page and in the figure differ only by the scale of the axes.
		var pageYs []float64
		for _, edge := range []series{page.Observation.Upper, page.Observation.Lower} {
			pageYs = append(pageYs, float64(edge[0]), float64(edge[len(edge)-1]))
		}
		xs, ys := outline(svg, "#d9e8f5")
		if len(xs) == 0 {
			t.Fatal("the figure has no band")
		}
		turn := slices.Index(xs, slices.Max(xs))
		corners := []float64{ys[0], ys[turn], ys[len(ys)-1], ys[turn+1]}
		for k := range corners {
			near(t, "a corner's height, in widths of the band", (corners[k]-corners[0])/(corners[2]-corners[0]), (pageYs[k]-pageYs[0])/(pageYs[2]-pageYs[0]), 0.01)
		}
	}
}
