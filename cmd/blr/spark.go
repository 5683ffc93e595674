package main

import (
	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/read"
	"github.com/blr-go/blr/internal/report"
	"github.com/spf13/cobra"
)

// sparkCommand holds the steps that the Python package in spark/ runs. Each
// takes a model file, and a table on standard input.
func sparkCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "spark", Short: "Steps that the blr_spark package runs", Hidden: true}
	cmd.AddCommand(sparkColumnsCommand(), sparkLearnCommand(), sparkPredictCommand())
	return cmd
}

// sparkStep makes cmd open its model and table, and hand them to step.
func sparkStep(cmd *cobra.Command, step func(*formula.Model, *feed.Table) error) *cobra.Command {
	input := addInputFlags(cmd)
	name := cmd.Flags().String("name", "the DataFrame", "what messages call the table")
	cmd.Args = arguments(1, 1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		m, err := loadModelFile(args[0])
		if err != nil {
			return err
		}
		t, err := input.feed().Read(*name, cmd.InOrStdin(), m)
		if err != nil {
			return err
		}
		defer t.Close()
		return step(m, t)
	}
	return cmd
}

func sparkColumnsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "columns MODEL", Short: "List the columns that the model reads, and as what"}
	predicting := cmd.Flags().Bool("predict", false, "list those for predicting, not learning")
	return sparkStep(cmd, func(m *formula.Model, t *feed.Table) error {
		use := formula.Learning
		if *predicting {
			use = formula.Predicting
			sayScale(cmd, m)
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
	return sparkStep(cmd, func(m *formula.Model, t *feed.Table) error {
		if err := t.Learn(cmd.Context(), m); err != nil {
			return err
		}
		return m.Save(cmd.OutOrStdout())
	})
}

// sparkPredictCommand leaves out each row's own cells, which Spark still holds.
// It answers an Arrow batch without waiting for the next.
func sparkPredictCommand() *cobra.Command {
	type scratch struct {
		rows  formula.Rows
		dists []blr.Dist
		text  []byte
	}
	cmd := &cobra.Command{Use: "predict MODEL", Short: "Write a line for each row: an empty cell, then its prediction"}
	output := addPredictionFlags(cmd)
	return sparkStep(cmd, func(m *formula.Model, t *feed.Table) error {
		layout, err := output.layout()
		if err != nil {
			return err
		}
		fit, lines := m.Fit(), report.NewPredictions(layout, nil)
		noCells := func(dst []byte, _ int) []byte { return dst }
		return feed.Scan(cmd.Context(), t, m, formula.Predicting,
			read.Parallel(func(c *read.Chunk, s *scratch) (err error) {
				if err := m.Encode(&s.rows, &c.Batch, formula.Predicting); err != nil {
					return t.Blame(err)
				}
				s.dists, err = fit.PredictRows(s.dists, &s.rows, layout.Target)
				s.text = lines.Append(s.text[:0], noCells, 0, s.dists, nil)
				return err
			}),
			read.InOrder(func(c *read.Chunk, s *scratch) error {
				if err := t.Check(c, &s.rows, 0); err != nil {
					return err
				}
				_, err := cmd.OutOrStdout().Write(s.text)
				return err
			}))
	})
}
