//go:build unix

package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/blr-go/blr/internal/option"
	"github.com/blr-go/blr/internal/server/servetest"
)

func TestServeSurvivesKills(t *testing.T) {
	t.Setenv("GORACE", "halt_on_error=1") // a server that is killed reports no race by its status
	tally, err := servetest.Crash(t.Context(), "blr", t.TempDir(), 6, 400*time.Millisecond)
	if err != nil || tally.Requests == 0 {
		t.Errorf("after %+v: %v", tally, err)
	}
}

func TestServeAgreesWithTheOtherVerbs(t *testing.T) {
	dir := t.TempDir()
	p, err := servetest.Serve(t.Context(), "blr", dir)
	if err := errors.Join(err, writeFive(dir)); err != nil {
		t.Fatal(err)
	}
	send := func(method, path, body string) string {
		reply, err := p.Send(t.Context(), method, "/v1/models/m"+path, body)
		if err != nil {
			t.Fatal(err)
		}
		return string(reply)
	}
	const rows = "x\n1\n6\n"
	file := output(t, "", "fit", "y ~ x", filepath.Join(dir, "d.csv"), "-o", "-")
	send(http.MethodPut, "/file", file)
	path := filepath.Join(dir, "m.blr")
	if err := os.WriteFile(path, []byte(send(http.MethodGet, "/file", "")), 0o666); err != nil {
		t.Fatal(err)
	}
	for got, want := range map[string]string{
		send(http.MethodGet, "/file", ""):                         file,
		send(http.MethodGet, "", ""):                              output(t, "", "summary", path, "--format", "json"),
		send(http.MethodPost, "/predict", rows):                   output(t, rows, "predict", path),
		send(http.MethodGet, "/sample?n=3&seed=1&format=csv", ""): output(t, "", "sample", path, "-n", "3", "--seed", "1"),
	} {
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	if err := errors.Join(p.Process.Signal(syscall.SIGTERM), p.Wait()); err != nil {
		t.Errorf("on SIGTERM: %v", err)
	}
}

// The system itself refuses these writes, as it does when a disk is full.
func TestServeKeepsWhatItAcknowledgedWhenWritesFail(t *testing.T) {
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -f 1024 && exec blr serve --addr 127.0.0.1:0 --data "$0"`, dir)
	cmd.Stderr = io.Discard
	p, err := servetest.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	_, err = p.Send(t.Context(), http.MethodPut, "/v1/models/m", `{"formula": "y ~ x"}`)
	acknowledged := int64(-1000)
	for ; err == nil && acknowledged < 1e6; acknowledged += 1000 {
		_, err = p.Send(t.Context(), http.MethodPost, "/v1/models/m/learn", "x,y\n"+strings.Repeat("1,2\n", 1000))
	}
	if refusal, ok := errors.AsType[*servetest.Refusal](err); !ok || refusal.Status != http.StatusInsufficientStorage || acknowledged == 0 {
		t.Fatalf("after %d rows: %v", acknowledged, err)
	}
	for range 2 {
		reply, err := p.Send(t.Context(), http.MethodGet, "/v1/models/m", "")
		if !strings.Contains(string(reply), fmt.Sprintf(`"rows":%d,`, acknowledged)) {
			t.Errorf("%d rows were acknowledged, but got %s, %v", acknowledged, reply, err)
		}
		if err = p.Kill(); err == nil {
			p, err = servetest.Serve(t.Context(), "blr", dir)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := p.Kill(); err != nil {
		t.Error(err)
	}
}

func TestServeRefusesAWrongCall(t *testing.T) {
	for want, args := range map[string][]string{
		"data":                             {},
		"token is empty":                   {"--data", t.TempDir(), "--addr", "127.0.0.1:0", "--token-file", os.DevNull},
		"--tls-cert and --tls-key go":      {"--data", t.TempDir(), "--addr", "127.0.0.1:0", "--tls-key", "key"},
		"needs a token: give --token-file": {"--data", t.TempDir(), "--addr", "127.0.0.1:0", "--behind-proxy"},
	} {
		err := run(t.Context(), append([]string{"serve"}, args...), nil, io.Discard, io.Discard)
		if _, ok := errors.AsType[usageError](err); !ok || !strings.Contains(option.AsFlags(err.Error()), want) {
			t.Errorf("%q: got %v", args, err)
		}
	}
}
