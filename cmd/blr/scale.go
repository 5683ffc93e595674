package main

import (
	"github.com/blr-go/blr/formula"
	"github.com/spf13/cobra"
)

// A scaleFlag says whether results are of the formula's left side, or of the column in it.
type scaleFlag struct{ name string }

func addScaleFlag(cmd *cobra.Command) *scaleFlag {
	f := new(scaleFlag)
	cmd.Flags().StringVar(&f.name, "scale", "formula", "for log(y) and the like, `SCALE` is response for y's own units, or formula")
	choices(cmd, "scale", "formula", "response")
	return f
}

func (f *scaleFlag) of(m *formula.Model) (*formula.Scale, error) {
	switch f.name {
	case "formula":
		return nil, nil
	case "response":
		return m.ResponseScale()
	}
	return nil, usagef("--scale is %q, and must be formula or response", f.name)
}

const predictionsAreMedians = "a prediction is the median, not the mean, and std_error is empty since the interval is lopsided"

// sayScale says which units the results are in and, if the response's own, what follows from that.
func sayScale(cmd *cobra.Command, m *formula.Model, scale *formula.Scale, follows string) {
	if scale != nil {
		say(cmd, "results are in the units of %s: %s", scale.Column, follows)
	} else if name, transformed := m.Response(); transformed {
		say(cmd, "predictions are on the scale of %s", name)
	}
}
