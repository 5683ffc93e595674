package main

import (
	"fmt"
	"slices"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/store"
	"github.com/spf13/cobra"
)

func mergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge MODEL... -o MODEL",
		Short: "Join models that learned from different rows",
		Long: `Merge adds models together, with the same result as one fit over all their rows.
They must have the same formula and options.`,
		Example: `  blr merge january.blr february.blr -o winter.blr`,
		Args:    arguments(1, -1),
	}
	output := cmd.Flags().StringP("output", "o", "", "save the result to `MODEL`; - writes it in place of the summary")
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	summary := addSummaryFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		for i, path := range paths {
			if j := slices.IndexFunc(paths[:i], func(earlier string) bool { return store.Same(path, earlier) }); j >= 0 {
				return usagef("%s and %s are the same file, whose rows would count twice", paths[j], path)
			}
		}
		file, err := claimModelFile(cmd, *output, paths)
		if err != nil {
			return err
		}
		defer file.release()
		var sum *formula.Model
		for _, path := range paths {
			m, err := readModel(cmd, path)
			if err != nil {
				return err
			}
			if sum == nil {
				sum = m
			} else if err := sum.Merge(m); err != nil {
				return fmt.Errorf("cannot merge %s and %s: %w", paths[0], path, err)
			}
		}
		return summary.saveAndPrint(file, sum)
	}
	return cmd
}
