package server

import (
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
)

func TestProgressScoresEachRowBeforeLearningIt(t *testing.T) {
	s := start(t).create(`{"formula": "y ~ x + kind"}`)
	for from := 0; from < 2000; from += 10 {
		s.learn(objects(from, from+10))
	}
	got := decode[struct {
		Score struct {
			Scored         int
			Coverage, RMSE float64
		}
		History []moment
	}](s.want(200, "GET /v1/models/m/progress", ""))
	wantNear(t, "rows scored", float64(got.Score.Scored), 2000*16/17, 0.02)
	wantNear(t, "coverage", got.Score.Coverage, 0.95, 0.02)
	wantNear(t, "RMSE", got.Score.RMSE, 1, 0.07)
	if n := len(got.History); n < 20 || n > 50 {
		t.Fatalf("the history has %d moments", n)
	}
	want := must(fit("y ~ x + kind", formula.Options{}, objects(0, 20)).Fit().Summary(0.95))
	wantNear(t, "the slope's error after two requests", got.History[1].Coefficients[1].StdError, float64(want.Coefficients[1].StdError), 1e-12)
}

func TestProgressCountsWhatItDidNotScore(t *testing.T) {
	s := start(t).create(`{"formula": "y ~ x"}`)
	for _, rows := range []int{50, 100, 3, 5000, 2} {
		s.learn(line(rows, 2))
	}
	s.restart()
	if got := decode[progressReply](s.want(200, "GET /v1/models/m/progress", "")); len(got.Scoring) > 0 {
		t.Errorf("after a restart the counts are %v", got.Scoring)
	}
	for _, rows := range []int{100, 3, 1001, 5000, 2} {
		s.learn(line(rows, 2))
	}
	got := decode[progressReply](s.want(200, "GET /v1/models/m/progress?term=x", ""))
	for i := range got.Scoring {
		got.Scoring[i].Covered = 0
	}
	want := []coverageCount{{5155, 0, 0, 0, 0, 0, 0}, {5258, 103, 0, 0, 0, 0, 0}, {6259, 103, 0, 1001, 0, 0, 0}, {11259, 103, 0, 6001, 0, 0, 0}, {11261, 105, 0, 6001, 0, 0, 0}}
	if !slices.Equal(got.Scoring, want) {
		t.Errorf("the counts are %v, want %v", got.Scoring, want)
	}
	if c := got.History[0].Coefficients; len(c) != 1 || c[0].Term != "x" {
		t.Errorf("the history of x has %v", c)
	}
}

func TestWhichModelsHaveAHistory(t *testing.T) {
	for _, c := range []struct {
		settings    string
		levels      int
		least, most int
	}{
		{``, 64, 6, 10},
		{``, 100, 0, 0},
		{`, "window": 4000`, 3, 6, 10},
		{`, "window": 4000`, 100, 0, 0},
		{`, "by": "shop"`, 3, 0, 0},
	} {
		s, table := start(t).create(`{"formula": "y ~ kind"`+c.settings+`}`), "kind,shop,y\n"
		for i := range 500 {
			table += fmt.Sprintf("k%d,s,%d\n", i%c.levels, i%7)
		}
		for range 10 {
			s.learn(table)
		}
		if n := len(decode[progressReply](s.want(200, "GET /v1/models/m/progress", "")).History); n < c.least || n > c.most {
			t.Errorf("%+v has %d moments", c, n)
		}
	}
}

func TestTheEdgesOfScoringOutlastThinning(t *testing.T) {
	p := progress{scoring: []coverageCount{{}}}
	score := func(requests int) {
		for range requests {
			p.count(10, formula.Record{Scored: 10})
		}
	}
	score(10_000)
	p.count(1001, formula.Record{})
	score(100_000)
	for _, edge := range []coverageCount{{100_000, 100_000, 0, 0, 0, 0, 0}, {101_001, 100_000, 0, 1001, 0, 0, 0}} {
		if !slices.Contains(p.scoring, edge) {
			t.Errorf("%v is lost", edge)
		}
	}
	for range 3000 {
		p.count(1001, formula.Record{})
		score(1)
	}
	if len(p.scoring) > mostCounts+2 {
		t.Errorf("there are %d counts", len(p.scoring))
	}
}

func TestAHistoryIsSmallAndDenseAtBothEnds(t *testing.T) {
	const step, now = 100, 10_000_000
	var rows []int64
	for n := int64(step); n <= now; n += step {
		rows = thin(append(rows, n), func(n int64) int64 { return n }, nil)
	}
	if len(rows) > 400 || rows[0] != step || rows[len(rows)-1] != now {
		t.Fatalf("%d points, from %d to %d", len(rows), rows[0], rows[len(rows)-1])
	}
	for i, to := range rows[1:] {
		if from := rows[i]; to-from > max(step, min(from/8, (now-to)/16)) {
			t.Errorf("there is no point between %d and %d", from, to)
		}
	}
}

func TestGroupsAreSearched(t *testing.T) {
	s := start(t).create(`{"formula": "y ~ 1", "by": ["town", "shop"]}`)
	s.want(200, "GET /v1/models/m/groups", "").has(`"groups":[]`)
	table := "town,shop,y\n"
	for i := range 150 {
		table += fmt.Sprintf("Köln,s%03d,1\nOslo,s%03[1]d,1\n", i)
	}
	s.learn(table)
	for _, c := range []struct {
		search, first   string
		listed, matches int
	}{
		{"", "Köln s000", 100, 300},
		{"oslo", "Oslo s000", 100, 150},
		{" S14  KÖ", "Köln s140", 10, 10},
		{"Oslo, s007", "Oslo s007", 1, 1},
		{"Bergen", "", 0, 0},
	} {
		got := decode[struct {
			Groups  [][]string
			Matches int
		}](s.want(200, "GET /v1/models/m/groups?search="+url.QueryEscape(c.search), ""))
		if len(got.Groups) != c.listed || got.Matches != c.matches || c.listed > 0 && strings.Join(got.Groups[0], " ") != c.first {
			t.Errorf("%q finds %v", c.search, got)
		}
	}
	start(t).create(`{"formula": "y ~ x"}`).want(200, "GET /v1/models/m/groups", "").has(`"groups":[]`)
}

// nudge makes the bandit "b". Its arm "early" pays 12 − hour, and "late" hour − 12.
func (s *service) nudge() {
	s.want(201, "PUT /v1/bandits/b", `{"arms": ["early", "late", "<b>never</b>"], "features": ["hour"]}`)
	var rewards []string
	for i := range 100 {
		hour, noise := i%20, math.Sin(float64(i))
		for arm, reward := range []int{12 - hour, hour - 12, -20} {
			rewards = append(rewards, fmt.Sprintf(`{"arm": %q, "features": {"hour": %d}, "reward": %v}`,
				[]string{"early", "late", "<b>never</b>"}[arm], hour, float64(reward)+noise))
		}
	}
	s.want(200, "POST /v1/bandits/b/reward", "["+strings.Join(rewards, ",")+"]")
}

func TestBeliefsAreThoseThatChoose(t *testing.T) {
	s := start(t)
	s.nudge()
	read := func(query string) []belief {
		return decode[struct{ Arms []belief }](s.want(200, "GET /v1/bandits/b/progress"+query, "")).Arms
	}
	for query, want := range map[string]float64{"": 12 - 9.5, "?at=19": 12 - 19} {
		if early := read(query)[0]; early.Rewards != 100 || !(float64(early.Lower) < want && want < float64(early.Upper) && early.Upper-early.Lower < 4) {
			t.Errorf("%q: %+v, want about %v", query, early, want)
		}
	}
	// Where the arms' lines cross, each wins some of the time.
	const choices = 4000
	s.want(200, "POST /v1/bandits/b/choose", "["+strings.Repeat(`{"features": {"hour": 12.1}},`, choices)[:29*choices-1]+"]")
	arms := read("?at=12.1")
	for _, arm := range arms {
		wantNear(t, "the chance of "+arm.Arm, arm.Chance, float64(arm.Chosen)/choices, 0.06)
	}
	if arms[0].Chosen < 400 || arms[1].Chosen < 400 || arms[0].Chosen+arms[1].Chosen != choices {
		t.Errorf("the arms are %+v", arms)
	}
	s.want(200, "DELETE /v1/bandits/b/arms/late", "")
	s.want(200, "PUT /v1/bandits/b/arms/late", "")
	if late := read("")[2]; late.Chosen != 0 || late.Rewards != 0 {
		t.Errorf("an arm that was added again is %+v", late)
	}
	for _, query := range []string{"at=1&at=2", "at=Inf", "at=noon"} {
		s.want(400, "GET /v1/bandits/b/progress?"+query, "").has(`"field":"at"`)
	}
}

func TestRepeatedRowsAreNotCalledSkipped(t *testing.T) {
	s := start(t).create(`{"formula": "y ~ x", "id": "k"}`)
	for i, c := range []struct {
		rows      string
		fruitless int
	}{{"a,1,2\nb,2,3\n", 0}, {"a,1,2\n", 0}, {"c,3,\n", 1}, {"d,,4\n", 2}, {"b,2,3\nd,,4\n", 0}} {
		s.learn("k,x,y\n" + c.rows)
		if got := decode[progressReply](s.want(200, "GET /v1/models/m/progress", "")).Fruitless; got != c.fruitless {
			t.Errorf("after request %d: %d are fruitless, want %d", i+1, got, c.fruitless)
		}
	}
}
