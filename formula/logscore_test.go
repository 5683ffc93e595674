package formula_test

import (
	"math"
	"testing"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
)

func TestLogScoreIsTheMeanLogDensityAtAnyScale(t *testing.T) {
	const rows = 3000
	for _, scale := range []float64{1e-300, 1e-30, 0.5, 1, 40, 1e120, 1e300} {
		var halves [2]formula.Record
		want := 0.0
		for i := range rows {
			d := blr.Dist{Scale: scale * float64(1+i%5), DF: float64(1 + i)}
			y := scale * math.Sin(float64(i))
			halves[i%2].Add(d, y)
			want += d.LogProb(y) / rows
		}
		halves[0].Merge(halves[1])
		wantNear(t, "log score", halves[0].LogScore(), want, 1e-12)
	}
}
