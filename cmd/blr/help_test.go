package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

var (
	listedFlag  = regexp.MustCompile(`(?m)^  (-\w,|   ) --([\w-]+)`)
	listedTopic = regexp.MustCompile(`(?m)^  (\w+) +Flags `)
)

func TestHelpLeadsToEveryVerbAndFlag(t *testing.T) {
	const mostInAGroup, mostInAll = 9, 25
	main := output(t, "", "--help")
	for _, verb := range newRoot().Commands() {
		if !verb.IsAvailableCommand() {
			continue
		}
		name := verb.Name()
		help := output(t, "", name, "--help")
		if !strings.Contains(main, "\n  "+name+" ") || !strings.Contains(verb.Example, "blr "+name) {
			t.Errorf("%s needs a place in verbGroups, and an example", name)
		}
		for part := range strings.SplitSeq(help, "\n\n") {
			if len(listedFlag.FindAllString(part, -1)) > mostInAGroup || len(listedFlag.FindAllString(help, -1)) > mostInAll {
				t.Fatalf("the help for %s is a wall of flags; see flagGroups:\n%s", name, help)
			}
		}
		for _, topic := range listedTopic.FindAllStringSubmatch(help, -1) {
			help += output(t, "", "help", topic[1])
		}
		listed := map[string]bool{}
		for _, flag := range listedFlag.FindAllStringSubmatch(help, -1) {
			listed[flag[2]] = true
		}
		verb.Flags().VisitAll(func(f *pflag.Flag) {
			if !f.Hidden && !listed[f.Name] {
				t.Errorf("the help for %s does not lead to --%s", name, f.Name)
			}
		})
	}
}
