package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr/internal/refdata"
)

func TestClusteredErrorsAgreeWithR(t *testing.T) {
	var fits []struct {
		Kind, File, Formula, Cluster string
		Robust                       []float64 `json:"std_error"`
		Textbook                     []float64
	}
	readJSON(t, refdata.Path(t, "models/expected.json"), &fits)
	compared := 0
	for _, want := range fits {
		if want.Kind != "cluster" {
			continue
		}
		for j, c := range summaryOf(t, "fit", want.Formula, refdata.Path(t, "models/"+want.File), "--cluster", want.Cluster).Coefficients {
			if compared++; math.Abs(float64(c.Robust.StdError)/want.Robust[j]-1) > 1e-10 || math.Abs(float64(c.StdError)/want.Textbook[j]-1) > 1e-10 {
				t.Errorf("%s has the errors %v and %v, and R has %v and %v", c.Term, c.StdError, c.Robust.StdError, want.Textbook[j], want.Robust[j])
			}
		}
	}
	if compared == 0 {
		t.Error("the reference has no clustered fit")
	}
}

func TestALoneRowIsNeitherTheSmallestNorTheLargest(t *testing.T) {
	rows, model := "x,y\n", filepath.Join(t.TempDir(), "m.blr")
	for i := range 50 {
		rows += fmt.Sprintf("%d,%d\n", i, i+i%3)
	}
	output(t, rows, "fit", "y ~ x", "-o", model)
	if got := output(t, "x,y\n7,9999\n", "update", model); !strings.Contains(got, ":2: it lies so far") {
		t.Error(got)
	}
}

func TestTheRowThatDecidesTheFitIsNamed(t *testing.T) {
	const text = "y ~ x + z"
	for name, c := range map[string]struct {
		rows, at int
		row      string
		flags    []string
		want     string
	}{
		"no such row":             {3000, 5, "1,1,4,1,a", nil, ""},
		"few ordinary rows":       {6, 2, "1,1,4,1,a", nil, ""},
		"an outlier of no weight": {3000, 5, "0,0,9,1,a", nil, ""},
		"a sentinel response":     {500, 77, "1,1,9999,1,a", nil, "the largest y"},
		"in a late chunk":         {60_000, 55_555, "1,1,-9999,1,a", nil, "the smallest y"},
		"a sentinel predictor":    {500, 0, "1,9999,4,1,a", nil, "variation of z"},
		"among many rows":         {60_000, 123, "-999,1,4,1,a", nil, "the smallest x"},
		"past all digits":         {500, 499, "1e18,1,4,1,a", nil, "variation of x"},
		"a sentinel weight":       {500, 9, "0,0,3,9999,a", []string{"--weights=w"}, "the largest w"},
		"in one group":            {500, 9, "1,1,9999,1,b", []string{"--by=g"}, "the largest y"},
		"under a prior":           {500, 9, "1,1,9999,1,a", []string{"--prior=auto"}, "the largest y"},
		"that has been forgotten": {500, 9, "1,1,9999,1,a", []string{"--window=100"}, ""},
		"that is skipped":         {500, 9, "1,1,9999,1,a", []string{"--na=9999"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			rng, lines := rand.New(rand.NewPCG(1, 1)), []string{"x,z,y,w,g"}
			for i := range c.rows {
				x, z := 5*rng.NormFloat64(), rng.NormFloat64()
				lines = append(lines, fmt.Sprintf("%.4f,%.4f,%.4f,1,%c", x, z, 1+2*x+z+rng.NormFloat64(), 'a'+i%2))
			}
			lines[1+c.at] = c.row
			table, model := filepath.Join(t.TempDir(), "rows.csv"), filepath.Join(t.TempDir(), "m.blr")
			if err := os.WriteFile(table, []byte(strings.Join(lines, "\n")), 0o666); err != nil {
				t.Fatal(err)
			}
			for _, got := range []string{output(t, "", slices.Concat([]string{"fit", text, table, "-o", model}, c.flags)...), output(t, "", "summary", model)} {
				if named := strings.Contains(got, fmt.Sprintf("rows.csv:%d: ", c.at+2)) && strings.Contains(got, c.want); c.want != "" && !named || c.want == "" && strings.Contains(got, "decides the fit") {
					t.Errorf("want %q at line %d, and got\n%s", c.want, c.at+2, got)
				}
			}
			if file, err := os.ReadFile(model); err != nil || strings.Contains(string(file), filepath.Dir(table)) {
				t.Errorf("the model file has the table's folder, or %v", err)
			}
		})
	}
}
