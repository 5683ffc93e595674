package main

import (
	"errors"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/report"
	"github.com/blr-go/blr/table"
	"github.com/spf13/cobra"
)

// sparkCommand holds the steps that the Python package in spark/ runs. Each
// takes a model file, and a table on standard input.
func sparkCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "spark", Short: "Steps that the blr_spark package runs", Hidden: true}
	cmd.AddCommand(sparkColumnsCommand(), sparkLearnCommand(), sparkPredictCommand())
	return cmd
}

// sparkStep makes cmd load its model, and hand it to step with what to call the table.
func sparkStep(cmd *cobra.Command, step func(m *formula.Model, o table.Options, name string) error) *cobra.Command {
	input := addInputFlags(cmd)
	name := cmd.Flags().String("name", "the DataFrame", "what messages call the table")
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
		return step(m, options, *name)
	}
	return cmd
}

func sparkColumnsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "columns MODEL", Short: "List the columns that the model reads, and as what"}
	predicting := cmd.Flags().Bool("predict", false, "list those for predicting, not learning")
	return sparkStep(cmd, func(m *formula.Model, o table.Options, name string) error {
		t, err := feed.Open(feed.Source{Name: name, Reader: cmd.InOrStdin()}, feed.Options(o), (*engine.Model)(m))
		if err != nil {
			return err
		}
		defer t.Close()
		use := formula.Learning
		if *predicting {
			use = formula.Predicting
			sayScale(cmd, m, nil, "")
		}
		fields, err := m.Fields(t.Names(), use)
		if err != nil {
			return err
		}
		list := report.NewTable(cmd.OutOrStdout(), report.JSON, "index", "kind")
		for _, f := range fields {
			list.Add(int64(f.Index), f.Kind.String())
		}
		return list.Close()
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

// sparkPredictCommand leaves out each row's own cells, which Spark still holds.
// It answers an Arrow batch without waiting for the next.
func sparkPredictCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "predict MODEL", Short: "Write a line for each row: an empty cell, then its prediction"}
	output := addPredictionFlags(cmd)
	return sparkStep(cmd, func(m *formula.Model, o table.Options, name string) error {
		out, err := output.output()
		if err != nil {
			return err
		}
		scale, err := output.scale.of(m)
		if err != nil {
			return err
		}
		lines := report.NewPredictions(report.Layout{Level: out.Level, Scale: scale, Threshold: out.Threshold}, nil)
		var text []byte
		out.Writer, out.Each = nil, func(_ int64, predictions []blr.Dist) error {
			text = lines.Append(text[:0], func(dst []byte, _ int) []byte { return dst }, 0, predictions, nil)
			_, err := cmd.OutOrStdout().Write(text)
			return err
		}
		return table.Predict(cmd.Context(), m, o, table.Reader(name, cmd.InOrStdin()), out)
	})
}
