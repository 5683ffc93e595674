package main

import (
	"math/rand/v2"

	"github.com/blr-go/blr/internal/report"
	"github.com/spf13/cobra"
)

func sampleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sample MODEL",
		Short: "Draw weights from the posterior",
		Long: `Sample writes joint draws of all weights, one draw a row. An aliased weight is
left empty, and the others are drawn as if its column were not in the model.
A weight that separated outcomes leave unbounded is empty too, with a warning.`,
		Example: `  blr sample wine.blr -n 1000 --seed 1`,
		Args:    arguments(1, 1),
	}
	var format report.Format
	n := cmd.Flags().IntP("draws", "n", 1, "number `N` of draws for each group")
	eachLevel := cmd.Flags().Bool("each-level", false, "also draw each level's weights, in a bar or a large category")
	seed := addSeedFlag(cmd)
	model := addPriorFlags(cmd)
	addFormatFlag(cmd, &format, report.CSV)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *n < 1 {
			return usagef("-n is %d, and must be at least 1", *n)
		}
		m, err := model.load(args[0])
		if err != nil {
			return err
		}
		return report.Draws(cmd.OutOrStdout(), m, format, *n, *eachLevel, rand.New(rand.NewPCG(seed(), 0)), func(warning string) { say(cmd, "warning: %s", warning) })
	}
	return cmd
}
