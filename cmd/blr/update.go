package main

import (
	"github.com/spf13/cobra"
)

func updateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "update MODEL [FILE...]",
		Short: "Teach a saved model more rows",
		Long: `Update adds the tables' rows to a model file, with the same result as one fit
over all rows. If anything fails, the file stays as it was. Prior flags change
the saved prior.

Each row counts once. A model made with --id leaves out the ids that it has
learned. Any other skips a table as far as it repeats an earlier one from its
start, and stops at any other overlap that it finds.`,
		Example: `  blr update wine.blr this-week.csv`,
		Args:    arguments(1, -1),
	}
	model, input, summary := addModelFlags(cmd), addInputFlags(cmd), addSummaryFlags(cmd).withLevels()
	addAllNewFlag(cmd, &input.AllNew)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file, err := claimModelFile(cmd, args[0], args[1:])
		if err != nil {
			return err
		}
		defer file.release()
		m, err := model.load(args[0])
		if err != nil {
			return err
		}
		if err := input.learn(m, args[1:]); err != nil {
			return err
		}
		return summary.saveAndPrint(file, m)
	}
	return cmd
}
