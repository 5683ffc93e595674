package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/family"
	"github.com/blr-go/blr/table"
	"github.com/spf13/cobra"
)

// sparkCommand holds the steps that the Python package in spark/ runs. Each
// takes a model file, and most a table on standard input.
func sparkCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "spark", Short: "Steps that the blr_spark package runs", Hidden: true}
	cmd.FParseErrWhitelist.UnknownFlags = true
	cmd.RunE = func(*cobra.Command, []string) error {
		return usagef("this binary has no such step for blr_spark; install the two from the same release")
	}
	cmd.AddCommand(sparkColumnsCommand(), sparkResponseCommand(), sparkLearnCommand(), sparkAdvanceCommand())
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

func sparkResponseCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "response MODEL", Short: "Name the response's column, if it may hold words that the model lacks"}
	return sparkStep(cmd, func(m *formula.Model, _ table.Options, _ string) (err error) {
		if e := (*engine.Model)(m).Encoder(); e.Family == family.Binomial && e.Response.IsColumn() && e.Words == nil {
			_, err = io.WriteString(cmd.OutOrStdout(), e.Response.Columns(nil)[0])
		}
		return err
	})
}

func sparkLearnCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "learn MODEL", Short: "Write the table's share of the model's next pass"}
	return sparkStep(cmd, func(m *formula.Model, o table.Options, name string) error {
		o.Unnoted = true // partitions may well hold the same rows
		share := (*formula.Model)((*engine.Model)(m).Pass())
		if err := table.Learn(cmd.Context(), share, o, table.Reader(name, cmd.InOrStdin())); err != nil {
			return err
		}
		return share.Save(cmd.OutOrStdout())
	})
}

func sparkAdvanceCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "advance MODEL SHARE...", Short: `Write a line of "done" or "again", and the model after a whole pass`, Args: arguments(2, -1)}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		m, err := formula.LoadFile(args[0])
		if err != nil {
			return err
		}
		pass, err := mergeModels(cmd, args[1:], false)
		if err != nil {
			return err
		}
		var done bool
		if learned, _ := m.Rows(); learned == 0 {
			learned, _ = pass.Rows()
			m, done = pass, learned == 0 || (*engine.Model)(pass).Encoder().Family == family.Normal
		} else if done, err = (*engine.Model)(m).Advance((*engine.Model)(pass)); err != nil {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout(), map[bool]string{true: "done", false: "again"}[done])
		return m.Save(cmd.OutOrStdout())
	}
	return cmd
}
