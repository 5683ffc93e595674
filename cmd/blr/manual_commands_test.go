//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/blr-go/blr/internal/server/servetest"
)

// shownAddress is where the manual's service listens. The test's has a free port.
const shownAddress = "localhost:8080"

var commandLine = regexp.MustCompile(`(?m)^\$ (?:.*\\\n)*.*\n`)

// TestManualCommands runs each "$ " line of a page's console blocks, in order and
// among the sample tables. What is shown beneath one must be all that it prints,
// and it may fail only if blr's message is shown.
func TestManualCommands(t *testing.T) {
	eachPage(t, func(t *testing.T, path, text string) {
		reader := terminal{t: t, dir: amongSamples(t)}
		rewrite(t, path, text, "console", func(block string) string {
			outputs := commandLine.Split(block, -1)
			if outputs[0] != "" {
				t.Errorf("no command prints this:\n%s", outputs[0])
			}
			for i, line := range commandLine.FindAllString(block, -1) {
				got, err := reader.run(strings.TrimSpace(line[1:]))
				shown := checkShown(t, line, outputs[i+1], got)
				if err != nil && !strings.Contains(shown, "blr: ") {
					t.Errorf("%s%v\n%s", line, err, got)
				}
				outputs[i+1] = line + shown
			}
			return strings.Join(outputs, "")
		})
	})
}

// A terminal is where one page's commands are typed.
type terminal struct {
	t       *testing.T
	dir     string
	address string // of the service, once the page has started it
}

func (term *terminal) run(command string) (string, error) {
	if strings.HasPrefix(command, "blr serve ") && strings.HasSuffix(command, "&") {
		return "", term.serve(strings.TrimSuffix(command, "&"))
	}
	if strings.Contains(command, "curl ") {
		if term.address == "" || !strings.Contains(command, shownAddress) {
			term.t.Fatalf("%s\nmust call %s, after 'blr serve --data DIR &'", command, shownAddress)
		}
		if _, err := exec.LookPath("curl"); err != nil && os.Getenv("CI") == "" {
			term.t.Skip(err)
		}
	}
	got, err := term.shell(strings.ReplaceAll(command, shownAddress, term.address)).CombinedOutput()
	return string(got), err
}

func (term *terminal) shell(command string) *exec.Cmd {
	cmd := exec.CommandContext(term.t.Context(), "sh", "-c", command)
	cmd.Dir, cmd.Env = term.dir, append(os.Environ(), "CURL_HOME="+term.dir)
	return cmd
}

func (term *terminal) serve(command string) error {
	cmd := term.shell("exec " + command + " --addr 127.0.0.1:0")
	cmd.Stderr = io.Discard
	service, err := servetest.Start(cmd)
	if err != nil {
		return err
	}
	term.t.Cleanup(func() { _ = service.Wait() }) // it is killed as the test ends
	term.address = strings.Trim(strings.TrimPrefix(service.URL, "http:"), "/")
	// Away from a terminal, curl draws a progress meter.
	return os.WriteFile(filepath.Join(term.dir, ".curlrc"), []byte("silent\nshow-error\nnoproxy = *\n"), 0o666)
}
