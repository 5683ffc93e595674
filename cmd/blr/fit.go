package main

import (
	"github.com/spf13/cobra"
)

func fitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fit FORMULA [FILE...]",
		Short: "Learn a model from tables, and print its summary",
		Long: `Fit learns a model in one pass over the tables, and prints each weight with
its credible interval. With the defaults the numbers are those of R's lm.

A FORMULA is written as in R: 'y ~ x1 + x2', 'y ~ .', 'log(y) ~ g * poly(x, 2)'.
Tables may be CSV, TSV, JSON Lines, Parquet, Arrow or xlsx, plain or compressed.
Rows with a missing value are skipped and counted.`,
		Example: `  blr fit 'quality ~ .' wine.csv -o wine.blr
  blr fit 'sales ~ price + weekday' sales/*.csv --by shop --prior auto
  blr fit 'y ~ x' points.csv --prior 'normal(0,1)' --noise-sd 0.1`,
		Args: arguments(1, -1),
	}
	output := cmd.Flags().StringP("output", "o", "", "save the model to `MODEL`; - writes it in place of the summary")
	model, input, summary := addModelFlags(cmd), addInputFlags(cmd), addSummaryFlags(cmd).withLevels()
	addAllNewFlag(cmd, &input.AllNew)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		m, err := model.newModel(args[0])
		if err != nil {
			return err
		}
		file, err := claimModelFile(cmd, *output, args[1:])
		if err != nil {
			return err
		}
		defer file.release()
		input.Unnoted = *output == "" && len(args) <= 2 // no other table will be held against this one
		if err := input.learn(m, args[1:]); err != nil {
			return err
		}
		return summary.saveAndPrint(file, m)
	}
	return cmd
}
