package figure

import (
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/chart"
)

func pageOf(p *Plot) *chart.Page { return must(must(p.film()).page(0)) }

func TestGroupsShareAxesOrSayThatTheyDoNot(t *testing.T) {
	for _, kind := range []Kind{Data, Updates, Posterior, Predictive, Trace, Forecast} {
		for _, far := range []bool{false, true} {
			b := mixed(200)
			for i, code := range b.Columns[6].Codes {
				if far && code == 0 {
					b.Columns[3].Numbers[i] *= 1000
				}
			}
			o := Options{}
			if kind == Updates {
				o.At = []int64{50}
			}
			page := pageOf(plotOf(t, kind, "y ~ x", formula.Options{By: []string{"site"}}, o, b))
			half := len(page.Panels) / 2
			same := slices.EqualFunc(page.Panels[:half], page.Panels[half:], func(a, b chart.Panel) bool {
				return a.Y.Range == b.Y.Range && (a.X.Range == b.X.Range || a.X.Scale == chart.Counts)
			})
			if warned := strings.Contains(page.Caption, "axes differ"); same == far || warned != far {
				t.Errorf("%s of groups far apart (%v) has the same axes (%v) and the caption %q", kind, far, same, page.Caption)
			}
		}
	}
}

func TestTheCaptionTellsOfAZoomExactlyWhenThereIsOne(t *testing.T) {
	b, zooms := mixed(3000), 0
	for n := int64(2); n < 3000; n += 1 + n/4 {
		page := pageOf(plotOf(t, Updates, "y ~ x + z", known, Options{At: []int64{1, n}}, b))
		first, last := page.Panels[0], page.Panels[4]
		zoomed := first.X.Range != last.X.Range || first.Y.Range != last.Y.Range
		if zoomed != strings.Contains(page.Caption, "zoom") {
			t.Errorf("rows 1 and %d zoom (%v), and the caption is %q", n, zoomed, page.Caption)
		}
		if zoomed {
			zooms++
		}
	}
	if zooms == 0 {
		t.Error("the axes never zoomed")
	}
}

func TestTheTrueLineSaysWhereItIs(t *testing.T) {
	page := pageOf(plotOf(t, Data, "y ~ x + z", known, Options{Truth: []float64{7, 2, -1}, Hold: []string{"z=1"}}, mixed(20)))
	if want := "20 rows. The true line is at z = 1."; page.Caption != want {
		t.Errorf("the caption is %q, want %q", page.Caption, want)
	}
}
