package formula_test

import (
	"math"
	"testing"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/forecast"
)

func TestCalibrationError(t *testing.T) {
	var whole, merged formula.Record
	// Two bins: 10 trials that expect 3.4 and have 5, and 30 that expect 0.3 and have none.
	for _, row := range []struct{ p, trials, share float64 }{{0.3, 1, 1}, {0.3, 1, 0}, {0.35, 8, 0.5}, {0.01, 30, 0}} {
		var part formula.Record
		for _, r := range []*formula.Record{&whole, &part} {
			r.Add(blr.Dist{Loc: row.p, Scale: 0.01, DF: row.trials, Shape: forecast.Probability}, row.share)
		}
		merged.Merge(part)
	}
	for _, r := range []formula.Record{whole, merged} {
		if got, want := r.CalibrationError(), (1.6+0.3)/40; !(math.Abs(got-want) < 1e-15) {
			t.Errorf("got %v, want %v", got, want)
		}
		for _, b := range r.Reliability() {
			if want := map[float64]float64{0.01: 30, 0.3: 10}[b.From]; b.Trials != want {
				t.Errorf("the bin from %v has %v trials, want %v", b.From, b.Trials, want)
			}
		}
	}
	var normal formula.Record
	if normal.Add(blr.Dist{Scale: 1, DF: 5}, 1); !math.IsNaN(normal.CalibrationError()) || normal.Reliability() != nil {
		t.Error("a normal response has a reliability")
	}
}
