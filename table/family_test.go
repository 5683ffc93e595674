package table_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/refdata"
	"github.com/blr-go/blr/table"
)

func summaryOf(t *testing.T, m *formula.Model) *formula.Summary {
	t.Helper()
	s, err := m.Fit().Summary(0.95)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestFamiliesAgreeWithR(t *testing.T) {
	var fits []struct {
		Kind, File, Formula string
		Estimate            []float64
		StdError            []float64 `json:"std_error"`
		Theta               float64
	}
	if data, err := os.ReadFile(refdata.Path(t, "models/expected.json")); err != nil || json.Unmarshal(data, &fits) != nil {
		t.Fatal("the references cannot be read:", err)
	}
	mostLoss := map[string]float64{"adult.csv": 0.341, "default.csv": 0.081}
	for _, fit := range fits {
		if fit.Kind == "pooled" || fit.Kind == "cluster" {
			continue
		}
		t.Run(fit.Kind+"/"+fit.File, func(t *testing.T) {
			t.Parallel()
			rows, err := os.ReadFile(refdata.Path(t, "models/"+fit.File))
			options := formula.Options{Family: fit.Kind}
			exact, streamed := newModel(t, fit.Formula, options), newModel(t, fit.Formula, options)
			record, failed := table.Stream(t.Context(), streamed, table.Options{}, text(string(rows)), table.Output{}, table.State{})
			if err := errors.Join(err, failed, table.Learn(t.Context(), exact, table.Options{}, table.Reader("pipe", bytes.NewReader(rows)))); err != nil {
				t.Fatal(err)
			}
			s, once := summaryOf(t, exact), summaryOf(t, streamed)
			for j, c := range s.Coefficients {
				if !(math.Abs(float64(c.Estimate)/fit.Estimate[j]-1) < 1e-7 && math.Abs(float64(c.StdError)/fit.StdError[j]-1) < 1e-5) {
					t.Errorf("%s is %v ± %v, want %v ± %v", c.Term, c.Estimate, c.StdError, fit.Estimate[j], fit.StdError[j])
				}
				if off := (float64(once.Coefficients[j].Estimate) - fit.Estimate[j]) / fit.StdError[j]; !(math.Abs(off) < 0.6) {
					t.Errorf("in one pass, %s is %v standard errors off", c.Term, off)
				}
			}
			if fit.Theta > 0 && math.Abs(float64(*s.Theta)/fit.Theta-1) > 1e-7 {
				t.Errorf("θ is %v, want %v", *s.Theta, fit.Theta)
			}
			if most, ok := mostLoss[fit.File]; ok {
				if t.Logf("log loss %.4f", record.LogLoss()); !(record.LogLoss() <= most) {
					t.Errorf("which is over %v", most)
				}
			}
		})
	}
}

// labelled has so many rows of each of some labels, one label after the other.
func labelled(counts []int, labels ...string) string {
	rows := "y\n"
	for i, label := range labels {
		rows += strings.Repeat(label+"\n", counts[i])
	}
	return rows
}

func TestWhichWordIsYes(t *testing.T) {
	const many = 600_000 // several chunks
	for _, c := range []struct {
		rows     string
		outcomes []string
		yes      string
		odds     float64
	}{
		{labelled([]int{1, 3}, "1", "0"), nil, "1", 1.0 / 3},
		{labelled([]int{1, 3}, "true", "FALSE"), nil, "TRUE", 1.0 / 3},
		{labelled([]int{1, 1, 3}, "No", "no", "YES"), nil, "Yes", 1.5},
		{labelled([]int{1, 3}, "spam", "ham"), nil, "spam", 1.0 / 3},
		{labelled([]int{1, 3}, "spam", "ham"), []string{"spam", "ham"}, "ham", 3},
		{labelled([]int{1, 3}, "1", "2"), []string{"1", "2"}, "2", 3},
		{labelled([]int{1, 3}, "no", "perhaps"), nil, "perhaps", 3},
		{labelled([]int{1, 3}, "no", "maybe"), nil, "maybe", 3},
		{labelled([]int{1, 3}, "yes", "zero"), nil, "yes", 1.0 / 3},
		{labelled([]int{many, many / 3}, "spam", "ham"), nil, "spam", 3},
		{labelled([]int{many, many / 3}, "ham", "spam"), nil, "spam", 1.0 / 3},
	} {
		m := newModel(t, "y ~ 1", formula.Options{Family: "binomial", Outcomes: c.outcomes})
		if err := table.Learn(t.Context(), m, table.Options{}, text(c.rows)); err != nil {
			t.Error(err)
		} else if s := summaryOf(t, m); s.Yes != c.yes || math.Abs(float64(s.Coefficients[0].Ratio.Estimate)/c.odds-1) > 1e-9 {
			t.Errorf("%.20q: the odds of %s are %v, want %v of %s", c.rows, s.Yes, s.Coefficients[0].Ratio.Estimate, c.odds, c.yes)
		}
	}
}

func TestResponsesOutsideAFamily(t *testing.T) {
	for _, c := range []struct{ family, formula, rows, want string }{
		{"binomial", "y ~ 1", "y\n0\n1\n2\n", "rows:4: y is 2"},
		{"binomial", "y ~ 1", "y\n0\n1\n0.5\n", "number of trials"},
		{"binomial", "y ~ 1", "y\nyes\nno\nmaybe\n", `rows:4: y is "maybe"`},
		{"binomial", "y ~ 1", "y\na\nb\nc\n", `must be "a" or "b"`},
		{"binomial", "cbind(y, n - y) ~ 1", "y,n\n1,3\n0,0\n4,3\n", "rows:4: n - y is -1"},
		{"poisson", "y ~ 1", "y\n1\n2\n-1\n", "whole number"},
		{"negative-binomial", "y ~ 1", "y\n1\n2\n2.5\n", "whole number"},
	} {
		m := newModel(t, c.formula, formula.Options{Family: c.family})
		if err := table.Learn(t.Context(), m, table.Options{}, text(c.rows)); !errors.As(err, new(*table.RowError)) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want a bad row with %q", c.rows, err, c.want)
		}
		err := table.Learn(t.Context(), m, table.Options{SkipBad: true}, text(c.rows))
		if learned, skipped := m.Rows(); err != nil || learned+skipped != 3 || learned == 3 {
			t.Errorf("%q: learned %d and skipped %d: %v", c.rows, learned, skipped, err)
		}
	}
}

func TestOneWordAloneIsNeitherNoNorYes(t *testing.T) {
	m := newModel(t, "y ~ 1", formula.Options{Family: "binomial"})
	_, streaming := table.Stream(t.Context(), m, table.Options{}, text("y\nspam\nspam\n"), table.Output{}, table.State{})
	for _, err := range []error{streaming, table.Learn(t.Context(), m, table.Options{}, text("y\nspam\nspam\n"))} {
		if !strings.Contains(fmt.Sprint(err), "Options.Outcomes") {
			t.Errorf("got %v", err)
		}
	}
	if learned, _ := m.Rows(); learned > 0 || m.Options().Outcomes != nil {
		t.Error("the model has changed")
	}
}

func TestAHintNamesTheFamily(t *testing.T) {
	for _, c := range []struct{ rows, family, want string }{
		{labelled([]int{15, 15}, "0", "1"), "", "binomial"},
		{labelled([]int{15, 15}, "0", "7"), "", "count"},
		{labelled([]int{15, 15}, "0", "1"), "normal", ""},
		{labelled([]int{15, 15}, "20", "70"), "", ""},
		{labelled([]int{15, 15}, "0", "0.5"), "", ""},
	} {
		var notes []string
		err := table.Learn(t.Context(), newModel(t, "y ~ 1", formula.Options{Family: c.family}), table.Options{Note: func(note string) { notes = append(notes, note) }}, text(c.rows))
		if hinted := slices.ContainsFunc(notes, func(note string) bool { return strings.Contains(note, c.want) }); err != nil || hinted != (c.want != "") {
			t.Errorf("%q: got %q, %v", c.rows, notes, err)
		}
	}
}
