package server

import (
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"
)

func clicksOf(device string, best string) string {
	var rewards []string
	for i := range 400 {
		arm := []string{"small", "large"}[i%2]
		rewards = append(rewards, fmt.Sprintf(`{"arm": %q, "features": {"device": %q, "hour": %d}, "reward": %v}`, arm, device, i%23, i%20 < 2 || arm == best && i%20 < 10))
	}
	return "[" + strings.Join(rewards, ",") + "]"
}

// banners makes the bandit "b". Its arm "small" is clicked more on a phone, and "large" on a desktop.
func (s *service) banners() {
	s.want(201, "PUT /v1/bandits/b", `{"arms": ["small", "large"], "formula": "~ device + hour", "family": "binomial"}`).has(`"features":["device","hour"]`)
	s.want(200, choosePath, `{"features": {"device": "phone", "hour": 9}, "probability": true}`).has(`"probability":0.5`)
	s.want(200, rewardPath, clicksOf("phone", "small"))
	s.want(200, rewardPath, clicksOf("desktop", "large"))
}

func (s *service) beliefs(query string) []belief {
	return decode[struct{ Arms []belief }](s.want(200, "GET /v1/bandits/b/progress"+query, "")).Arms
}

func TestABanditLearnsLevelsAsTheyTurnUp(t *testing.T) {
	s := start(t)
	s.banners()
	if unseen := s.beliefs("?at=tablet&at=9"); unseen[0].Chance < 0.2 || unseen[1].Chance < 0.2 {
		t.Errorf("at a level that has had no reward: %+v", unseen)
	}
	for range 2 {
		s.want(200, rewardPath, clicksOf("tablet", "large"), "Idempotency-Key", "once")
	}
	s.want(200, rewardPath, clicksOf("phone", "small")) // this is replayed from the log
	before := s.beliefs("?at=phone&at=9")
	s.restart()
	wantNear(t, "the estimate after a restart", s.beliefs("?at=phone&at=9")[0].Estimate, float64(before[0].Estimate), 1e-9)
	wantNear(t, "the rate of clicks", before[0].Estimate, 0.5, 0.1)
	s.want(200, "PUT /v1/bandits/b/arms/new", "").has(`"rewards":{"large":800,"new":0,"small":800}`)
	for device, want := range map[string]string{"phone": "small", "desktop": "large", "tablet": "large"} {
		s.want(200, choosePath, `{"features": {"device": "`+device+`", "hour": 9, "other": 1}, "arms": ["small", "large"]}`).has(want)
	}
	s.want(200, "GET /v1/bandits/b/progress", "").has(`"at":[null,null]`)
	s.want(200, "PUT /v1/bandits/b", `{"arms": ["small", "large"], "formula": "click ~ device+hour", "family": "binomial"}`)
	for _, other := range []string{`"formula": "device + hour"`, `"formula": "device * hour", "family": "binomial"`, `"features": ["device", "hour"], "family": "binomial"`} {
		s.want(409, "PUT /v1/bandits/b", `{"arms": ["small", "large"], `+other+`}`)
	}
}

func TestNewLevelsMayComeAllAtOnce(t *testing.T) {
	s := start(t)
	s.want(201, "PUT /v1/bandits/b", `{"arms": ["a"], "formula": "x * g + factor(id) + on + factor(weekday(t))"}`)
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() {
			for j := range 6 {
				at := fmt.Sprintf(`"features": {"x": %d, "g": "g%d", "id": %d, "on": %v, "t": "2024-01-0%d"}`, j, i, j, j%2 == 0, 1+j)
				s.want(200, choosePath, "{"+at+"}")
				s.want(200, rewardPath, fmt.Sprintf(`{"arm": "a", %s, "reward": %d}`, at, i*j))
			}
		})
	}
	all.Wait()
	s.restart()
	s.want(200, "GET /v1/bandits/b", "").has(`"rewards":{"a":48}`)
	for i := range 8 {
		if got := s.beliefs(fmt.Sprintf("?at=5&at=g%d&at=5&at=false&at=2024-01-06", i))[0].Estimate; math.Abs(float64(got)-float64(5*i)) > 5 {
			t.Errorf("g%d: got %v, want %d", i, got, 5*i)
		}
	}
}

func TestAChoiceAmongSomeArmsHasItsProbability(t *testing.T) {
	s := start(t)
	s.nudge()
	const n = 1000
	question := `,{"features": {"hour": 12.1}, "arms": ["late", "early"], "probability": true}`
	counts, stated := map[string]float64{}, map[string]float64{}
	for _, made := range decode[[]choice](s.want(200, choosePath, "["+strings.Repeat(question, n)[1:]+"]")) {
		counts[made.Arm], stated[made.Arm] = counts[made.Arm]+1.0/n, made.Probability
	}
	if math.Abs(stated["early"]+stated["late"]-1) > 1e-9 || math.Abs(counts["late"]-stated["late"]) > 0.07 {
		t.Errorf("the shares are %v, and the probabilities %v", counts, stated)
	}
	s.want(200, choosePath, `{"features": {"hour": 0}, "arms": ["late"]}`).has(`{"arm":"late"}`)
	for _, arms := range []string{`[]`, `["late", "late"]`, `["noon"]`} {
		s.want(400, choosePath, `{"features": {"hour": 0}, "arms": `+arms+`}`).has(`"field":"arms"`)
	}
}

func TestABanditRefusesWhatItsFormulaCannotTake(t *testing.T) {
	s := start(t)
	for _, formula := range []string{"~ x +", "~ .", "log(y) ~ x", "~ (1 | g)", "~ offset(x)", "~ lag(x)", "~ 0 + x"} {
		s.want(400, "PUT /v1/bandits/b", `{"formula": "`+formula+`"}`).has(`"field":"formula"`)
	}
	s.want(400, "PUT /v1/bandits/b", `{"family": "poisson"}`).has(`"field":"family"`)
	s.want(400, "PUT /v1/bandits/b", `{"formula": "~ x", "features": ["z"]}`).has(`"field":"features"`)
	s.want(201, "PUT /v1/bandits/b", `{"arms": ["a"], "formula": "~ log(x) + g", "family": "binomial"}`)
	reward := func(features string) string { return `{"arm": "a", "reward": 1, "features": {` + features + `}}` }
	for bad, field := range map[string]string{
		reward(`"x": 1`):                                            "g",
		reward(`"x": 1, "g": null`):                                 "g",
		reward(`"x": 1, "g": ""`):                                   "g",
		reward(`"x": 1, "g": ["u"]`):                                "g",
		reward(`"x": 0, "g": "u"`):                                  "x",
		reward(`"x": "1", "g": "u"`):                                "x",
		reward(`"x": 1e999, "g": "u"`):                              "x",
		`{"arm": "a", "reward": 0.5}`:                               "reward",
		`{"arm": "z", "reward": 1, "features": {"x": 1, "g": "u"}}`: "arm",
	} {
		s.want(400, rewardPath, "["+reward(`"x": 1, "g": "u"`)+","+bad+"]").has(`"row":2,"field":"` + field + `"`)
	}
	var many []string
	for i := range 2001 {
		many = append(many, reward(fmt.Sprintf(`"x": 1, "g": "u%d"`, i)))
	}
	s.want(400, rewardPath, "["+strings.Join(many, ",")+"]").has("g would have 2001 levels")
	// None of those has made g a category.
	s.want(200, rewardPath, reward(`"x": 1, "g": 5`))
	s.want(400, choosePath, `{"features": {"x": 1, "g": "u"}}`).has(`"field":"g"`)
	s.want(200, "GET /v1/bandits/b", "").has(`"rewards":{"a":1}`)
}
