package main

import (
	"errors"
	"math/rand/v2"
	"strconv"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/report"
	"github.com/spf13/cobra"
)

// choices completes a flag from a list.
func choices(cmd *cobra.Command, flag string, list ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(list, cobra.ShellCompDirectiveNoFileComp)))
}

// level is a flag for an interval's probability.
type level float64

func (l *level) Set(text string) error {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return errors.New("must be a number between 0 and 1, such as 0.95")
	}
	*l = level(value)
	return formula.CheckLevel(value)
}

func (l *level) String() string { return strconv.FormatFloat(float64(*l), 'g', -1, 64) }
func (l *level) Type() string   { return "P" }

func addLevelFlag(cmd *cobra.Command, value *float64) {
	*value = 0.95
	cmd.Flags().Var((*level)(value), "level", "probability that each interval holds")
}

func addFormatFlag(cmd *cobra.Command, value *report.Format, otherwise report.Format) {
	*value = otherwise
	cmd.Flags().Var(value, "format", "how to write the result")
	choices(cmd, "format", report.Formats...)
}

// addSeedFlag returns what gives the seed: the flag's, or else a random one.
func addSeedFlag(cmd *cobra.Command) func() uint64 {
	seed := cmd.Flags().Int64("seed", 0, "seed `S`, to make the random draws repeatable")
	return func() uint64 {
		if cmd.Flags().Changed("seed") {
			return uint64(*seed)
		}
		return rand.Uint64()
	}
}
