package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// verbGroups order the verbs in the main help.
var verbGroups = []struct{ title, verbs string }{
	{"Learn", "fit update stream merge"},
	{"Ask a model", "predict summary contrast sample"},
	{"Judge a model", "score compare"},
	{"See", "plot explore demo"},
	{"Other", "serve completion help"},
}

// A flagGroup is a heading in a verb's help. A flag in none is the verb's own, and comes first.
type flagGroup struct {
	title, flags string

	// With a topic, only it and the verbs in shownBy list the flags. The others point to it.
	topic, shownBy string
}

var flagGroups = []flagGroup{
	{"The model", "family weights by", "model", "fit stream"},
	{"Priors", "prior noise-sd", "model", "fit stream summary compare sample explore"},
	{"Standard errors", "errors cluster", "model", "fit summary contrast"},
	{"Change over time", "half-life window time adapt horizon", "model", "fit stream score"},
	{"Overrides", "textbook max-time outcomes", "model", ""},
	{"Each row once", "id follow all-new", "model", "fit update stream merge"},
	{"Output", "output format level interval scale threshold surprise each-level", "", ""},
	{"Who can reach it", "addr token-file tls-cert tls-key behind-proxy", "", ""},
	{"Limits", "max-body max-memory max-disk max-models max-connections timeout key-horizon", "", ""},
	{"Axes and size", "xlim ylim w0lim w1lim title size", "drawing", ""},
	{"Animation", "frames every fps", "drawing", ""},
	{"Rows and columns", "columns sheet skip-bad keep-totals", "reading", ""},
	{"Cells", "na keep-na decimal date-order first-year", "reading", ""},
	{"Text", "encoding backslash-quotes", "reading", ""},
}

// topics returns the commands that are only help. Each has the flags that it describes.
func topics() []*cobra.Command {
	model := &cobra.Command{
		Use:   "model",
		Short: "Flags that set up a model",
		Long: `These flags set up a new model, wherever a FORMULA is given, and are saved with
it. A saved model can take another prior. The flags that shaped what it has
learned must agree with it.`,
		Example: `  blr fit 'sales ~ price' sales.csv --by shop --half-life 28d --time day`,
	}
	addModelFlags(model)
	reading := &cobra.Command{
		Use:   "reading",
		Short: "Flags for odd files: headers, missing values, dates, encodings",
		Long: `A table may be CSV, TSV, JSON Lines, Parquet, Arrow or xlsx, plain or compressed,
or a folder of these. Most need no flag: where a file leaves something in doubt,
blr stops and names the flag that settles it. A model remembers how its table
was read.`,
		Example: `  blr fit 'y ~ x' export.csv --encoding windows-1252 --decimal , --na -999`,
	}
	addInputFlags(reading)
	drawing := &cobra.Command{
		Use:     "drawing",
		Short:   "Flags for a figure's axes, size and animation",
		Long:    `Plot chooses these by itself. A flag that a figure has no use for is refused.`,
		Example: `  blr plot predictive 'y ~ x' points.csv --xlim 0,1 --frames 30 -o fit.gif`,
	}
	addFigureFlags(drawing)
	return []*cobra.Command{model, reading, drawing}
}

// printHelp says what a command does, how to call it, and then its flags or verbs.
func printHelp(cmd *cobra.Command, _ []string) {
	w := cmd.OutOrStdout()
	fmt.Fprintf(w, "%s\n\n", strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short)))
	if cmd.Runnable() {
		section(w, "Usage", "  "+cmd.UseLine())
	}
	section(w, "Examples", cmd.Example)
	if cmd.HasParent() {
		section(w, "Verbs", list(cmd.Commands(), (*cobra.Command).IsAvailableCommand))
		printFlags(w, cmd)
		return
	}
	for _, group := range verbGroups {
		var verbs []*cobra.Command
		for name := range strings.FieldsSeq(group.verbs) {
			verbs = append(verbs, slices.DeleteFunc(slices.Clone(cmd.Commands()), func(c *cobra.Command) bool { return c.Name() != name })...)
		}
		section(w, group.title, list(verbs, func(*cobra.Command) bool { return true }))
	}
	section(w, "Help topics", list(cmd.Commands(), (*cobra.Command).IsAdditionalHelpTopicCommand))
	fmt.Fprintln(w, "See 'blr help VERB' or 'blr help TOPIC'. 'blr --version' prints the version.")
}

// printFlags lists a verb's flags by group, and then the topics that have the rest.
func printFlags(w io.Writer, cmd *cobra.Command) {
	isTopic := cmd.IsAdditionalHelpTopicCommand()
	if !isTopic {
		section(w, "Flags", describe(cmd, ownFlags(cmd)))
	}
	var more []string
	for _, group := range flagGroups {
		text := describe(cmd, strings.Fields(group.flags))
		if group.topic == cmd.Name() || !isTopic && (group.topic == "" || hasWord(group.shownBy, cmd.Name())) {
			section(w, group.title, text)
		} else if text != "" && !isTopic && !slices.Contains(more, group.topic) {
			more = append(more, group.topic)
		}
	}
	section(w, "More flags, under 'blr help TOPIC'", list(cmd.Root().Commands(), func(c *cobra.Command) bool { return slices.Contains(more, c.Name()) }))
}

func ownFlags(cmd *cobra.Command) (names []string) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if f.Name != "help" && !slices.ContainsFunc(flagGroups, func(g flagGroup) bool { return hasWord(g.flags, f.Name) }) {
			names = append(names, f.Name)
		}
	})
	return names
}

// describe returns the help for those of the named flags that cmd has.
func describe(cmd *cobra.Command, names []string) string {
	var flags pflag.FlagSet
	for _, name := range names {
		if f := cmd.Flags().Lookup(name); f != nil {
			flags.AddFlag(f)
		}
	}
	return flags.FlagUsagesWrapped(100)
}

func list(commands []*cobra.Command, wanted func(*cobra.Command) bool) string {
	var text strings.Builder
	for _, c := range commands {
		if wanted(c) {
			fmt.Fprintf(&text, "  %-11s %s\n", c.Name(), c.Short)
		}
	}
	return text.String()
}

func section(w io.Writer, title, body string) {
	if body != "" {
		fmt.Fprintf(w, "%s:\n%s\n\n", title, strings.TrimRight(body, "\n"))
	}
}

func hasWord(text, word string) bool { return slices.Contains(strings.Fields(text), word) }
