package main

import "testing"

func TestFewProbesCalibrateTheThermometer(t *testing.T) {
	o, err := control()
	if err != nil {
		t.Fatal(err)
	}
	if o.raw < 5 || o.calibrated > 1.5*tolerance || o.probes > ticks/200 {
		t.Errorf("got %+v", o)
	}
}
