//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	markdownLink = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
)

func eachPage(t *testing.T, test func(t *testing.T, path, text string)) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, path := range append(pages, "../../README.md") {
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

// TestManualCommands runs each "$ " line of a page's console blocks among the
// sample tables. Output shown beneath a command must be how its output begins.
func TestManualCommands(t *testing.T) {
	eachPage(t, func(t *testing.T, _, text string) {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS("../../docs/data")); err != nil {
			t.Fatal(err)
		}
		for _, block := range consoleBlock.FindAllStringSubmatch(text, -1) {
			for _, example := range strings.Split("\n"+strings.ReplaceAll(block[1], "\\\n", ""), "\n$ ")[1:] {
				command, shown, _ := strings.Cut(example, "\n")
				shell := exec.Command("sh", "-c", command)
				shell.Dir = dir
				got, err := shell.CombinedOutput()
				shown = strings.TrimSpace(shown)
				if err != nil && !strings.HasPrefix(shown, "blr: ") || !strings.HasPrefix(strings.TrimSpace(string(got)), shown) {
					t.Errorf("$ %s\n%v\n%s\nbut the page shows\n%s", command, err, got, shown)
				}
			}
		}
	})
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
