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
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/report"
	"github.com/blr-go/blr/table"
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
SIGTERM or SIGHUP. Each row counts once: --follow keeps its place in a log that
grows and rotates, --id knows rows by a column, and an input that repeats an
earlier one from its start is skipped that far. Any other overlap that it finds
stops it, with the state unchanged.`,
		Example: `  blr stream 'y ~ x1 + x2' log.csv --follow --state live.blr
  blr stream 'clicked ~ price' export.csv --id event --state live.blr
  blr stream 'price ~ index' ticks.csv --half-life 2h --time stamp --surprise`,
		Args: arguments(1, 2),
	}
	var s table.State
	state := cmd.Flags().String("state", "", "resume from the file `MODEL` if it exists, and save to it")
	cmd.Flags().DurationVar(&s.SaveEvery, "save-every", 5*time.Second, "save the state at this `INTERVAL` while rows arrive")
	model, input, output := addModelFlags(cmd), addInputFlags(cmd), addPredictionFlags(cmd)
	cmd.Flags().BoolVar(&input.Follow, "follow", false, "wait for more rows at the end of FILE, and go on when it is rotated")
	addAllNewFlag(cmd, &input.AllNew)
	cmd.Flags().BoolVar(&output.Surprise, "surprise", false, "add surprise, the probability of a response at least so far from the prediction")
	cmd.Flags().Lookup("skip-bad").Hidden = true // it is always so

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		out, err := output.output()
		if err != nil {
			return err
		}
		if s.SaveEvery <= 0 || *state == "-" {
			return usagef("--state must be a file, and --save-every a time above zero")
		}
		if input.Follow && (len(args) == 1 || args[1] == "-") {
			return usagef("--follow needs a FILE to follow")
		}
		file, err := claimModelFile(cmd, *state, args[1:])
		if err != nil {
			return err
		}
		defer file.release()
		m, err := resume(model, args[0], *state)
		if err != nil {
			return err
		}
		if out.Scale, err = output.scale.of(m); err != nil {
			return err
		}
		if *state != "" {
			s.Save = file.save
			signal.Ignore(syscall.SIGPIPE) // so that it can say where the state stands
		}
		input.Unnoted = *state == "" && !input.Follow // no other table will be held against this one
		sayScale(cmd, m, out.Scale, predictionsAreMedians)
		options, done := input.options(len(args) > 1 && !input.Follow && !isTerminal(cmd.OutOrStdout()))
		ctx := cmd.Context()
		if !inScratch(cmd) { // where a part must not pass for the whole
			ctx = untilSignal(ctx)
		}
		record, err := table.Stream(ctx, m, options, input.sources(args[1:])[0], out, s)
		if done(); err != nil {
			return err
		}
		if out.Target == formula.Observation {
			say(cmd, "%s", report.RecordLine(record))
			sayCoverage(cmd, record, "")
		}
		return nil
	}
	return cmd
}

func addAllNewFlag(cmd *cobra.Command, allNew *bool) {
	cmd.Flags().BoolVar(allNew, "all-new", false, "take every row for new, even if its input looks like one learned before")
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
	m, err := formula.LoadFile(path)
	if err != nil {
		return nil, err
	}
	if err := flags.adopt(m); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := (*engine.Model)(m).SameFormula(text); err != nil {
		return nil, fmt.Errorf("%s is the state of another model: %w", path, err)
	}
	return m, nil
}

func sayCoverage(cmd *cobra.Command, r formula.Record, prefix string) {
	if warning := r.Warning(); warning != "" {
		say(cmd, "warning: %s%s", prefix, warning)
	}
}
