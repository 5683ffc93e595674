package main

import (
	"errors"
	"strings"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/family"
	"github.com/blr-go/blr/internal/report"
	"github.com/blr-go/blr/table"
	"github.com/spf13/cobra"
)

func scoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "score MODEL|FORMULA [FILE]",
		Short: "Say how well a model predicts new rows",
		Long: `Score predicts each row of the table, and reports the root mean squared error,
the mean log score (higher is better) and how often the intervals covered. Under
--family binomial the log loss and the calibration error replace that: the mean
gap between predicted and observed rates, which 'blr plot calibration' draws.

A saved model is scored as it stands. With --learn, a FORMULA or --half-life, each
row is learned after it is predicted, as in stream; no file is changed. Several
half-lives are compared in one pass, on the same rows; "none" never forgets.`,
		Example: `  blr score wine.blr held-out.csv
  blr score 'y ~ x' log.csv --half-life 50,500,5000,none
  blr score 'load ~ temp' hours.csv --adapt --horizon 24 --report-by hour`,
		Args: arguments(1, 2),
	}
	learn := cmd.Flags().Bool("learn", false, "learn each row after predicting it")
	by := cmd.Flags().String("report-by", "", "break the record down by the values of the column `COL`")
	units := addScaleFlag(cmd)
	model, input, output := addModelFlags(cmd), addInputFlags(cmd), addSummaryFlags(cmd)
	cmd.Flags().Lookup("half-life").Usage = "half-lives `N[,N]` to compare, in rows or, with --time, durations such as 7d"
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var halfLives []string
		if flag := cmd.Flags().Lookup("half-life"); flag.Changed {
			halfLives, model.HalfLife, flag.Changed = strings.Split(model.HalfLife, ","), "", false
		}
		m, err := model.open(args[0])
		if err != nil {
			return err
		}
		scale, err := units.of(m)
		if err != nil {
			return err
		}
		models, err := withHalfLives(m, halfLives)
		if err != nil {
			return usage(err)
		}
		options, done := input.options(true)
		how := table.Scoring{Scale: scale, Level: output.level, Learn: *learn || halfLives != nil || isFormula(args[0])}
		kind := (*engine.Model)(m).Encoder().Family
		sheet := report.NewRecords(cmd.OutOrStdout(), output.format, *by, halfLives, kind)
		how.By, how.Each = *by, func(level string, records []formula.Record) { sheet.Add(records, level) }
		records, err := table.Score(cmd.Context(), models, options, input.sources(args[1:])[0], how)
		if done(); err != nil {
			return err
		}
		if *by == "" {
			sheet.Add(records)
		} else if len(records) == 1 {
			say(cmd, "in all, %s", report.RecordLine(records[0]))
		}
		if err := sheet.Close(); err != nil {
			return err
		}
		sayScale(cmd, m, scale, "the errors are those of the median, and the log scores are of its density")
		for i, r := range records {
			if len(records) > 1 {
				sayCoverage(cmd, r, "with half-life "+halfLives[i]+", ")
			} else {
				sayCoverage(cmd, r, "")
			}
		}
		best := 0
		for i, r := range records {
			if r.LogScore() > records[best].LogScore() {
				best = i
			}
		}
		if records[0].Scored == 0 {
			say(cmd, "no row had both a response and a bounded prediction")
		} else if len(records) > 1 {
			say(cmd, "half-life %s has the best log score", halfLives[best])
		}
		if kind == family.Binomial && records[0].Scored > 0 && output.format == report.Text {
			say(cmd, "'blr plot calibration' draws the observed rates against the predicted, from the same model and rows")
		}
		return nil
	}
	return cmd
}

// withHalfLives returns a copy of m for each half-life, or m if there are none.
func withHalfLives(m *formula.Model, halfLives []string) ([]*formula.Model, error) {
	if halfLives == nil {
		return []*formula.Model{m}, nil
	}
	models := make([]*formula.Model, len(halfLives))
	for i, halfLife := range halfLives {
		switch halfLife {
		case "":
			return nil, errors.New("the list of half-lives has an empty entry")
		case "none":
			halfLife = ""
		}
		models[i] = m.Clone()
		if err := models[i].SetHalfLife(halfLife); err != nil {
			return nil, err
		}
	}
	return models, nil
}
