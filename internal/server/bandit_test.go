package server

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

const (
	choosePath = "POST /v1/bandits/b/choose"
	rewardPath = "POST /v1/bandits/b/reward"
)

func TestABanditLearnsWhichArmPaysWhen(t *testing.T) {
	s, rng := start(t), rand.New(rand.NewPCG(1, 1))
	s.want(201, "PUT /v1/bandits/b", `{"arms": ["early", "late"], "features": ["hour", "weekend"]}`)
	situation := func(hour int) string {
		return fmt.Sprintf(`"features": {"weekend": %v, "hour": %d}`, rng.IntN(2) == 0, hour)
	}
	for i := range 300 {
		hour := rng.IntN(24)
		features := situation(hour)
		arm := decode[struct{ Arm string }](s.want(200, choosePath, "{"+features+"}")).Arm
		paid := rng.NormFloat64()
		if arm == "late" {
			paid += float64(hour - 12)
		}
		for range 1 + i%2 {
			s.want(200, rewardPath, fmt.Sprintf(`{"arm": %q, %s, "reward": %v}`, arm, features, paid), "Idempotency-Key", fmt.Sprint(i))
		}
	}
	s.restart()
	if rewards := decode[struct{ Rewards map[string]int }](s.want(200, "GET /v1/bandits/b", "")).Rewards; rewards["early"]+rewards["late"] != 300 {
		t.Errorf("the rewards are %v, want 300", rewards)
	}
	for hour, want := range map[int]string{2: "early", 22: "late"} {
		choices := s.want(200, choosePath, "["+strings.Repeat(",{"+situation(hour)+"}", 100)[1:]+"]")
		if n := strings.Count(choices.text, want); n < 90 {
			t.Errorf("at hour %d, %s is chosen %d times in 100", hour, want, n)
		}
	}
}

func TestArmsComeAndGo(t *testing.T) {
	s := start(t)
	s.want(201, "PUT /v1/bandits/b", `{"arms": ["a"], "half_life": 100}`)
	s.want(200, rewardPath, `{"arm": "a", "reward": 1}`)
	for range 2 {
		s.want(200, "PUT /v1/bandits/b/arms/b%2Fc", "").has(`"rewards":{"a":1,"b/c":0}`)
	}
	s.want(200, "PUT /v1/bandits/b", `{"arms": ["a"], "half_life": 100}`)
	s.want(200, "PUT /v1/bandits/b", `{"arms": ["b/c", "a"], "half_life": 100}`)
	for _, other := range []string{`{"arms": ["z"], "half_life": 100}`, `{"arms": ["a"]}`, `{"arms": ["a"], "half_life": 100, "features": ["x"]}`} {
		s.want(409, "PUT /v1/bandits/b", other)
	}
	s.want(200, "DELETE /v1/bandits/b/arms/a", "")
	s.restart()
	s.want(200, choosePath, "").has(`{"arm":"b/c"}`)
	s.want(200, "DELETE /v1/bandits/b/arms/b%2Fc", "")
	s.want(409, choosePath, "").has("no arms")
	s.want(204, "DELETE /v1/bandits/b", "")
	s.want(200, "GET /v1/bandits", "").has(`{"bandits":[]}`)
}

func TestABadRewardRefusesItsWholeRequest(t *testing.T) {
	s := start(t)
	s.want(201, "PUT /v1/bandits/b", `{"arms": ["a"], "features": ["x"]}`)
	for bad, field := range map[string]string{
		`{"arm": "z", "features": {"x": 1}, "reward": 1}`:         "arm",
		`{"arm": "a", "features": {"x": 1}}`:                      "reward",
		`{"arm": "a", "features": {"x": 1}, "reward": 1e200}`:     "reward",
		`{"arm": "a", "features": {"x": 1}, "reward": "1"}`:       "reward",
		`{"arm": "a", "features": {"x": null}, "reward": 1}`:      "x",
		`{"arm": "a", "features": {"x": "one"}, "reward": 1}`:     "x",
		`{"arm": "a", "features": {"x": 1, "z": 1}, "reward": 1}`: "z",
		`{"arm": "a", "x": 1, "reward": 1}`:                       "x",
	} {
		s.want(400, rewardPath, `[{"arm": "a", "features": {"x": 1}, "reward": 1}, `+bad+`]`).has(`"row":2,"field":"` + field + `"`)
	}
	s.want(200, "GET /v1/bandits/b", "").has(`"rewards":{"a":0}`)
	for bad, field := range map[string]string{`{"arms": ["a", "a"]}`: "arms", `{"features": ["x", "x"]}`: "features", `{"half_life": -1}`: "half_life"} {
		s.want(400, "PUT /v1/bandits/c", bad).has(`"field":"` + field + `"`)
	}
}

func TestARewardMayBeTrueOrFalse(t *testing.T) {
	s := start(t)
	s.want(201, "PUT /v1/bandits/b", `{"arms": ["clicked", "ignored"]}`)
	pair := `,{"arm": "clicked", "reward": true},{"arm": "ignored", "reward": false}`
	s.want(200, rewardPath, "["+strings.Repeat(pair, 100)[1:]+"]")
	s.want(200, choosePath, "").has("clicked")
}
