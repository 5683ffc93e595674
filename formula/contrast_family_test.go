package formula_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
)

// The numbers are those that contrast.R prints, from sandwich's vcovJK.
func TestContrastsFollowTheClusters(t *testing.T) {
	m := visits(t, "minutes ~ arm + device + past_orders", formula.Options{Cluster: "user"})
	c := contrasted(m, "arm")
	for i, want := range []float64{0.581244179650, 0.627078130776, 0.594139256341} {
		wantNear(t, "standard error", c.Pairs[i].StdError, want, 1e-10)
	}
	wantNear(t, "the end of an interval", c.Pairs[1].Upper, float64(summary(m).Coefficients[2].Robust.Upper), 1e-10)
	e := must(inner(m).Estimands("arm"))
	wantNear(t, "the distance that P(best) rests on", e.Distance(2, 1), 0.594139256341, 1e-10)

	// No other cluster can check a level that is one.
	c = contrasted(visits(t, "minutes ~ arm", formula.Options{Cluster: "arm"}), "arm")
	if p := c.Pairs[0]; math.IsNaN(float64(p.Estimate.Estimate)) || !math.IsInf(float64(p.Upper), 1) || !math.IsNaN(float64(c.Levels[0].PBest)) {
		t.Errorf("%+v", c)
	}
}

func TestAnAdjustedProbabilityIsThatOfTheAverageRow(t *testing.T) {
	const n = 400
	rows := newTrial(n, 20, false)
	for i, y := range rows.y {
		rows.y[i], rows.w[i] = max(0, math.Copysign(1, y+rows.x[i]-10.5)), float64(1+i*7%n) // the clock, out of order
	}
	rows.y[5] = math.NaN()
	all := rows.batch("", "")
	half := func(k int) *formula.Batch {
		part := rows
		part.y = slices.Clone(rows.y)
		copy(part.y[k*n/2:], slices.Repeat([]float64{math.NaN()}, n/2))
		return part.batch("", "")
	}
	for _, c := range []struct {
		text, other, what string // other, if set, learns half of the rows and is merged in
		options           formula.Options
		weight            func(i int) float64
	}{
		{"y ~ arm * x + site", "", "arm", formula.Options{}, nil},
		{"y ~ arm * x + site", "y ~ site + x * arm", "arm", formula.Options{}, nil},
		{"y ~ arm + x + (1 + x | site)", "", "site", formula.Options{}, nil},
		{"y ~ arm + x + site", "", "arm", formula.Options{Weights: "w"}, func(i int) float64 { return rows.w[i] }},
		{"y ~ arm + x + site", "", "arm", formula.Options{HalfLife: "30"}, func(i int) float64 { return math.Exp2(float64(i) / 30) }},
		{"y ~ arm + x + site", "y ~ arm + x + site", "arm", formula.Options{HalfLife: "30s", Time: "w"}, func(i int) float64 { return math.Exp2(rows.w[i] / 30) }},
		{"y ~ arm + x + site", "", "arm", formula.Options{Window: 200}, func(i int) float64 { return float64(i / 200) }},
	} {
		t.Run(fmt.Sprintf("%s %+v", c.text, c.options.HalfLife), func(t *testing.T) {
			c.options.Family = "binomial"
			m := learned(t, c.text, c.options, all)
			if c.other != "" {
				m = learned(t, c.text, c.options, half(0))
				check(t, m.Merge(learned(t, c.other, c.options, half(1))))
			}
			for _, level := range contrasted(reloaded(m), c.what).Levels {
				sum, total := 0.0, 0.0
				for i, d := range must(m.Fit().Predict(rows.batch(c.what, level.Level), formula.Mean)) {
					weight := 1.0
					if i == 5 {
						continue
					} else if c.weight != nil {
						weight = c.weight(i)
					}
					sum, total = sum+weight*d.Link().Loc, total+weight
				}
				p := float64(level.Estimate.Estimate)
				wantNear(t, "the log odds of "+level.Level, math.Log(p/(1-p)), sum/total, 1e-4)
			}
		})
	}
}

// With nothing else in the model, the probabilities are the shares, and a ratio of odds has Woolf's interval.
func TestATwoByTwoTable(t *testing.T) {
	m := visits(t, "bought ~ device", formula.Options{Family: "binomial"})
	var counts [2][2]float64
	for _, line := range visitLines()[1:] {
		text := string(line)
		counts[strings.Count(text, "phone")][text[len(text)-2]-'0']++
	}
	a, b, c, d := counts[0][0], counts[0][1], counts[1][0], counts[1][1]
	wantNear(t, "the difference", contrasted(m, "device").Pairs[0].Estimate.Estimate, d/(c+d)-b/(a+b), 1e-7)
	wantNear(t, "the ratio's upper end", contrasted(m, "device[phone] - device[laptop]").Expression.Ratio.Upper, d*a/(c*b)*math.Exp(1.959963985*math.Sqrt(1/a+1/b+1/c+1/d)), 1e-4)
}
