//go:build manpages

package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

// The release build uses this verb. It is behind a tag to keep a Markdown
// engine out of the binary that users run.
func init() {
	taggedCommands = append(taggedCommands, &cobra.Command{
		Use:    "manpages DIR",
		Hidden: true,
		Args:   arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cmd.Root().DisableAutoGenTag = true
			return doc.GenManTree(cmd.Root(), &doc.GenManHeader{Section: "1", Source: "blr"}, args[0])
		},
	})
}
