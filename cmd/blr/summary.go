package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func summaryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "summary MODEL",
		Short: "Print a saved model's weights and intervals",
		Long: `Summary prints what fit printed. It can do so under another prior, or for a
sub-model, without the data and without changing the file.`,
		Example: `  blr summary wine.blr --level 0.9 --format json
  blr summary wine.blr --prior auto
  blr summary wine.blr --formula 'quality ~ alcohol + sulphates'`,
		Args: arguments(1, 1),
	}
	part := cmd.Flags().String("formula", "", "summarise the sub-model `F`, which has only some of the terms")
	model, summary := addPriorFlags(cmd), addSummaryFlags(cmd).withLevels()
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *part == "" {
			m, err := model.load(args[0])
			if err != nil {
				return err
			}
			return summary.print(cmd.OutOrStdout(), m)
		}
		full, err := readModel(cmd, args[0])
		if err != nil {
			return err
		}
		m, err := model.submodel(full, *part)
		if err != nil {
			return err
		}
		return summary.print(cmd.OutOrStdout(), m, fmt.Sprintf("this is a sub-model of '%s', on the rows that the full model used", full.Formula()))
	}
	return cmd
}
