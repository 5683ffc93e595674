package main

import (
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/option"
	"github.com/blr-go/blr/internal/report"
	"github.com/spf13/cobra"
)

func contrastCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "contrast MODEL WHAT",
		Short: "Compare the levels of a category, or weigh an expression",
		Long: `Contrast answers the questions of an experiment, from a saved model alone.

If WHAT is a category, it gives each level's adjusted mean, its probability of
being best and the expected loss of choosing it, and then each pair's difference
and relative lift. An adjusted mean is what the model predicts for the average
of all its rows, had each been given that level.

If WHAT is an expression of weights, it gives its interval and P(> 0).`,
		Example: `  blr contrast test.blr arm
  blr contrast test.blr arm --against control --lower-is-better
  blr contrast test.blr arm:device --format json
  blr contrast test.blr '(arm[B] + arm[C])/2 - arm[A]'`,
		Args: arguments(2, 2),
	}
	var options formula.ContrastOptions
	flags := cmd.Flags()
	flags.BoolVar(&options.LowerIsBetter, "lower-is-better", false, "take the level with the lowest mean for the best")
	flags.StringVar(&options.Against, "against", "", "compare each level only with `LEVEL`, such as the control")
	flags.BoolVar(&options.EachLevel, "each-level", false, "list every level, and not only the best 100")
	flags.BoolVar(&options.EachPair, "each-pair", false, "list every pair, even of more than 15 levels")
	model, output, scale := addPriorFlags(cmd), addSummaryFlags(cmd), addScaleFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		m, err := model.load(args[0])
		if err != nil {
			return err
		}
		if options.Scale, err = scale.of(m); err != nil {
			return err
		}
		options.Level = output.level
		return report.Contrasts(cmd.OutOrStdout(), m, args[1], options, output.format, report.Remarks{
			Spell: option.AsFlags, Note: func(note string) { say(cmd, "%s", note) }, Warn: func(warning string) { say(cmd, "warning: %s", warning) },
		})
	}
	return cmd
}
