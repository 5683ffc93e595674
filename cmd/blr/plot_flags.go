package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/blr-go/blr/internal/figure"
	"github.com/blr-go/blr/internal/scene"
	"github.com/spf13/cobra"
)

// figureFlags say how to draw a figure.
type figureFlags struct {
	cmd *cobra.Command
	figure.Options
	seed func() uint64
}

func addFigureFlags(cmd *cobra.Command) *figureFlags {
	f, flags := &figureFlags{cmd: cmd, seed: addSeedFlag(cmd)}, cmd.Flags()
	flags.Func("at", "show the model after `N[,N]` rows, or all; for updates, the rows to show", f.addCounts)
	flags.Func("show", "`WEIGHTS` to show, by their names or their terms', separated by commas", func(text string) error {
		f.Show = append(f.Show, splitNames(text)...)
		return nil
	})
	flags.StringVar(&f.X, "x", "", "column `COL` for the horizontal axis")
	flags.StringArrayVar(&f.Hold, "hold", nil, "hold another predictor at `COL=VALUE`, and not at its mean; may be repeated")
	flags.StringArrayVar(&f.Group, "group", nil, "with --by, show only the group `VALUE[,VALUE]`; may be repeated")
	flags.Float64SliceVar(&f.Truth, "truth", nil, "the true `WEIGHTS`, in the order that fit prints them")
	flags.Lookup("truth").DefValue = "" // or the help would say "default []"
	flags.IntVarP(&f.Draws, "draws", "n", 0, "number `N` of draws from the posterior (default 3 in updates, 6 in posterior, 5 in predictive)")
	addLevelFlag(cmd, &f.Level)
	flags.BoolVar(&f.Learn, "learn", false, "let a saved model learn the rows")
	flags.Func("xlim", "limits `FROM,TO` of the horizontal axis, as numbers or dates", limitsFlag(&f.Xlim))
	flags.Func("ylim", "limits `FROM,TO` of the vertical axis", limitsFlag(&f.Ylim))
	flags.Func("w0lim", "limits `FROM,TO` of the first of two weights", limitsFlag(&f.W0lim))
	flags.Func("w1lim", "limits `FROM,TO` of the second of two weights", limitsFlag(&f.W1lim))
	flags.StringVar(&f.Title, "title", "", "`TEXT` of the title, in place of the formula")
	flags.Func("size", "size in pixels, as `WIDTHxHEIGHT`", f.setSize)
	flags.IntVar(&f.Frames, "frames", 100, "most frames `N` of a GIF")
	flags.Int64Var(&f.Every, "every", 1, "rows `N` from one frame of a GIF to the next")
	flags.Float64Var(&f.FPS, "fps", 0, "frames `N` a second of a GIF (default 8, and 2 in updates)")
	return f
}

func (f *figureFlags) addCounts(text string) error {
	for part := range strings.SplitSeq(text, ",") {
		n, err := strconv.ParseInt(strings.TrimSpace(part), 10, 64)
		if strings.TrimSpace(part) == "all" {
			n = figure.All
		} else if err != nil {
			return errors.New("must be counts of rows, such as 0,1,2,20,all")
		}
		f.At = append(f.At, n)
	}
	return nil
}

func (f *figureFlags) setSize(text string) error {
	width, height, _ := strings.Cut(strings.NewReplacer("X", "x", "×", "x").Replace(text), "x")
	f.Size.X, _ = strconv.Atoi(width)
	if f.Size.Y, _ = strconv.Atoi(height); f.Size.X == 0 || f.Size.Y == 0 {
		return errors.New("must be a width and a height in pixels, such as 800x400")
	}
	return nil
}

func limitsFlag(r *figure.Range) func(string) error {
	return func(text string) (err error) {
		from, to, ok := strings.Cut(text, ",")
		if !ok {
			return errors.New("must be two limits, such as -2,2")
		}
		if r.Min, err = scene.ParseValue(strings.TrimSpace(from)); err != nil {
			return err
		}
		if r.Max, err = scene.ParseValue(strings.TrimSpace(to)); err == nil && r.Min >= r.Max {
			return errors.New("the lower limit comes first")
		}
		return err
	}
}

// splitNames splits at the commas that are outside brackets, since a name such
// as bs(x, 5, 0, 1)[2] has its own.
func splitNames(text string) (names []string) {
	depth, from := 0, 0
	for i, r := range text + "," {
		switch {
		case r == '(' || r == '[':
			depth++
		case r == ')' || r == ']':
			depth--
		case r == ',' && depth <= 0 || i == len(text):
			names, from = append(names, strings.TrimSpace(text[from:i])), i+1
		}
	}
	return names
}

// options returns the flags' options for a kind of figure written to a path.
// It refuses a flag that would have no effect.
func (f *figureFlags) options(kind figure.Kind, path string) (o figure.Options, err error) {
	o, given := f.Options, f.cmd.Flags().Changed
	if !slices.Contains(figure.Kinds, kind) {
		return o, fmt.Errorf("there is no figure %q; the KIND comes first, and is one of %s", kind, strings.Trim(fmt.Sprint(figure.Kinds), "[]"))
	}
	if o.Format, err = figure.FormatOf(path); err != nil {
		return o, err
	}
	for _, rule := range []struct{ flags, kinds string }{
		{"at draws frames every fps", "updates, posterior, predictive"},
		{"w0lim w1lim", "updates, posterior"},
		{"show", "updates, posterior, weights, levels, trace"},
		{"hold", "data, updates, posterior, predictive"},
		{"x", "data, updates, posterior, predictive, forecast"},
		{"truth", "data, updates, posterior, predictive, weights, trace"},
		{"level", "predictive, weights, levels, trace, forecast, calibration"},
		{"xlim", "data, updates, posterior, predictive, weights, levels, trace, forecast"},
		{"ylim", "data, updates, posterior, predictive, trace, forecast"},
	} {
		for flag := range strings.FieldsSeq(rule.flags) {
			if given(flag) && !strings.Contains(rule.kinds, string(kind)) {
				return o, fmt.Errorf("--%s is for %s, and not for %s", flag, rule.kinds, kind)
			}
		}
	}
	switch {
	case o.Format != figure.GIF && (given("frames") || given("every") || given("fps")):
		return o, errors.New("--frames, --every and --fps are for an OUT that ends in .gif")
	case given("at") && (given("frames") || given("every")):
		return o, errors.New("--at names the frames, so --frames and --every cannot")
	case o.Frames == 0 || o.Every == 0 || given("fps") && o.FPS == 0:
		return o, errors.New("--frames, --every and --fps must be positive")
	case o.Draws < 0:
		return o, fmt.Errorf("--draws is %d, and cannot be negative", o.Draws)
	case given("draws") && o.Draws == 0:
		o.Draws = -1
	}
	o.Seed = f.seed()
	return o, nil
}
