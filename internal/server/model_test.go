package server

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
)

type prediction struct {
	Prediction   formula.Float
	StdError     formula.Float `json:"std_error"`
	Lower, Upper formula.Float
	PAbove       formula.Float `json:"p_above"`
}

func TestTheLifeOfAModel(t *testing.T) {
	s := start(t).create(`{"formula": "y ~ x"}`)
	s.want(200, "POST /v1/models/m/predict", `{"x": 1}`).has(`"lower":null,"upper":null`)
	s.learn(five).has(`{"learned":5,"skipped":0}`)
	s.want(200, "PUT /v1/models/m", `{"formula": "y~1+x"}`).has(`"rows":5`)
	for _, other := range []string{`{"formula": "y ~ z"}`, `{"formula": "y ~ x", "half_life": 9}`, `{"formula": "y ~ x", "prior": "auto"}`} {
		s.want(409, "PUT /v1/models/m", other).has("differ")
	}
	s.restart()

	summary := decode[formula.Summary](s.want(200, "GET /v1/models/m", ""))
	wantNear(t, "slope", summary.Coefficients[1].Estimate, 0.6, 1e-14)
	wantNear(t, "its lower bound", summary.Coefficients[1].Lower, -0.3001317, 1e-6)
	p := decode[prediction](s.want(200, "POST /v1/models/m/predict?threshold=4", `{"x": 3}`))
	wantNear(t, "upper", p.Upper, 7.118148, 1e-6)
	wantNear(t, "p_above", p.PAbove, 0.5, 1e-12)
	p = decode[prediction](s.want(200, "POST /v1/models/m/predict?interval=mean&level=0.95", `{"x": 3}`))
	wantNear(t, "the mean's upper", p.Upper, 5.272979, 1e-6)
	s.want(200, "GET /v1/models", "").has(`{"models":[{"name":"m","formula":"y ~ x","rows":5,"skipped":0,"groups":1}]}`)

	s.want(204, "DELETE /v1/models/m", "")
	s.want(404, "DELETE /v1/models/m", "")
	s.restart()
	s.want(404, "POST /v1/models/m/learn", five).has(`no model \"m\"`)
	s.create(`{"formula": "y ~ x"}`).wantRows(0)
}

func compressed(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(io.WriteString(w, text))
	must(0, w.Close())
	return out.String()
}

func TestEveryFormatTeachesTheSame(t *testing.T) {
	const first = "day,g,ok,x,y\n2024-01-01,a,true,1,1\n2024-01-02,2b,false,2,3\n"
	rows := []string{
		`{"day": "2024-01-05", "g": "a", "ok": true, "x": 1e1, "y": 2.5}`,
		`{"y": 4, "x": null, "ok": false, "g": "2b", "day": "2024-01-06"}`,
		`{"day": "2024-01-09", "g": " c, \"d\"", "ok": "TRUE", "x": "-3", "y": 0.125, "unused": [1]}`,
		`{"Day": "2024-02-01", "g": "2b", "ok": false, "x": 7, "y": 9}`,
	}
	const csv = "day,g,ok,x,y\n2024-01-05,a,true,10,2.5\n2024-01-06,2b,false,,4\n2024-01-09,\"c, \"\"d\"\"\",TRUE,-3,0.125\n2024-02-01,2b,false,7,9\n"
	lines := strings.ReplaceAll(strings.Join(rows, "\n"), "Day", "day")
	want := saved(fit("y ~ .", formula.Options{}, first, csv))
	for name, bodies := range map[string][]string{
		"CSV": {csv}, "gzip": {compressed(csv)}, "JSON Lines": {lines}, "objects": rows,
		"array":  {"[" + strings.ReplaceAll(lines, "\n", ",") + "]", "[]"},
		"pretty": {strings.ReplaceAll(lines, `{"`, "{\n  \"")},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t).create(`{"formula": "y ~ ."}`)
			s.want(400, "POST /v1/models/m/learn", "y,other\n1,2\nbad,3\n") // and so does not decide what "." stands for
			s.want(400, "POST /v1/models/m/predict", "y,other\n1,2\n")
			for _, body := range append([]string{first}, bodies...) {
				s.learn(body)
			}
			if got := s.file(); !reflect.DeepEqual(learnedIn(got), learnedIn(want)) {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

// learnedIn returns what a model file has learned, without how its rows came or were predicted.
func learnedIn(file string) (learned struct {
	Dot, Terms, Kinds any
	Groups            []struct{ Rows, Skipped, Cells, Sums any }
}) {
	must(0, json.Unmarshal([]byte(file), &learned))
	return learned
}

func TestPredictionsComeInTheFormOfTheirRows(t *testing.T) {
	s := start(t).create(`{"formula": "y ~ x"}`)
	s.learn(five)
	list := decode[[]prediction](s.want(200, "POST /v1/models/m/predict", `[{"x": 1}, {"z": 2}, {"x": 3}]`))
	for i, want := range []float64{2.8, math.NaN(), 4} {
		wantNear(t, fmt.Sprint("row ", i), list[i].Prediction, want, 1e-14)
	}
	for _, c := range []struct{ body, sentAs, want, opening string }{
		{`{"x": 3}`, "", "application/json", `{"prediction":4,`},
		{"{\n\"x\": 3\n}", "", "application/json", `{"prediction":4,`},
		{`{"x": 3}`, "application/x-ndjson", "application/x-ndjson", `{"prediction":4,`},
		{"{\"x\": 3}\n{\"x\": 3}", "", "application/x-ndjson", `{"prediction":4,`},
		{`[{"x": 3}]`, "", "application/json", `[{"prediction":4,`},
		{compressed(`[{"x": 3}]`), "application/json", "application/json", `[{"prediction":4,`},
		{`[ ]`, "", "application/json", `[]`},
		{"id,x\nq,3\n", "", "text/csv; charset=utf-8", "id,x,prediction,std_error,lower,upper\nq,3,4,"},
	} {
		got := s.want(200, "POST /v1/models/m/predict", c.body, "Content-Type", c.sentAs)
		if got.header.Get("Content-Type") != c.want || !strings.HasPrefix(got.text, c.opening) {
			t.Errorf("%q: got %s %q", c.body, got.header.Get("Content-Type"), got.text)
		}
	}
	s.want(200, "POST /v1/models/m/predict?columns=x,id&decimal=,&na=-9", "3,0;q\n-9;r\n").has("q,4,", "r,,,,")
}

// kinds are models with each way to forget, and so each way to take a large body.
var kinds = map[string]struct {
	settings string
	options  formula.Options
}{
	"plain":     {``, formula.Options{}},
	"groups":    {`, "by": "shop", "prior": "normal(0,5)"`, formula.Options{By: []string{"shop"}, Priors: []string{"normal(0,5)"}}},
	"half-life": {`, "half_life": 500`, formula.Options{HalfLife: "500"}},
	"clock":     {`, "half_life": "10m", "time": "t", "by": ["shop"]`, formula.Options{HalfLife: "10m", Time: "t", By: []string{"shop"}}},
	"window":    {`, "window": 300`, formula.Options{Window: 300}},
}

func TestARequestIsLearnedWholeOrNotAtAll(t *testing.T) {
	const large = 16_000
	cuts := []int{0, 1, 2, 3, 40, 41, 2000, 2000 + large, 2001 + large}
	all := strings.SplitAfter(objects(0, cuts[len(cuts)-1]), "\n")
	for name, kind := range kinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t).create(`{"formula": "y ~ x + kind"` + kind.settings + `}`)
			for i, to := range cuts[1:] {
				body, before := strings.Join(all[cuts[i]:to], ""), s.file()
				s.want(400, "POST /v1/models/m/learn", body+`{"t": 1, "x": 1e300, "kind": "a", "shop": "s", "y": 1}`).
					has(fmt.Sprintf(`"row":%d,"field":"x"`, to-cuts[i]+1))
				if s.file() != before {
					t.Fatalf("a request that failed after %d rows changed the model", to-cuts[i])
				}
				s.learn(body)
			}
			want := fit("y ~ x + kind", kind.options, strings.Join(all, ""))
			wantSameFit(t, s.model(), want)
			s.restart()
			wantSameFit(t, s.model(), want)

			got := decode[prediction](s.want(200, "POST /v1/models/m/predict", `{"x": 0.5, "kind": "b", "shop": "s1"}`))
			d := must(want.Fit().Predict(formula.NewBatch(formula.Numbers("x", 0.5), formula.Texts("kind", "b"), formula.Texts("shop", "s1")), formula.Observation))[0]
			wantNear(t, "prediction", got.Prediction, d.Loc, 1e-10)
			wantNear(t, "its error", got.StdError, d.Scale, 1e-10)
		})
	}
}

func TestASmallBodyThatUnpacksToManyRows(t *testing.T) {
	s := start(t).create(`{"formula": "y ~ x"}`)
	s.learn(five)
	const rows = mostLoggedMemory/loggedCellBytes/2 + 1
	s.learn(compressed("x,y\n" + strings.Repeat("1,2\n", rows)))
	s.restart()
	s.wantRows(5 + rows)
}

func TestRowsThatTheModelCannotTakeNeverReachTheLog(t *testing.T) {
	s := start(t).create(`{"formula": "y ~ factor(x) + (1 | x)"}`)
	s.learn(five)
	body := "x,y\n"
	for level := range formula.MaxWeights {
		body += fmt.Sprintln(level, ",1")
	}
	s.want(400, "POST /v1/models/m/learn", body).has("which is the limit")

	s.want(201, "PUT /v1/models/clock", `{"formula": "y ~ 1", "half_life": "1h", "time": "t"}`)
	s.want(400, "POST /v1/models/clock/learn", `{"t": 1700000000000, "y": 1}`).has("too large to be seconds")
	s.want(200, "POST /v1/models/clock/learn", `{"t": 1700000000, "y": 1}`)
	s.want(400, "POST /v1/models/clock/learn", `{"t": 4000000000, "y": 1}`).has("max_time")
	s.want(400, "POST /v1/models/clock/learn", "t,y\n1600000000,1\n1600000001,2\n").has("too old to count", "1700000000")
	s.want(200, "POST /v1/models/clock/learn", "t,y\n1600000000,1\n1700000001,2\n")
	s.restart()
	s.wantRows(5)
}

func TestErrorsNameTheRowAndTheField(t *testing.T) {
	s := start(t).create(`{"formula": "y ~ log(x)", "weights": "w"}`)
	s.learn(`{"x": 1, "y": 1, "w": 1}`)
	const learn = "POST /v1/models/m/learn"
	for _, c := range []struct {
		request, body string
		row           int
		field, says   string
	}{
		{learn, "x,y,w\n1,2,1\n3kg,4,1\n", 2, "x", "body:3"},
		{learn, `[{"x": 1, "y": 1, "w": 1}, {"x": 1, "y": "many", "w": 1}]`, 2, "y", "many"},
		{learn, `{"x": 0, "y": 1, "w": 1}`, 1, "x", "log(x) is -Inf"},
		{learn, `{"x": 1, "y": 1, "w": -1}`, 1, "w", "positive"},
		{learn, `{"ex": 1, "y": 1, "w": 1}`, 0, "x", "nearest names are ex"},
		{learn, "{\"x\": 1, \"y\": 1, \"w\": 1}\n{\"x\": 1,", 2, "", "not one JSON object"},
		{learn, `[{"x": 1, "y": 1, "w": 1}`, 0, "", "cut short"},
		{learn, "", 0, "", "empty"},
		{learn + "?skip_bad=1", five, 0, "skip_bad", "no parameter"},
		{"POST /v1/models/m/predict", "x\n1\n-1\n", 2, "x", "NaN"},
		{"POST /v1/models/m/predict?level=95", `{"x": 1}`, 0, "level", "between 0 and 1"},
		{"POST /v1/models/m/predict?interval=wide", `{"x": 1}`, 0, "interval", "prediction or mean"},
		{"GET /v1/models/m/sample?n=0", "", 0, "n", "from 1"},
		{"GET /v1/models/m/sample", "", 0, "", "too few rows"},
		{"POST /v1/models/m/merge", five, 0, "", "not a blr model"},
		{"PUT /v1/models/n", `{"formula": "y ~ x", "halflife": 3}`, 0, "halflife", "no field"},
		{"PUT /v1/models/n", `{"formula": "y ~ x", "noise_sd": "3"}`, 0, "noise_sd", "string"},
		{"PUT /v1/models/n", `{"formula": "y ~ x"} {}`, 0, "", "more follows"},
		{"PUT /v1/models/n", `{"formula": "y ~ x +"}`, 0, "", "y ~ x +"},
		{"PUT /v1/models/n", ``, 0, "formula", "needs a formula"},
		{"PUT /v1/models/a%2Fb", `{"formula": "y ~ x"}`, 0, "name", "a/b"},
	} {
		got := decode[struct {
			Error, Field string
			Row          int
		}](s.want(400, c.request, c.body))
		if got.Row != c.row || got.Field != c.field || !strings.Contains(got.Error, c.says) {
			t.Errorf("%s %q: got %+v", c.request, c.body, got)
		}
	}
	s.wantRows(1)
	s.want(404, "GET /v1/models/m?group=a", "").has("has no groups")
	s.want(404, "GET /v2", "")
	if got := s.want(405, "GET /v1/models/m/learn", "").header.Get("Allow"); got != "POST" {
		t.Errorf("Allow is %q", got)
	}
}

func TestAModelFileGoesOnLearningHere(t *testing.T) {
	s := start(t)
	s.want(201, "PUT /v1/models/m/file", saved(fit("y ~ x + kind", formula.Options{}, objects(0, 50))))
	s.want(409, "PUT /v1/models/m/file", s.file())
	s.learn(objects(50, 60))
	part := saved(fit("y ~ kind + x", formula.Options{}, objects(60, 100)))
	for range 2 {
		s.want(200, "POST /v1/models/m/merge", part, "Idempotency-Key", "k").has(`{"learned":38,"skipped":2}`)
	}
	s.want(409, "POST /v1/models/m/merge", saved(fit("y ~ x", formula.Options{}, five))).has("formulas differ")
	s.learn(objects(100, 101))
	s.restart()
	wantSameFit(t, s.model(), fit("y ~ x + kind", formula.Options{}, objects(0, 101)))
}

func TestGroupsAndDraws(t *testing.T) {
	s := start(t).create(`{"formula": "y ~ x", "by": ["shop", "kind"]}`)
	s.want(200, "GET /v1/models/m/progress", "").has(`"summary":null`)
	s.learn(objects(0, 900))
	if lines := strings.Count(s.want(200, "GET /v1/models/m", "").text, "\n"); lines != 9 {
		t.Errorf("got %d summaries, want 9", lines)
	}
	s.want(404, "GET /v1/models/m?group=s1", "").has("one level for each", `"field":"group"`)
	s.want(404, "GET /v1/models/m?group=s1&group=z", "").has("no group")
	const group = "group=s1&group=b"
	slope := decode[formula.Summary](s.want(200, "GET /v1/models/m?level=0.5&"+group, "").has(`{"kind":"b","shop":"s1"}`)).Coefficients[1]

	const n = 2000
	draws := s.want(200, fmt.Sprintf("GET /v1/models/m/sample?seed=1&n=%d&%s", n, group), "")
	within := 0.0
	for line := range strings.Lines(draws.text) {
		if x := decode[struct{ X formula.Float }](reply{t: t, text: line}).X; slope.Lower < x && x < slope.Upper {
			within++
		}
	}
	wantNear(t, "the share of draws in the 50% interval", within/n, 0.5, 0.04)
	first, _, _ := strings.Cut(draws.text, "\n")
	s.want(200, "GET /v1/models/m/sample?seed=1&"+group, "").has(first)
	s.want(200, "GET /v1/models/m/sample?format=csv", "").has("shop,kind,(Intercept),x\ns0,a,")
}

func TestANumberIsNoLevelOfAColumnOfWords(t *testing.T) {
	large := func(row string) string { return "t,shop,x,y\n" + strings.Repeat(row, leastRewritten/len(row)+1) }
	for name, kind := range kinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t).create(`{"formula": "y ~ x"` + kind.settings + `}`)
			s.learn(`{"t": 1, "shop": "s", "x": "ERR", "y": 1}`)
			for _, body := range []string{`{"t": 1, "shop": "s", "x": 61, "y": 1}`, "t,shop,x,y\n1,s,1.5,1\n", large("1,s,1.5,1\n")} {
				s.want(400, "POST /v1/models/m/learn", body).has("a number in a column of words", `"row":1,"field":"x"`)
			}
			s.learn("t,shop,x,y\n1,s,None,1\n1,s,4K,1\n").has(`"learned":2`)

			// Parquet and Spark can declare that digits are codes.
			codes := must(formula.New("y ~ x", kind.options))
			must(0, codes.Learn(formula.NewBatch(formula.Numbers("t", 1), formula.Texts("shop", "s"), formula.Texts("x", "10115"), formula.Numbers("y", 1))))
			s.want(201, "PUT /v1/models/codes/file", saved(codes))
			for _, body := range []string{`{"t": 1, "shop": "s", "x": "20095", "y": 1}`, large("1,s,20095,1\n")} {
				s.want(200, "POST /v1/models/codes/learn", body)
			}
		})
	}
}

func TestAFileThatCurlHasMadeAFormIsRefused(t *testing.T) {
	const form = "application/x-www-form-urlencoded"
	s := start(t).create(`{"formula": "y ~ ."}`)
	s.want(400, "POST /v1/models/m/learn", "y,a,b1,2,34,5,6", "Content-Type", form).has("--data-binary")
	s.want(400, "POST /v1/models/m/learn", "--b\r\n\r\n"+five+"--b--\r\n", "Content-Type", "multipart/form-data; boundary=b").has("--data-binary")
	for _, body := range []string{five, compressed(five), `{"x": 1, "y": 1}`, `[{"x": 1, "y": 1}]`} {
		s.learn(body, "Content-Type", form)
	}
	s.want(200, "POST /v1/models/m/learn?columns=x,y", "1,2", "Content-Type", form)
	s.wantRows(13)
}

func TestAGroupThatCannotBeSolvedIsAnErrorAndNoBrokenConnection(t *testing.T) {
	s := start(t).create(`{"formula": "y ~ 1", "by": "g"}`)
	s.learn("g,y\na,1\nb,1e-170\nb,3e-170\nb,2e-170\n")
	s.want(400, "GET /v1/models/m", "").has("too small")
	s.want(200, "GET /v1/models/m?group=a", "")
}
