package server

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

// The rows follow log(y) = 1 + log(y two rows before)/2 exactly.
func TestLagsAndScale(t *testing.T) {
	s, logs := start(t).create(`{"formula": "log(y) ~ lag(log(y), 2)", "by": ["g"]}`), []float64{9, -7}
	for i := range 9 {
		logs = append(logs, 1+logs[i]/2)
	}
	for i, log := range logs[:9] {
		got := decode[struct{ Learned int }](s.want(200, "POST /v1/models/m/learn", fmt.Sprintf(`{"g": "a", "y": %v}`, math.Exp(log))))
		if got.Learned != min(i/2, 1) {
			t.Errorf("row %d: learned %d", i, got.Learned)
		}
		if i%4 == 1 {
			s.restart()
		}
	}
	type prediction struct {
		Prediction *float64
		StdError   *float64 `json:"std_error"`
	}
	wantNear(t, "the next row", *decode[prediction](s.want(200, "POST /v1/models/m/predict", `{"g": "a"}`)).Prediction, logs[9], 1e-9)
	got := decode[[]prediction](s.want(200, "POST /v1/models/m/predict?scale=response", "["+strings.Repeat(`{"g": "a"},`, 2)+`{"g": "a"}]`))
	wantNear(t, "the second in its units", *got[1].Prediction, math.Exp(logs[10]), 1e-9)
	if got[1].StdError != nil || got[2].Prediction != nil {
		t.Errorf("got %+v", got)
	}
	s.want(400, "POST /v1/models/m/predict?scale=own", `{"g": "a"}`)
}
