//go:build unix

package main

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	update = flag.Bool("update", false, "rewrite the output that the manual shows")

	firstWord    = regexp.MustCompile(`^\s*[^\s,]*`)
	markdownLink = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
)

func pages() []string {
	paths, _ := filepath.Glob("../../docs/*.md")
	return append(paths, "../../README.md")
}

func eachPage(t *testing.T, test func(t *testing.T, path, text string)) {
	for _, path := range pages() {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			test(t, path, string(text))
		})
	}
}

// rewrite passes the inside of each fenced block of a language through check,
// and under -update stores what that returns.
func rewrite(t *testing.T, path, text, language string, check func(block string) string) {
	fence := "```" + language + "\n"
	fresh := fenced(language).ReplaceAllStringFunc(text, func(block string) string {
		return fence + check(block[len(fence):len(block)-3]) + "```"
	})
	if *update && fresh != text {
		if err := os.WriteFile(path, []byte(fresh), 0o666); err != nil {
			t.Error(err)
		}
	}
}

func fenced(language string) *regexp.Regexp {
	return regexp.MustCompile("(?s)```" + language + "\n(.*?)```")
}

// amongSamples returns a new directory that holds the sample tables.
func amongSamples(t *testing.T) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../docs/data")); err != nil {
		t.Fatal(err)
	}
	return dir
}

// checkShown returns the output as the page should show it.
func checkShown(t *testing.T, source, shown, got string) string {
	t.Helper()
	if shown == "" || shows(lines(shown), lines(got)) {
		return shown
	}
	fresh := strings.Join(refresh(lines(shown), lines(got)), "\n") + "\n"
	if !*update {
		t.Errorf("%s\nprints\n%sbut the page shows\n%s(-update rewrites the page)", source, fresh, shown)
	}
	return fresh
}

func lines(text string) []string {
	all := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i := range all {
		all[i] = strings.TrimRight(all[i], " ")
	}
	return all
}

// elision is a line that stands for any number of lines.
const elision = "..."

// shows reports whether shown is all of got, but for elisions and the last
// digits of long numbers, which differ between processors.
func shows(shown, got []string) bool {
	switch {
	case len(shown) == 0:
		return len(got) == 0
	case shown[0] == elision:
		return shows(shown[1:], got) || len(got) > 0 && shows(shown, got[1:])
	}
	return len(got) > 0 && near(got[0], shown[0]) && shows(shown[1:], got[1:])
}

// refresh returns got, elided as shown is. Each stretch keeps its length, and
// one between two elisions starts at the next line with the same first word.
func refresh(shown, got []string) []string {
	cut := slices.Index(shown, elision)
	if cut < 0 || cut > len(got) {
		return got
	}
	head, rest := append(got[:cut:cut], elision), shown[cut+1:]
	got = got[cut:]
	if !slices.Contains(rest, elision) {
		return append(head, got[max(0, len(got)-len(rest)):]...)
	}
	start := slices.IndexFunc(got, func(line string) bool { return firstWord.FindString(line) == firstWord.FindString(rest[0]) })
	return append(head, refresh(rest, got[max(0, start):])...)
}

func TestShownOutputIsCheckedWhole(t *testing.T) {
	got := []string{"a 1", "b 2", "c 3", "d 0.30000000000000004"}
	for shown, want := range map[string]string{
		"a 1|b 2|c 3|d 0.3": "",
		"a 1|...":           "",
		"...|b 2|...|d 0.3": "",
		"a 1":               "a 1|b 2|c 3|d 0.30000000000000004",
		"?|?|...":           "a 1|b 2|...",
		"...|c 3":           "...|d 0.30000000000000004",
		"...|c 4|...":       "...|c 3|...",
	} {
		shown, fresh := strings.Split(shown, "|"), ""
		if !shows(shown, got) {
			fresh = strings.Join(refresh(shown, got), "|")
		}
		if fresh != want {
			t.Errorf("%q became %q, want %q", shown, fresh, want)
		}
	}
}

func TestManualLinks(t *testing.T) {
	eachPage(t, func(t *testing.T, path, text string) {
		for _, link := range markdownLink.FindAllStringSubmatch(text, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			_, err := os.Stat(target)
			found := err == nil && link[2] == ""
			page, _ := os.ReadFile(target)
			for _, title := range heading.FindAllStringSubmatch(string(page), -1) {
				found = found || strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == link[2]
			}
			if !found {
				t.Errorf("the link %s leads nowhere", link[0])
			}
		}
	})
}
