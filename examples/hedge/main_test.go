package main

import (
	"math"
	"testing"
)

func TestForgettingFollowsTheRatio(t *testing.T) {
	with, err := track(40)
	if err != nil {
		t.Fatal(err)
	}
	without, err := track(math.Inf(1))
	if err != nil {
		t.Fatal(err)
	}
	if with.risk > 1.1*ownRisk || without.risk < 1.2*with.risk {
		t.Errorf("the risk is %g with forgetting and %g without; the least possible is %g", with.risk, without.risk, ownRisk)
	}
	if lo, hi := with.ratio.Interval(0.95); with.truth < lo || with.truth > hi || math.Abs(with.coverage-0.95) > 0.015 {
		t.Errorf("the intervals are not honest: %+v", with)
	}
}
