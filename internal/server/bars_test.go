package server

import (
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"

	"github.com/blr-go/blr/formula"
)

func TestBarsLearnAndPredictAtOnce(t *testing.T) {
	const levels = 3000
	rows := func(from, to int) string {
		var text strings.Builder
		text.WriteString("g,x,y\n")
		for i := from; i < to; i++ {
			x := math.Sin(float64(i))
			fmt.Fprintf(&text, "g%d,%v,%v\n", i%levels, x, float64(i%levels%5)+2*x+0.1*math.Cos(float64(i*i)))
		}
		return text.String()
	}
	s := start(t).create(`{"formula": "y ~ x + (1 | g)"}`)
	s.learn(rows(0, 3*levels))
	var clients sync.WaitGroup
	clients.Go(func() {
		for i := range 40 {
			s.learn(rows(3*levels+i, 3*levels+i+1))
		}
	})
	clients.Go(func() {
		for range 4 {
			s.want(200, "GET /v1/models/m", "").has(`"spreads":[{"group":"g","term":"(Intercept)","sd":1.41`)
		}
	})
	for range 40 {
		known := decode[struct{ Prediction, Upper float64 }](s.want(200, "POST /v1/models/m/predict", `{"g": "g4", "x": 0}`))
		fresh := decode[struct{ Prediction, Upper float64 }](s.want(200, "POST /v1/models/m/predict", `{"g": "new", "x": 0}`))
		wantNear(t, "a known level", known.Prediction, 4, 0.1)
		wantNear(t, "a new level's upper bound", fresh.Upper, 2+1.96*math.Sqrt2, 0.05)
	}
	clients.Wait()
	s.restart()
	s.wantRows(3*levels + 40)
	if listed := decode[formula.Summary](s.want(200, "GET /v1/models/m?each_level=true", "")).Levels; len(listed) != levels {
		t.Errorf("%d levels are listed", len(listed))
	}
}
