package server

import (
	"net/url"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
)

func TestContrast(t *testing.T) {
	const rows = "site,arm,y\nn,A,1\nn,A,3\nn,B,4\nn,B,6\nn,C,8\nn,C,10\ns,A,5\ns,A,7\ns,B,1\ns,B,3\n"
	s := start(t).create(`{"formula": "y ~ arm", "by": ["site"]}`)
	ask := func(status int, query string) reply { return s.want(status, "GET /v1/models/m/contrast?"+query, "") }
	ask(400, "what=arm").has("no rows")
	s.learn(rows)

	north := decode[formula.Contrast](ask(200, "what=arm&group=n&against=C&lower_is_better=true&level=0.9&each_level=true"))
	wantNear(t, "A less C", north.Pairs[0].Estimate.Estimate, -7, 1e-12)
	wantNear(t, "its 90% interval", north.Pairs[0].Upper, -7+2.353363435*1.414213562, 1e-8)
	if north.Levels[0].PBest < 0.9 {
		t.Errorf("the lowest is best with %v", north.Levels[0].PBest)
	}
	sum := decode[formula.Contrast](ask(200, "group=n&what="+url.QueryEscape("(arm[B] + arm[C])/2")))
	wantNear(t, "the expression", sum.Expression.Estimate.Estimate, 5, 1e-12)

	for query, lines := range map[string]int{"what=arm&each_pair=true&scale=response": 2, "what=arm[C]": 1, "what=arm&format=csv": 10} {
		if got := ask(200, query).text; strings.Count(got, "\n") != lines {
			t.Errorf("%s gives %s", query, got)
		}
	}
	ask(400, "").has(`"field":"what"`)
	ask(400, "what=arm[D]").has("no category or weight")
	ask(400, "what=arm&against=D").has("for against")
	ask(404, "what=arm&group=w")
}
