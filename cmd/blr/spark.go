package main

import (
	"errors"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/table"
	"github.com/spf13/cobra"
)

// sparkCommand holds the steps that the Python package in spark/ runs. Each
// takes a model file, and a table on standard input.
func sparkCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "spark", Short: "Steps that the blr_spark package runs", Hidden: true}
	cmd.FParseErrWhitelist.UnknownFlags = true
	cmd.RunE = func(*cobra.Command, []string) error {
		return usagef("this binary has no such step for blr_spark; install the two from the same release")
	}
	cmd.AddCommand(sparkColumnsCommand(), sparkLearnCommand())
	return cmd
}

// sparkStep makes cmd load its model, and hand it to step with what to call the table.
func sparkStep(cmd *cobra.Command, step func(m *formula.Model, o table.Options, name string) error) *cobra.Command {
	input := addInputFlags(cmd)
	cmd.Args = arguments(1, 1)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		m, err := formula.LoadFile(args[0])
		if err != nil {
			return err
		}
		if (*engine.Model)(m).Formula().Lagged != nil {
			return errors.New("lag() needs rows in order, and a DataFrame's have none; add the lag as a column, with Spark's lag() over a Window")
		}
		options, _ := input.options(false)
		return step(m, options, input.stdin)
	}
	return cmd
}

func sparkColumnsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "columns MODEL", Short: "List the columns that the model reads, and as what"}
	predicting := cmd.Flags().Bool("predict", false, "list those for predicting, not learning")
	return sparkStep(cmd, func(m *formula.Model, o table.Options, name string) error {
		return listColumns(cmd, m, o, name, *predicting)
	})
}

func sparkLearnCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "learn MODEL", Short: "Write the model with the table's rows added"}
	return sparkStep(cmd, func(m *formula.Model, o table.Options, name string) error {
		o.Unnoted = true // partitions may well hold the same rows
		if err := table.Learn(cmd.Context(), m, o, table.Reader(name, cmd.InOrStdin())); err != nil {
			return err
		}
		return m.Save(cmd.OutOrStdout())
	})
}
