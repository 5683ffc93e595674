package server

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

// A restart replays the log, which must bring the record and the adapting to where they were.
func TestForecastsSurviveARestart(t *testing.T) {
	for settings, follows := range map[string]bool{``: true, `, "adapt": true, "horizon": 3`: true, `, "textbook": true`: false} {
		s := start(t).create(`{"formula": "y ~ x"` + settings + `}`)
		for batch := range 12 {
			var rows strings.Builder
			for i := 20 * batch; i < 20*(batch+1); i++ {
				fmt.Fprintf(&rows, `{"x": %d, "y": %v}`+"\n", i%7, math.Sin(float64(i*i))*math.Exp(float64(i)/20))
			}
			s.learn(rows.String())
		}
		type prediction struct{ Prediction, Lower, Upper float64 }
		before := decode[prediction](s.want(200, "POST /v1/models/m/predict", `{"x": 2}`))
		s.restart()
		after := decode[prediction](s.want(200, "POST /v1/models/m/predict", `{"x": 2}`))
		wantNear(t, settings+" prediction", after.Prediction, before.Prediction, 1e-9)
		wantNear(t, settings+" upper", after.Upper, before.Upper, 1e-9)
		if notes := decode[struct{ Notes []string }](s.want(200, "GET /v1/models/m", "")).Notes; strings.Contains(fmt.Sprint(notes), "follow its record") != follows {
			t.Errorf("%s: got the notes %q", settings, notes)
		}
	}
}
