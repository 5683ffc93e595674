package main

import (
	"github.com/blr-go/blr/internal/figure"
	"github.com/blr-go/blr/internal/store"
	"github.com/spf13/cobra"
)

func plotCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plot KIND FORMULA|MODEL [FILE] -o OUT",
		Short: "Draw the data, the posterior or the predictions",
		Long: `Plot draws a figure as PNG, SVG or PDF, by the ending of OUT. The KIND is one of

  data         the rows, and the true line if --truth gives it
  updates      row by row: prior, likelihood, posterior and lines drawn from it
  posterior    the density of two weights, beside lines drawn from it
  predictive   the mean, with bands for the mean and for a new observation
  weights      every weight's interval
  levels       each level's own weight in a bar, pulled towards the population
  trace        each weight and its interval against the row number
  forecast     outcomes against the bands that predicted them
  calibration  how often those bands covered; or for yes/no, the rates observed

With an OUT that ends in .gif, updates, posterior and predictive are animated.

A saved MODEL is drawn as it stands; posterior, predictive, weights and levels
then need no FILE. It goes on to learn FILE's rows in updates, trace and a GIF,
and with --at or --learn. The model's own file is never changed.`,
		Example: `  blr plot predictive 'price ~ area + district' flats.csv -o price.svg
  blr plot posterior 'y ~ x' points.csv --prior 'normal(0,1)' --noise-sd 0.2 -o learning.gif
  blr plot weights wine.blr -o weights.pdf
  blr plot forecast 'y ~ x' log.csv --half-life 200 -o forecast.png`,
		Args: arguments(2, 3),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) (kinds []string, _ cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			for _, kind := range figure.Kinds {
				kinds = append(kinds, string(kind))
			}
			return kinds, cobra.ShellCompDirectiveNoFileComp
		},
	}
	output := cmd.Flags().StringP("output", "o", "", "write the figure to `OUT`, which ends in .png, .svg, .pdf or .gif")
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	drawing, model, input := addFigureFlags(cmd), addModelFlags(cmd), addInputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		kind, files := figure.Kind(args[0]), args[2:]
		options, err := drawing.options(kind, *output)
		if err != nil {
			return usage(err)
		}
		if err := store.NotAnInput(*output, args[1:], cmd.InOrStdin()); err != nil {
			return usage(err)
		}
		m, err := model.open(args[1])
		if err != nil {
			return err
		}
		options.Learn = options.Learn || isFormula(args[1])
		p, err := figure.New(kind, m, options)
		if err != nil {
			return usage(err)
		}
		if len(files) > 0 || p.Learn || kind.NeedsRows() {
			if len(files) == 0 && isTerminal(cmd.InOrStdin()) {
				return usagef("this figure needs rows: name a FILE, or pipe one in")
			}
			t, err := input.open(files, m)
			if err != nil {
				return err
			}
			defer t.Close()
			if err := p.Read(cmd.Context(), t); err != nil {
				return err
			}
		}
		return writeFigure(cmd, p, *output)
	}
	return cmd
}

func writeFigure(cmd *cobra.Command, p *figure.Plot, path string) error {
	if err := writeFile(cmd, path, p.Write); err != nil {
		return err
	}
	for _, note := range p.Notes() {
		say(cmd, "%s", note)
	}
	return nil
}
