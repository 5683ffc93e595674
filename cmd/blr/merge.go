package main

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/store"
	"github.com/spf13/cobra"
)

func mergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge MODEL... -o MODEL",
		Short: "Join models that learned from different rows",
		Long: `Merge adds models together, with the same result as one fit over all their rows.
They must have the same formula and options, and no two may have learned the
same id or the same table.`,
		Example: `  blr merge january.blr february.blr -o winter.blr`,
		Args:    arguments(1, -1),
	}
	output := cmd.Flags().StringP("output", "o", "", "save the result to `MODEL`; - writes it in place of the summary")
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	summary := addSummaryFlags(cmd).withLevels()
	var allNew bool
	addAllNewFlag(cmd, &allNew)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		for i, path := range paths {
			if j := slices.IndexFunc(paths[:i], func(earlier string) bool { return path == earlier || store.Same(path, earlier) }); j >= 0 {
				return usagef("%s and %s are the same file, whose rows would count twice", paths[j], path)
			}
		}
		file, err := claimModelFile(cmd, *output, paths)
		if err != nil {
			return err
		}
		defer file.release()
		sum, err := mergeModels(cmd, paths, allNew)
		if err != nil {
			return err
		}
		return summary.saveAndPrint(file, sum)
	}
	return cmd
}

func mergeModels(cmd *cobra.Command, paths []string, allNew bool) (sum *formula.Model, _ error) {
	// Reading is most of the work, but each model read ahead takes memory.
	for some := range slices.Chunk(paths, min(runtime.GOMAXPROCS(0), 4)) {
		models, err := readModels(cmd, some)
		if err != nil {
			return nil, err
		}
		for i, m := range models {
			if sum == nil {
				sum = m
			} else if err := (*engine.Model)(sum).Absorb((*engine.Model)(m), allNew); err != nil {
				return nil, fmt.Errorf("cannot merge %s and %s: %w", paths[0], some[i], err)
			}
		}
	}
	return sum, nil
}

// readModels reads several models at once, and returns the first one's error.
func readModels(cmd *cobra.Command, paths []string) ([]*formula.Model, error) {
	models, errs := make([]*formula.Model, len(paths)), make([]error, len(paths))
	var readers sync.WaitGroup
	for i, path := range paths {
		readers.Go(func() { models[i], errs[i] = readModel(cmd, path) })
	}
	readers.Wait()
	return models, cmp.Or(errs...)
}
