package figure

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/forecast"
	"github.com/blr-go/blr/internal/scene"
)

// outcomesTable has a response for each family. Every 50th y is wild.
func outcomesTable(rows int) string {
	rng, text := rand.New(rand.NewPCG(3, 0)), []byte("x,z,g,y,n,mail\n")
	for i := range rows {
		x, n, mail := rng.NormFloat64(), -1, "ham"
		for wait := 0.0; wait < math.Exp(0.5*x-0.5); wait += rng.ExpFloat64() {
			n++
		}
		if rng.Float64()*(1+math.Exp(1-2*x)) < 1 {
			mail = "spam"
		}
		y := 1 + 2*x + rng.NormFloat64()
		if i%50 == 49 {
			y = 9999
		}
		text = fmt.Appendf(text, "%v,%v,g%d,%v,%d,%s\n", x, rng.Float64(), i%5, y, n, mail)
	}
	return string(text)
}

func plotOfTable(t *testing.T, kind Kind, text, family, table string) (*Plot, error) {
	m := must(formula.New(text, formula.Options{Family: family}))
	p, err := New(kind, m, Options{Format: SVG, Learn: true})
	if err != nil {
		return nil, err
	}
	rows := must(feed.Open(feed.Source{Name: "rows", Reader: strings.NewReader(table)}, feed.Options{}, (*engine.Model)(m)))
	defer rows.Close()
	check(t, p.Read(context.Background(), rows))
	return p, nil
}

func TestEveryKindDrawsAFamilyOrSaysWhyNot(t *testing.T) {
	for family, response := range map[string]string{"binomial": "mail", "poisson": "n", "negative-binomial": "n", "student": "y"} {
		for _, kind := range Kinds {
			text := response + " ~ x + z" + map[Kind]string{Levels: " + (1 | g)"}[kind]
			p, err := plotOfTable(t, kind, text, family, outcomesTable(100))
			if refused := kind == Updates || kind == Forecast && family == "binomial"; refused != (err != nil) {
				t.Errorf("%s under %s: got the error %v", kind, family, err)
			} else if !refused && !bytes.Contains(written(t, p), []byte("Family: "+family)) && kind != Data {
				t.Errorf("%s does not name the family %s", kind, family)
			}
		}
	}
}

// At the maximum of the likelihood the residuals add up to zero, which one pass only comes near.
func TestALinkedSectionIsTheFitOverTheRealRows(t *testing.T) {
	for family, response := range map[string]string{"binomial": "mail", "poisson": "n"} {
		p := must(plotOfTable(t, Predictive, response+" ~ x + z", family, outcomesTable(200)))
		check(t, p.finish())
		s := must(p.sections(50, false))[0]
		rows, sum := s.own(s.track.final.rows), 0.0
		for i, d := range must(s.track.final.model.Fit().Predict(rows.Batch, formula.Mean)) {
			sum += rows.Ys[i] - d.Loc
		}
		wantNear(t, family+": the sum of the residuals", sum, 0, 1e-5)
		if _, ys, err := s.Points(rows); err != nil || !slices.Equal(ys, rows.Ys) {
			t.Errorf("%s: the rows have moved, or %v", family, err)
		}
		line := must(s.Lines(s.Final, s.Final.Posterior.Mean()))[0]
		for i, mean := range must(scene.New(s.Section, s.Final, 0, 0)).Mean {
			wantNear(t, family+": the line of the best weights", line.Ys[i], mean.Loc, 1e-9)
		}
	}
}

func TestOutliersAreMarkedAndTakeNoRoom(t *testing.T) {
	p := must(plotOfTable(t, Predictive, "y ~ x", "student", outcomesTable(200)))
	check(t, p.finish())
	s := must(p.sections(50, false))[0]
	rows := s.own(s.track.final.rows)
	for i, wild := range must(s.Outliers(rows)) {
		if wild != (rows.Ys[i] == 9999) {
			t.Errorf("it is %v that %v is an outlier", wild, rows.Ys[i])
		}
	}
	wantNear(t, "the top of the axis", s.YAxis.Max, 10, 3)
}

func TestSmallCountsHaveUniformPercentiles(t *testing.T) {
	s := must(plotOfTable(t, Calibration, "n ~ x", "poisson", outcomesTable(10_000))).tracks[0].score
	for from := 0; from < rankBins; from += rankBins / 10 {
		wantNear(t, fmt.Sprint("the share from bin ", from), s.share(from, from+rankBins/10), 0.1, 0.01)
	}
	wantNear(t, "the coverage", s.FairCoverage(), 0.95, 0.006)
}

func TestTheRulerOfRates(t *testing.T) {
	var record formula.Record
	for i := range 100 {
		record.Add(blr.Dist{Loc: 0.03, Scale: 0.01, DF: 1, Shape: forecast.Probability}, float64(min(1, max(0, i-84))))
	}
	r := newRuler(record.Reliability())
	if names := r.axis("").Names; !slices.Equal(names, []string{"2%", "5%", "10%", "20%"}) {
		t.Errorf("the ticks are %q", names)
	}
	wantNear(t, "the place of 15%", r.place(0.15), 2.5, 1e-12)
	// R's prop.test(15, 100, correct = FALSE)
	lower, upper := wilson(r[0], 1.959964)
	wantNear(t, "the lower bound", lower, 0.0930598, 1e-6)
	wantNear(t, "the upper bound", upper, 0.2328356, 1e-6)
}
