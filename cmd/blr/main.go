// Command blr fits Bayesian linear regressions to tables and streams, in one pass and
// constant memory. Run "blr help" for its verbs.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/blr-go/blr/internal/option"
	"github.com/blr-go/blr/internal/report"
	"github.com/spf13/cobra"
)

func main() {
	err := run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "blr:", report.Printable(option.AsFlags(err.Error()), true))
	if _, ok := errors.AsType[usageError](err); ok {
		os.Exit(2)
	}
	os.Exit(1)
}

// A usageError is a wrong call, as against a failure of the work.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// usage marks an error, if there is one, as a wrong call.
func usage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

func usagef(format string, args ...any) error { return usage(fmt.Errorf(format, args...)) }

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	root := newRoot()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := cmd.ValidateRequiredFlags()
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !started {
		return usagef("%w\nSee '%s --help'.", err, cmd.CommandPath())
	}
	return err
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "blr",
		Short: "Online Bayesian linear regression",
		Long: `blr learns a linear model row by row, without keeping the rows, and gives
every weight and prediction an honest interval.

A FILE that is left out, or is "-", is standard input.`,
		Example: `  blr fit 'quality ~ .' wine.csv -o wine.blr
  blr predict wine.blr new.csv
  blr stream 'y ~ x1 + x2' log.csv --follow --state live.blr`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		fitCommand(),
		updateCommand(),
		summaryCommand(),
		contrastCommand(),
		predictCommand(),
		streamCommand(),
		scoreCommand(),
		compareCommand(),
		mergeCommand(),
		sampleCommand(),
		plotCommand(),
		demoCommand(),
		exploreCommand(),
		pythonCommand(),
		sparkCommand(),
		serveCommand(),
	)
	addScratchFlag(root)
	root.AddCommand(append(topics(), taggedCommands...)...)
	root.SetHelpFunc(printHelp)
	return root
}

// taggedCommands are the verbs that only some builds have.
var taggedCommands []*cobra.Command

// version is set by the linker in a release.
var version string

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" && info.Main.Version != "" {
		return info.Main.Version
	}
	return cmp.Or(version, "(devel)")
}

// say tells the user something beside the result.
func say(cmd *cobra.Command, format string, args ...any) {
	eraseBar(cmd.ErrOrStderr())
	fmt.Fprintln(cmd.ErrOrStderr(), "blr:", report.Printable(option.AsFlags(fmt.Sprintf(format, args...)), false))
}

// arguments checks how many a verb was given. A negative most is no limit.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return fmt.Errorf("got %d arguments, but the call is: blr %s", len(args), cmd.Use)
		}
		return nil
	}
}
