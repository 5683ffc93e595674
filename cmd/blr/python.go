package main

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"os"
	"os/signal"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/report"
	"github.com/blr-go/blr/internal/store"
	"github.com/blr-go/blr/table"
	"github.com/spf13/cobra"
)

// pythonCommand holds the steps that the package in python/ needs beside the public verbs.
func pythonCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "python", Short: "Steps that the blr package runs", Hidden: true}
	cmd.AddCommand(pythonNewCommand(), pythonColumnsCommand(), pythonClaimCommand())
	return cmd
}

// addScratchFlag lets Python say that the files to write are private copies, which it keeps only
// after a success. They need no lock and no wait for the disk, which would be most of a small call's time.
func addScratchFlag(root *cobra.Command) {
	root.PersistentFlags().Bool("scratch", false, "the files to write are private and temporary")
	root.PersistentFlags().Lookup("scratch").Hidden = true
}

func inScratch(cmd *cobra.Command) bool {
	scratch, _ := cmd.Flags().GetBool("scratch")
	return scratch
}

// writeFile replaces a file safely, unless it is scratch.
func writeFile(cmd *cobra.Command, path string, write func(io.Writer) error) error {
	if !inScratch(cmd) {
		return store.Write(path, write)
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(f)
	return cmp.Or(write(w), w.Flush(), f.Close())
}

func pythonNewCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "new FORMULA", Short: "Write a model that has learned nothing", Args: arguments(1, 1)}
	model := addModelFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		m, err := model.newModel(args[0])
		if err != nil {
			return err
		}
		return m.Save(cmd.OutOrStdout())
	}
	return cmd
}

// pythonClaimCommand keeps other writers from a model file while Python works on a copy. It writes
// a line once it has the lock, and holds that until standard input ends.
func pythonClaimCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "claim MODEL", Short: "Lock a model file, and replace it with any model on standard input", Args: arguments(1, 1)}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		signal.Ignore(os.Interrupt) // Python closes the input then, and so no lock's file is left
		file, err := claimModelFile(cmd, args[0], nil)
		if err != nil {
			return err
		}
		defer file.release()
		if _, err := io.WriteString(cmd.OutOrStdout(), "\n"); err != nil {
			return err
		}
		in := bufio.NewReader(cmd.InOrStdin())
		if _, err := in.Peek(1); errors.Is(err, io.EOF) {
			return nil
		}
		m, err := formula.Load(in)
		if err != nil {
			return err
		}
		return file.save(m)
	}
	return cmd
}

// pythonColumnsCommand takes the flags of any verb, and heeds those that make the model.
func pythonColumnsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "columns MODEL|FORMULA", Short: "List the columns that the model reads of the table on standard input", Args: arguments(1, 1)}
	cmd.FParseErrWhitelist.UnknownFlags = true
	model := addModelFlags(cmd)
	predicting := cmd.Flags().Bool("predict", false, "list those for predicting, not learning")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		m, err := model.open(args[0])
		if err != nil {
			return err
		}
		return listColumns(cmd, m, table.Options{}, "the table", *predicting)
	}
	return cmd
}

// listColumns writes the place and the kind of each column that m reads of standard input.
func listColumns(cmd *cobra.Command, m *formula.Model, o table.Options, name string, predicting bool) error {
	t, err := feed.Open(feed.Source{Name: name, Reader: cmd.InOrStdin()}, feed.Options(o), (*engine.Model)(m))
	if err != nil {
		return err
	}
	defer t.Close()
	use := formula.Learning
	if predicting {
		use = formula.Predicting
	}
	fields, err := m.Fields(t.Names(), use)
	if err != nil {
		return err
	}
	list := report.NewTable(cmd.OutOrStdout(), report.JSON, "index", "kind")
	for _, f := range fields {
		list.Add(int64(f.Index), f.Kind.String())
	}
	return list.Close()
}
