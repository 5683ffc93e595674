package report

import (
	"bytes"
	"encoding/json"
	"math"
	"reflect"
	"testing"

	"github.com/blr-go/blr/formula"
)

func TestJSONSummaryMeansWhatEncodingJSONWrites(t *testing.T) {
	nan, inf := formula.Float(math.NaN()), formula.Float(math.Inf(1))
	for _, coefficients := range [][]formula.Coefficient{{}, {
		{Term: `g["a"\<é]`, Estimate: 1.0 / 3, StdError: 1e-300, Lower: -2.5e22, Upper: 4, PPositive: 1},
		{Term: "x", Estimate: nan, StdError: inf, Lower: -inf, Upper: 0, PPositive: nan},
	}} {
		s := &formula.Summary{Formula: "y ~ x", Rows: 3, DF: inf, Coefficients: coefficients}
		if len(coefficients) > 0 { // and nothing unusual
			s.Notes, s.Warnings, s.Prior, s.Level = []string{}, []string{}, "flat", 0.9
		}
		var ours bytes.Buffer
		if err := writeJSON(&ours, s); err != nil {
			t.Fatal(err)
		}
		standard, err := json.Marshal(s)
		if err != nil {
			t.Fatal(err)
		}
		var got, want any
		if json.Unmarshal(ours.Bytes(), &got) != nil || json.Unmarshal(standard, &want) != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got  %s\nwant %s", &ours, standard)
		}
	}
}
