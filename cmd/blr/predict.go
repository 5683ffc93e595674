package main

import (
	"math"
	"slices"
	"strings"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/table"
	"github.com/spf13/cobra"
)

func predictCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "predict MODEL [FILE]",
		Short: "Predict each row of a table, with an interval",
		Long: `Predict writes each row of the table, followed by prediction, std_error, lower
and upper. A row that lacks an input keeps its place with those four empty. A
prediction that the data do not determine runs from -Inf to Inf.`,
		Example: `  blr predict wine.blr new.csv
  blr predict wine.blr new.csv --interval mean --level 0.9`,
		Args: arguments(1, 2),
	}
	model, input, output := addPriorFlags(cmd), addInputFlags(cmd), addPredictionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		out, err := output.output()
		if err != nil {
			return err
		}
		m, err := model.load(args[0])
		if err != nil {
			return err
		}
		if out.Scale, err = output.scale.of(m); err != nil {
			return err
		}
		sayScale(cmd, m, out.Scale, predictionsAreMedians)
		options, done := input.options(!isTerminal(cmd.OutOrStdout()))
		defer done()
		return table.Predict(cmd.Context(), m, options, input.sources(args[1:])[0], out)
	}
	return cmd
}

// predictionFlags say what to write beside each row.
type predictionFlags struct {
	cmd *cobra.Command
	table.Output
	format    string
	interval  string
	threshold float64
	scale     *scaleFlag
}

var predictionFormats = []string{string(table.CSV), string(table.JSON), string(table.Arrow), string(table.Parquet)}

// intervals are in the order of the values of formula.Target.
var intervals = []string{"prediction", "mean"}

func addPredictionFlags(cmd *cobra.Command) *predictionFlags {
	f := &predictionFlags{cmd: cmd, scale: addScaleFlag(cmd)}
	addLevelFlag(cmd, &f.Level)
	cmd.Flags().StringVar(&f.format, "format", "csv", "`FORMAT` of the result: csv, json, arrow or parquet")
	choices(cmd, "format", predictionFormats...)
	cmd.Flags().BoolVar(&f.Bare, "bare", false, "write each row's place, and not its cells")
	cmd.Flags().Lookup("bare").Hidden = true // for the Python packages, which still hold the rows
	cmd.Flags().StringVar(&f.interval, "interval", intervals[0], "`KIND` of interval: prediction, for a new observation with its noise, or mean")
	cmd.Flags().Float64Var(&f.threshold, "threshold", 0, "add p_above, the probability of a value above `T`")
	choices(cmd, "interval", intervals...)
	return f
}

func (f *predictionFlags) output() (table.Output, error) {
	if f.Writer, f.Format = f.cmd.OutOrStdout(), table.Format(strings.ToLower(f.format)); f.Format == "text" { // as other verbs take it
		f.Format = table.CSV
	}
	target := slices.Index(intervals, f.interval)
	switch f.Target = formula.Target(target); {
	case !slices.Contains(predictionFormats, string(f.Format)):
		return f.Output, usagef("--format is %q, and must be one of %s", f.format, strings.Join(predictionFormats, ", "))
	case (f.Format == table.Arrow || f.Format == table.Parquet) && isTerminal(f.Writer):
		return f.Output, usagef("%s is not text; send it to a file with >, or into a pipe", f.Format)
	case target < 0:
		return f.Output, usagef("--interval is %q, and must be prediction or mean", f.interval)
	case f.Surprise && f.Target == formula.Mean:
		return f.Output, usagef("--surprise is of an observation, and does not go with --interval mean")
	case math.IsNaN(f.threshold):
		return f.Output, usagef("--threshold must be a number")
	case f.cmd.Flags().Changed("threshold"):
		f.Threshold = &f.threshold
	}
	return f.Output, nil
}
