package main

import (
	"bytes"
	"cmp"
	"context"
	"io"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/option"
	"github.com/blr-go/blr/internal/report"
	"github.com/blr-go/blr/internal/store"
	"github.com/spf13/cobra"
)

// A modelFile is a file that a verb has the sole right to write. With no path
// it is nowhere, and with "-" it is standard output.
type modelFile struct {
	cmd     *cobra.Command
	path    string
	release func()
}

// claimModelFile checks, before any work is done, that writing a model to path
// will lose nothing.
func claimModelFile(cmd *cobra.Command, path string, inputs []string) (*modelFile, error) {
	f := &modelFile{cmd, path, func() {}}
	if path == "" || path == "-" || inScratch(cmd) {
		return f, nil
	}
	if err := store.NotAnInput(path, inputs, cmd.InOrStdin()); err != nil {
		return nil, usage(err)
	}
	if err := store.OnlyAModel(path); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), store.Patience)
	defer cancel()
	var err error
	f.release, err = store.Lock(ctx, path)
	return f, err
}

func (f *modelFile) save(m *formula.Model) error {
	if f.path == "-" {
		return m.Save(f.cmd.OutOrStdout())
	}
	return writeFile(f.cmd, f.path, m.Save)
}

// summaryFlags say how to print a summary.
type summaryFlags struct {
	cmd       *cobra.Command
	format    report.Format
	level     float64
	eachLevel bool
}

func addSummaryFlags(cmd *cobra.Command) *summaryFlags {
	f := &summaryFlags{cmd: cmd}
	addLevelFlag(cmd, &f.level)
	addFormatFlag(cmd, &f.format, report.Text)
	return f
}

// withLevels adds the flag of a verb that prints a model's weights.
func (f *summaryFlags) withLevels() *summaryFlags {
	f.cmd.Flags().BoolVar(&f.eachLevel, "each-level", false, "also list each level's weights, in a bar or a large category")
	return f
}

func (f *summaryFlags) print(w io.Writer, m *formula.Model, notes ...string) error {
	if n := (*engine.Model)(m).Ungrouped(); n > 0 {
		say(f.cmd, "rows skipped because they are in no group: %d", n)
	}
	return report.Summaries(w, m, f.format, f.level, report.Remarks{EachLevel: f.eachLevel, Notes: notes, Spell: option.AsFlags,
		Warn: func(warning string) { say(f.cmd, "warning: %s", warning) }})
}

// saveAndPrint saves a model, if it can be summarised, and prints the summary.
// On standard output the model takes the summary's place.
func (f *summaryFlags) saveAndPrint(file *modelFile, m *formula.Model) error {
	switch file.path {
	case "":
		return f.print(f.cmd.OutOrStdout(), m)
	case "-":
		return file.save(m)
	}
	var summary bytes.Buffer
	err := writeFile(f.cmd, file.path, func(w io.Writer) error {
		// A large model takes as long to spell out as to solve.
		spelt := make(chan error)
		go func() { spelt <- m.Save(w) }()
		return cmp.Or(f.print(&summary, m), <-spelt)
	})
	if err != nil {
		return err
	}
	if _, err := summary.WriteTo(f.cmd.OutOrStdout()); err != nil {
		// This is no failure: a script that tried again would learn the rows twice.
		say(f.cmd, "%s is saved, but its summary could not be printed: %v", file.path, err)
	}
	return nil
}
