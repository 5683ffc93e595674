package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/figure"
	"github.com/blr-go/blr/internal/option"
	"github.com/blr-go/blr/internal/report"
	"github.com/blr-go/blr/internal/store"
	"github.com/blr-go/blr/internal/terms"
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
  blr contrast test.blr arm -o arms.svg
  blr contrast test.blr '(arm[B] + arm[C])/2 - arm[A]'`,
		Args: arguments(2, 2),
	}
	var options formula.ContrastOptions
	var drawing figureFlags
	flags := cmd.Flags()
	flags.BoolVar(&options.LowerIsBetter, "lower-is-better", false, "take the level with the lowest mean for the best")
	flags.StringVar(&options.Against, "against", "", "compare each level only with `LEVEL`, such as the control")
	flags.BoolVar(&options.EachLevel, "each-level", false, "list every level, and not only the best 100")
	flags.BoolVar(&options.EachPair, "each-pair", false, "list every pair, even of more than 15 levels")
	flags.StringArrayVar(&drawing.Group, "group", nil, "with --by, answer only for the group `VALUE[,VALUE]`; may be repeated")
	picture := flags.StringP("output", "o", "", "also draw the distributions in `OUT`, which ends in .png, .svg or .pdf")
	flags.StringVar(&drawing.Title, "title", "", "`TEXT` of the figure's title, in place of the formula")
	flags.Func("size", "the figure's size in pixels, as `WIDTHxHEIGHT`", drawing.setSize)
	aloud := flags.Bool("warn", false, "repeat the warnings of JSON on standard error, from which Python raises its own")
	flags.Lookup("warn").Hidden = true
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
		groups, err := chooseGroups(m, drawing.Group)
		if err != nil {
			return usage(err)
		}
		if *picture != "" {
			drawing.What, drawing.Asked, drawing.Level = args[1], options, options.Level
			if err := drawContrast(cmd, m, drawing.Options, args[0], *picture); err != nil {
				return err
			}
		} else if flags.Changed("title") || flags.Changed("size") {
			return usagef("--title and --size are for a figure, which -o names")
		}
		return report.Contrasts(cmd.OutOrStdout(), m, groups, args[1], options, output.format, report.Remarks{
			Aloud: *aloud, Spell: option.AsFlags, Note: func(note string) { say(cmd, "%s", note) }, Warn: func(warning string) { say(cmd, "warning: %s", warning) },
		})
	}
	return cmd
}

// chooseGroups returns the groups with the given names, or all if there are none.
func chooseGroups(m *formula.Model, names []string) (chosen [][]string, _ error) {
	groups := (*formula.Fit)(m).Groups()
	if names == nil {
		return groups, nil
	}
	for _, name := range names {
		i := slices.IndexFunc(groups, func(group []string) bool { return len(group) > 0 && terms.NamesGroup(name, group) })
		if i < 0 {
			return nil, fmt.Errorf("the model has no group %q; its groups are those of --by, which is %q", name, strings.Join(m.Options().By, ","))
		}
		chosen = append(chosen, groups[i])
	}
	return chosen, nil
}

func drawContrast(cmd *cobra.Command, m *formula.Model, options figure.Options, modelPath, path string) (err error) {
	if options.Format, err = figure.FormatOf(path); err != nil {
		return usage(err)
	}
	if err := store.NotAnInput(path, []string{modelPath}, cmd.InOrStdin()); err != nil {
		return usage(err)
	}
	p, err := figure.New(figure.Contrast, m, options)
	if err != nil {
		return usage(err)
	}
	return writeFigure(cmd, p, path)
}
