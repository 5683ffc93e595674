package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/family"
	"github.com/blr-go/blr/internal/store"
	"github.com/spf13/cobra"
)

// modelFlags set a model's options.
type modelFlags struct {
	cmd *cobra.Command
	formula.Options
}

// addPriorFlags adds the options that can change without the data.
func addPriorFlags(cmd *cobra.Command) *modelFlags {
	f := &modelFlags{cmd: cmd}
	cmd.Flags().StringArrayVar(&f.Priors, "prior", nil, "`[TERM=]SPEC` is flat (default), normal(m,s), auto or ard; repeatable")
	cmd.Flags().Float64Var(&f.NoiseSD, "noise-sd", 0, "known standard deviation `S` of the noise (default: learned)")
	cmd.Flags().BoolVar(&f.Textbook, "textbook", false, "keep the model's own intervals for predictions, whatever its record shows")
	cmd.Flags().StringVar(&f.Errors, "errors", "", "`KIND` that P(> 0), contrasts and figures use: textbook or robust")
	choices(cmd, "errors", "textbook", "robust")
	choices(cmd, "prior", "flat", "auto", "ard", "normal(0,1)")
	return f
}

// addModelFlags adds all options of a new model.
func addModelFlags(cmd *cobra.Command) *modelFlags {
	f, flags := addPriorFlags(cmd), cmd.Flags()
	flags.StringVar(&f.Family, "family", "", "`NAME` is normal (default), binomial, poisson, negative-binomial or student")
	flags.StringSliceVar(&f.Outcomes, "outcomes", nil, "the response's words `NO,YES` under binomial (default: from the first rows)")
	choices(cmd, "family", family.Names...)
	flags.StringVar(&f.Weights, "weights", "", "`COL` has precision weights: twice the weight, half the noise variance")
	flags.StringSliceVar(&f.By, "by", nil, "fit a model for each value of the columns `COL[,COL]`")
	flags.StringVar(&f.HalfLife, "half-life", "", "a row counts half after `N` rows or, with --time, a span such as 7d")
	flags.StringVar(&f.Time, "time", "", "column `COL` with each row's time, as dates or as seconds")
	flags.StringVar(&f.MaxTime, "max-time", "", "refuse to learn a row later than `T`, a date or a number, or none (default a day from now)")
	flags.StringVar(&f.ID, "id", "", "learn each id in `COL` once, when it has its response")
	flags.StringVar(&f.Cluster, "cluster", "", "rows that share `COL`, such as a user, may be alike: use robust errors")
	flags.BoolVar(&f.Adapt, "adapt", false, "learn how fast to forget, carry errors forward, let the noise vary by row")
	flags.StringVar(&f.Horizon, "horizon", "", "predict `N` rows ahead or, with --time, a span such as 1d")
	flags.Func("window", "keep and fit only the latest `N` rows or, with --time, a span such as 3d", f.setWindow)
	return f
}

func (f *modelFlags) setWindow(text string) error {
	if (*engine.Options)(&f.Options).SetWindow(text); f.Window == 0 && f.WindowSpan == "" {
		return errors.New("the window must be at least 1 row")
	}
	return nil
}

// newModel returns a model that has learned nothing.
func (f *modelFlags) newModel(text string) (*formula.Model, error) {
	if !isFormula(text) {
		return nil, usagef("%q is no formula: one such as 'y ~ x1 + x2' comes first, in quotes", text)
	}
	m, err := formula.New(text, f.Options)
	return m, usage(err)
}

// isFormula tells a formula from a path.
func isFormula(arg string) bool {
	return strings.Contains(arg, "~") && !store.Same(arg, arg)
}

// readModel reads a model file as it was saved.
func readModel(cmd *cobra.Command, path string) (*formula.Model, error) {
	switch {
	case isFormula(path):
		return nil, usagef("expected a model file, such as 'blr fit -o' writes, and not the formula '%s'", path)
	case path == "-":
		return formula.Load(cmd.InOrStdin())
	}
	return formula.LoadFile(path)
}

// load reads a model file, and gives it the prior that the flags ask for.
func (f *modelFlags) load(path string) (*formula.Model, error) {
	m, err := readModel(f.cmd, path)
	if err != nil {
		return nil, err
	}
	return m, f.adopt(m)
}

// submodel returns part of a model, with the prior that the flags ask for.
func (f *modelFlags) submodel(full *formula.Model, text string) (*formula.Model, error) {
	m, err := full.Submodel(text)
	if err != nil {
		return nil, usage(err)
	}
	return m, f.adopt(m)
}

// open returns a new model for a formula, and a saved one for a path.
func (f *modelFlags) open(arg string) (*formula.Model, error) {
	if isFormula(arg) {
		return f.newModel(arg)
	}
	return f.load(arg)
}

// adopt gives a saved model the prior flags and --max-time. The other flags shaped what it has
// learned, so any that are given must agree with it.
func (f *modelFlags) adopt(m *formula.Model) error {
	err := (*engine.Model)(m).SetOptions(engine.Options(f.over(m.Options())))
	if errors.Is(err, engine.ErrOtherOptions) {
		return err
	}
	return usage(err)
}

// over lays the flags that were given over saved options. A prior for one term
// adds to the saved ones, and a prior for all replaces them.
func (f *modelFlags) over(saved formula.Options) formula.Options {
	if slices.ContainsFunc(f.Priors, coversAll) {
		saved.Priors = nil
	}
	saved.Priors = append(slices.DeleteFunc(saved.Priors, func(p string) bool { return slices.Contains(f.Priors, p) }), f.Priors...)
	for name, set := range map[string]func(){
		"noise-sd":  func() { saved.NoiseSD = f.NoiseSD },
		"family":    func() { saved.Family = f.Family },
		"outcomes":  func() { saved.Outcomes = f.Outcomes },
		"weights":   func() { saved.Weights = f.Weights },
		"by":        func() { saved.By = f.By },
		"half-life": func() { saved.HalfLife = f.HalfLife },
		"time":      func() { saved.Time = f.Time },
		"window":    func() { saved.Window, saved.WindowSpan = f.Window, f.WindowSpan },
		"id":        func() { saved.ID = f.ID },
		"errors":    func() { saved.Errors = f.Errors },
		"cluster":   func() { saved.Cluster = f.Cluster },
		"textbook":  func() { saved.Textbook = f.Textbook },
		"adapt":     func() { saved.Adapt = f.Adapt },
		"horizon":   func() { saved.Horizon = f.Horizon },
		"max-time":  func() { saved.MaxTime = f.MaxTime },
	} {
		if f.cmd.Flags().Changed(name) {
			set()
		}
	}
	return saved
}

// coversAll reports whether a prior names no term.
func coversAll(prior string) bool { return !strings.Contains(prior, "=") }
