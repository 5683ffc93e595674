package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/browsertest"
)

// An event is a row with a response for each family. Some lack x.
type event struct {
	T     int      `json:"t"`
	X     *float64 `json:"x"`
	Shop  string   `json:"shop"`
	Y     float64  `json:"y"`
	Count float64  `json:"count"`
	Hit   float64  `json:"hit"`
}

func events(from, to int) (rows []event) {
	for i := from; i < to; i++ {
		rng := rand.New(rand.NewPCG(uint64(i), 11))
		x, shop := rng.NormFloat64(), rng.IntN(3)
		e := event{T: i, X: &x, Shop: fmt.Sprint("s", shop), Y: 1 + 2*x + rng.NormFloat64(), Count: -1}
		for wait := 0.0; wait < math.Exp(0.5*x+0.3*float64(shop)); wait += rng.ExpFloat64() {
			e.Count++
		}
		if rng.Float64()*(1+math.Exp(1-x)) < 1 {
			e.Hit = 1
		}
		if i%17 == 5 {
			e.X = nil
		}
		rows = append(rows, e)
	}
	return rows
}

func asJSON(rows []event) string {
	if len(rows) == 1 {
		return string(must(json.Marshal(rows[0])))
	}
	return string(must(json.Marshal(rows)))
}

// However the rows are cut into requests, and by whichever way these reach the model, they teach
// it as a stream does, have a stream's surprises, and leave the same model after a restart.
func TestRequestsAreAStream(t *testing.T) {
	cuts := []int{0, 1, 2, 40, 41, 42, 45, 1300, 1301, 1310, 1311}
	for _, c := range []struct {
		formula string
		options formula.Options
		last    int
	}{
		{"y ~ x + offset(t)", formula.Options{}, 11_000}, // which is too long for the log
		{"y ~ x", formula.Options{By: []string{"shop"}, ID: "t"}, 0},
		{"y ~ x + lag(y, 1)", formula.Options{}, 0},
		{"y ~ x", formula.Options{Family: "student"}, 0},
		{"hit ~ x + shop", formula.Options{Family: "binomial"}, 11_000},
		{"count ~ x", formula.Options{Family: "poisson", By: []string{"shop"}}, 0},
		{"count ~ x + shop", formula.Options{Family: "negative-binomial", HalfLife: "300"}, 0},
	} {
		cuts := append(slices.Clip(cuts), cmp.Or(c.last, 1320))
		rows, stream := events(0, slices.Max(cuts)), must(formula.New(c.formula, c.options))
		want := make([]float64, len(rows))
		for i, d := range must(stream.Step(rows, formula.Observation)) {
			want[i] = d.Surprise(map[byte]float64{'y': rows[i].Y, 'h': rows[i].Hit, 'c': rows[i].Count}[c.formula[0]])
		}
		for _, way := range []string{"plain", "surprise", "keyed"} {
			t.Run(c.formula+" "+c.options.Family+" "+way, func(t *testing.T) {
				settings := must(json.Marshal(map[string]any{"formula": c.formula, "family": c.options.Family, "by": c.options.By, "id": c.options.ID, "half_life": c.options.HalfLife}))
				s, got := start(t).create(string(settings)), []*float64{}
				for k := range cuts[1:] {
					request, body, headers := "POST /v1/models/m/learn?surprise="+fmt.Sprint(way != "plain"), asJSON(rows[cuts[k]:cuts[k+1]]), []string{}
					if way == "keyed" {
						headers = []string{"Idempotency-Key", fmt.Sprint(k)}
					}
					first := s.want(200, request, body, headers...)
					if got = append(got, decode[struct{ Surprise []*float64 }](first).Surprise...); way == "keyed" && s.want(200, request, body, headers...).text != first.text {
						t.Errorf("the retry of request %d has another reply", k)
					}
					if cuts[k+1] == 1311 {
						before := s.file()
						if s.restart(); s.file() != before {
							t.Error("a restart has changed the model")
						}
					}
				}
				for _, group := range stream.Fit().Groups() {
					ours, theirs := must(s.model().Fit().Summary(0.95, group...)), must(stream.Fit().Summary(0.95, group...))
					for j, c := range theirs.Coefficients {
						wantNear(t, c.Term, ours.Coefficients[j].Estimate, float64(c.Estimate), 1e-7)
					}
				}
				if (way == "plain") != (len(got) == 0) || len(got) > 0 && len(got) != len(rows) {
					t.Fatalf("got %d surprises for %d rows", len(got), len(rows))
				}
				for i := 0; i < len(got) && !t.Failed(); i++ {
					wantNear(t, fmt.Sprint("surprise ", i), *cmp.Or(got[i], new(math.NaN())), want[i], 1e-6)
				}
			})
		}
	}
}

func TestSurpriseIsNullForARepeatedRow(t *testing.T) {
	s := start(t).create(`{"formula": "y ~ 1", "id": "t", "noise_sd": 1}`)
	s.learn(`{"t": 1, "y": 0}`)
	for id, headers := range [][]string{nil, {"Idempotency-Key", "k"}} {
		s.want(200, "POST /v1/models/m/learn?surprise=true", fmt.Sprintf("t,y\n1,5\n%d,0\n9,\n", 2+id), headers...).has(`"surprise":[null,1,null]`)
	}
	s.want(200, "POST /v1/models/m/learn?surprise=true", "[]").has(`"surprise":[]`)
}

// With a known noise and responses of 1, the first of which was 0, a surprise tells how many rows came before.
func TestEachKeyedSurpriseFollowsAllEarlierRows(t *testing.T) {
	const clients = 24
	s := start(t).create(`{"formula": "y ~ 1", "noise_sd": 1}`)
	s.learn(`{"y": 0}`)
	got := make([]float64, clients)
	var all sync.WaitGroup
	for i := range got {
		all.Go(func() {
			got[i] = decode[struct{ Surprise []float64 }](s.want(200, "POST /v1/models/m/learn?surprise=true", `{"y": 1}`, "Idempotency-Key", fmt.Sprint(i))).Surprise[0]
		})
	}
	all.Wait()
	slices.Sort(got)
	for i, surprise := range got {
		n := float64(i + 1)
		wantNear(t, fmt.Sprint("surprise ", i), surprise, math.Erfc(1/n/math.Sqrt(2+2/n)), 1e-9)
	}
}

func TestResponsesOfYesOrNo(t *testing.T) {
	for _, c := range []struct{ no, yes, outcomes string }{
		{`0`, `1`, `null`}, {`false`, `true`, `null`}, {`"No"`, `"Yes"`, `null`}, {`"ham"`, `"spam"`, `null`}, {`"stay"`, `"go"`, `["stay", "go"]`},
	} {
		t.Run(c.yes, func(t *testing.T) {
			settings := `{"formula": "y ~ 1", "family": "binomial", "outcomes": ` + c.outcomes + `}`
			s, no, yes := start(t).create(settings), `{"y": `+c.no+`}`, `{"y": `+c.yes+`}`
			s.learn(`{"y": null}`).has(`"skipped":1`)
			if c.yes == `"spam"` {
				s.want(400, "POST /v1/models/m/learn", yes).has("name both words with outcomes")
				s.learn("[" + yes + "," + no + "]")
			}
			for range 10 {
				for _, row := range []string{yes, no, no + "\n" + no} {
					s.learn(row)
				}
			}
			s.want(400, "POST /v1/models/m/learn", `{"y": "maybe"}`).has(`"field":"y"`)
			s.want(400, "POST /v1/models/m/learn", `{"y": 2}`).has(`"field":"y"`)
			before := s.file()
			if s.restart(); s.file() != before {
				t.Error("a restart has changed the model")
			}
			s.want(200, "PUT /v1/models/m", settings)
			s.want(200, "GET /v1/models/m", "").has(`"family":"binomial"`, `"yes":"`+strings.NewReplacer(`"`, "", "true", "TRUE").Replace(c.yes)+`"`, `"ratio":{`)
			wantNear(t, "the probability", decode[struct{ Prediction float64 }](s.want(200, "POST /v1/models/m/predict", `{"z": 0}`)).Prediction, 0.25, 0.03)
		})
	}
}

func TestTheHintComesOnce(t *testing.T) {
	for _, c := range []struct {
		settings    string
		rows, hints int // in a request, and in all
	}{{`"hit ~ x"`, 1, 1}, {`"count ~ x"`, 30, 1}, {`"hit ~ x"`, 11_000, 1}, {`"y ~ x"`, 30, 0}, {`"hit ~ x", "family": "normal"`, 30, 0}} {
		s, hints := start(t).create(`{"formula": `+c.settings+`}`), 0
		for from := 0; from < max(40, 3*c.rows); from += c.rows {
			hints += strings.Count(s.learn(asJSON(events(from, from+c.rows))).text, "; family ")
			if from == max(30, c.rows) {
				s.restart()
			}
		}
		if hints != c.hints {
			t.Errorf("%s in requests of %d rows got %d hints, want %d", c.settings, c.rows, hints, c.hints)
		}
	}
}

func TestAFamilysPage(t *testing.T) {
	browser := browsertest.Start(t)
	open := func(t *testing.T, settings string) (tab, progressReply) {
		s := start(t).create(settings)
		for from, to := 0, 8; to < 5000; from, to = to, to+1+to/8 {
			s.learn(asJSON(events(from, to)))
		}
		return s.open(browser, "/models/m?span=all"), decode[progressReply](s.want(200, "GET /v1/models/m/progress", ""))
	}
	t.Run("binomial", func(t *testing.T) {
		p, progress := open(t, `{"formula": "hit ~ x", "family": "binomial"}`)
		p.says("#family", "1 counts as yes")
		p.says("#rmse", fmt.Sprintf("%.4g", *progress.Score.LogLoss))
		p.says("#ratio-name", "Odds ratio")
		p.says("#weights [data-key=x] .ratio", fmt.Sprintf("%.2f (", math.Exp(float64(progress.Summary.Coefficients[1].Estimate))))
		p.says("#chart-name", "Log loss")
		// The true model's log loss is 0.53, and that of its mean rate 0.61.
		for line, want := range map[string]float64{"path.coverage": 0.53, ".target": 0.61} {
			corners := p.marks("#coverage", line)[0]
			wantNear(t, line, corners[len(corners)-1][1], want, 0.04)
		}
		p.fits("binomial")
	})
	t.Run("poisson", func(t *testing.T) {
		p, progress := open(t, `{"formula": "count ~ x + shop", "family": "poisson"}`)
		p.says("#ratio-name", "Rate ratio")
		p.says("#chart-key", "edge")
		last := progress.Scoring[len(progress.Scoring)-1]
		wantNear(t, "the chart's coverage", float64(last.Covered)/float64(last.Scored), 0.95, 0.01)
		p.fits("poisson")
	})
	t.Run("student", func(t *testing.T) {
		p, _ := open(t, `{"formula": "y ~ x", "family": "student"}`)
		p.says("#family", "outlier")
		p.lacks("#ratio-name, .ratio")
	})
}
