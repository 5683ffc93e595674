// Package servetest runs blr serve in a process of its own, for tests and benchmarks.
package servetest

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
)

// A Process is a server on a free port of the loopback address.
type Process struct {
	*exec.Cmd
	URL    string
	Client *http.Client
}

// Serve starts the blr at binary on a data directory.
func Serve(ctx context.Context, binary, dir string, flags ...string) (*Process, error) {
	args := append([]string{"serve", "--data", dir, "--addr", "127.0.0.1:0", "--log-level", "warn"}, flags...)
	return Start(exec.CommandContext(ctx, binary, args...))
}

// Start runs a server, and waits for it to print its URL.
func Start(cmd *exec.Cmd) (*Process, error) {
	if cmd.Stderr == nil {
		cmd.Stderr = os.Stderr
	}
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	url, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("the server did not start: %w", cmd.Wait())
	}
	return &Process{cmd, strings.TrimSpace(url), client}, nil
}

// Kill ends the process as kill -9 does. It returns an error if the process had
// already ended by itself.
func (p *Process) Kill() error {
	_ = p.Process.Kill() // its state tells how it ended
	_ = p.Wait()
	if p.ProcessState.Exited() {
		return fmt.Errorf("the server ended by itself: %v", p.ProcessState)
	}
	return nil
}

// A Refusal is a reply that is not a success.
type Refusal struct {
	Status int
	Body   string
}

func (r *Refusal) Error() string { return fmt.Sprintf("status %d: %s", r.Status, r.Body) }

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// Call makes a request, with an Idempotency-Key unless that is empty.
func (p *Process) Call(ctx context.Context, method, path, key string, body io.Reader) (reply []byte, replayed bool, err error) {
	request, err := http.NewRequestWithContext(ctx, method, p.URL+path, body)
	if err != nil {
		return nil, false, err
	}
	if file, ok := body.(*os.File); ok {
		info, err := file.Stat()
		if err != nil {
			return nil, false, err
		}
		request.ContentLength = info.Size()
	}
	if key != "" {
		request.Header.Set("Idempotency-Key", key)
	}
	response, err := p.Client.Do(request)
	if err != nil {
		return nil, false, err
	}
	defer response.Body.Close()
	if reply, err = io.ReadAll(response.Body); err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = &Refusal{response.StatusCode, string(reply)}
	}
	return reply, response.Header.Get("Idempotent-Replayed") != "", err
}

// Send is Call for text, with no key.
func (p *Process) Send(ctx context.Context, method, path, body string) ([]byte, error) {
	reply, _, err := p.Call(ctx, method, path, "", strings.NewReader(body))
	return reply, err
}
