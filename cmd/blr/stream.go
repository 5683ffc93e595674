package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/report"
	"github.com/spf13/cobra"
)

func streamCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stream FORMULA [FILE]",
		Short: "Predict each row as it arrives, then learn it",
		Long: `Stream writes each row with its prediction from all earlier rows, and then
learns it. A row with no response is only predicted, and a malformed one is
reported and passed over. At the end it says how well it predicted.

With --state it resumes, and saves at intervals, at the end, and on SIGINT,
SIGTERM or SIGHUP. If the input begins with rows that the state has learned, as a
log read again from its start does, those are skipped.`,
		Example: `  tail -n +1 -f log.csv | blr stream 'y ~ x1 + x2' --state live.blr
  blr stream 'price ~ index' ticks.csv --half-life 2h --time stamp --surprise`,
		Args: arguments(1, 2),
	}
	var s feed.Stream
	state := cmd.Flags().String("state", "", "resume from the file `MODEL` if it exists, and save to it")
	cmd.Flags().DurationVar(&s.SaveEvery, "save-every", 5*time.Second, "save the state at this `INTERVAL` while rows arrive")
	cmd.Flags().BoolVar(&s.AllNew, "all-new", false, "learn every row, even if the input begins like one learned before")
	model, input, output := addModelFlags(cmd), addInputFlags(cmd), addPredictionFlags(cmd)
	cmd.Flags().BoolVar(&output.Surprise, "surprise", false, "add surprise, the probability of a response at least so far from the prediction")
	cmd.Flags().Lookup("skip-bad").Hidden = true // it is always so

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if s.Layout, err = output.layout(); err != nil {
			return err
		}
		if s.SaveEvery <= 0 || *state == "-" {
			return usagef("--state must be a file, and --save-every a time above zero")
		}
		file, err := claimModelFile(cmd, *state, args[1:])
		if err != nil {
			return err
		}
		defer file.release()
		if s.Model, err = resume(model, args[0], *state); err != nil {
			return err
		}
		input.Options.Live, input.SkipBad, input.Quiet = true, true, len(args) == 1 || feed.IsTerminal(cmd.OutOrStdout())
		t, err := input.open(args[1:], s.Model)
		if err != nil {
			return err
		}
		defer t.Close()

		if s.Output = cmd.OutOrStdout(); *state != "" {
			s.Save = file.save
			signal.Ignore(syscall.SIGPIPE) // a reader that leaves must not cost the unsaved rows
		}
		sayScale(cmd, s.Model)
		if err := s.Run(untilSignal(cmd.Context()), t); err != nil {
			return err
		}
		if s.Layout.Target == formula.Observation {
			say(cmd, "%s", report.RecordLine(s.Record))
			sayCoverage(cmd, s.Record, "")
		}
		sayForgetting(cmd, s.Model)
		return nil
	}
	return cmd
}

// untilSignal returns a context that ends on SIGINT, SIGTERM or SIGHUP. A second signal
// kills the program.
func untilSignal(parent context.Context) context.Context {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(parent, signals...)
	context.AfterFunc(ctx, stop)
	return ctx
}

// resume returns the model saved at path, or a new one if there is none.
func resume(flags *modelFlags, text, path string) (*formula.Model, error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return flags.newModel(text)
	}
	m, err := loadModelFile(path)
	if err != nil {
		return nil, err
	}
	if err := flags.adopt(m); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	options := m.Options()
	options.Priors = nil // they may name terms that another formula lacks
	asked, err := formula.New(text, options)
	if err != nil {
		return nil, usage(err)
	}
	if err := m.SameFormula(asked); err != nil {
		return nil, fmt.Errorf("%s is the state of another model: %w", path, err)
	}
	return m, nil
}

func sayCoverage(cmd *cobra.Command, r formula.Record, prefix string) {
	if warning := r.Warning(); warning != "" {
		say(cmd, "warning: %s%s", prefix, warning)
	}
}

func sayForgetting(cmd *cobra.Command, m *formula.Model) {
	for _, warning := range m.ForgettingWarnings() {
		say(cmd, "warning: %s", warning)
	}
}
