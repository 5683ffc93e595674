package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/report"
	"github.com/spf13/cobra"
)

func compareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare MODEL [MODEL|FORMULA...]",
		Short: "Rank models or sub-models by their evidence",
		Long: `Compare ranks models by how probable they made the data, which rewards fit and
charges for needless weights. A FORMULA is a sub-model of the MODEL before it.

All must have the same rows and response. A model saved with the flat prior has
no evidence, and is compared under --prior auto.`,
		Example: `  blr compare small.blr large.blr
  blr compare curve.blr 'y ~ x' 'y ~ poly(x, 3)' 'y ~ poly(x, 5)'`,
		Args: arguments(1, -1),
	}
	var format report.Format
	parts := cmd.Flags().StringArray("formula", nil, "also rank the sub-model `F` of the last model; may be repeated")
	flags := addPriorFlags(cmd)
	cmd.Flags().Lookup("prior").Usage = "`[TERM=]SPEC` is auto (default), ard, normal(m,s) or flat; repeatable"
	addFormatFlag(cmd, &format, report.Text)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		args = append(args, *parts...)
		models, err := rivals(flags, args)
		if err != nil {
			return err
		}
		fits := make([]*formula.Fit, len(models))
		for i, m := range models {
			fits[i] = m.Fit()
		}
		out := report.NewTable(cmd.OutOrStdout(), format,
			append(models[0].Options().By, "model", "formula", "weights", "log_evidence", "difference", "probability")...)
		for _, group := range fits[0].Groups() {
			ranks, err := formula.Compare(fits, group...)
			if errors.Is(err, formula.ErrNoEvidence) && len(group) > 0 {
				say(cmd, "warning: in the group %q, cannot compare %v", group, err)
			} else if err != nil {
				return fmt.Errorf("cannot compare %w", err)
			}
			for _, r := range ranks {
				file := r.Model
				for isFormula(args[file]) {
					file--
				}
				out.Add(append(report.Cells(group), args[file], models[r.Model].Formula(), int64(r.Weights),
					r.LogEvidence, r.LogEvidence-ranks[0].LogEvidence, r.Probability)...)
			}
		}
		return out.Close()
	}
	return cmd
}

// rivals returns the model that each argument names, with a prior under which
// it has an evidence.
func rivals(flags *modelFlags, args []string) (models []*formula.Model, err error) {
	if len(args) < 2 {
		return nil, usagef("there is nothing to compare %s with: add another model, or a sub-model's formula", args[0])
	}
	var full *formula.Model
	for i, arg := range args {
		if i == 0 || !isFormula(arg) {
			if full, err = flags.load(arg); err != nil {
				return nil, err
			}
			options := full.Options()
			if !slices.ContainsFunc(options.Priors, func(p string) bool { return coversAll(p) && (p != "flat" || flags.Priors != nil) }) {
				options.Priors = append(options.Priors, "auto")
			}
			models, err = append(models, full), full.SetPrior(options.Priors, options.NoiseSD)
		} else {
			var part *formula.Model
			part, err = full.Submodel(arg)
			models = append(models, part)
		}
		if err != nil {
			return nil, usage(err)
		}
	}
	return models, nil
}
