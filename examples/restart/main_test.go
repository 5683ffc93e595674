package main

import (
	"math/rand/v2"
	"path/filepath"
	"testing"
)

func TestSecondRunStartsWhereTheFirstStopped(t *testing.T) {
	path := filepath.Join(t.TempDir(), "offers.json")
	var lost [2]float64
	for run := range lost {
		var err error
		if lost[run], err = serve(path, rand.New(rand.NewPCG(1, uint64(run)))); err != nil {
			t.Fatal(err)
		}
	}
	if lost[1] > lost[0]/4 {
		t.Errorf("the runs lost %.2f and %.2f a visitor", lost[0], lost[1])
	}
}
