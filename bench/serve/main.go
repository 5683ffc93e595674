// Command serve measures blr serve beside a bare net/http handler that echoes JSON,
// and beside blr fit. Run it from the module, with nothing else running:
//
//	go run ./bench/serve             the ratios, in under 30 seconds
//	go run ./bench/serve -kills 100  kill -9 under writers that retry
//	go run ./bench/serve -soak 10m   memory under a steady load
//
// Every server is a process of its own on the loopback address. The store is in
// the temporary directory, so set TMPDIR to choose the disk.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/blr-go/blr/internal/server/servetest"
)

func main() {
	binary := flag.String("blr", "", "the `binary` to measure; the default is to build one")
	kills := flag.Int("kills", 0, "run so many `rounds` of kill -9 instead")
	soakFor := flag.Duration("soak", 0, "run a soak of this `length` instead")
	echo := flag.Bool("echo", false, "be the echo server")
	flag.Parse()
	run := func() error { return measure(*binary, *kills, *soakFor) }
	if *echo {
		run = serveEcho
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func measure(binary string, kills int, soakFor time.Duration) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp("", "blr-serve-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if binary == "" {
		binary = filepath.Join(dir, "blr.exe")
		if output, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "github.com/blr-go/blr/cmd/blr").CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
	}
	if kills > 0 {
		tally, err := servetest.Crash(ctx, binary, dir, kills, time.Second)
		if err == nil {
			fmt.Printf("| Kills | Requests | Rows | Retries | Retries already on disk | Rows lost or counted twice |\n|--:|--:|--:|--:|--:|--:|\n| %d | %d | %d | %d | %d | none |\n",
				kills, tally.Requests, tally.Rows, tally.Retries, tally.Replayed)
		}
		return err
	}
	var flags []string
	if soakFor > 0 { // the store grows until its first keys expire, which by default takes a day
		flags = []string{"--key-horizon", (soakFor / soakSpans).String()}
	}
	blr, err := servetest.Serve(ctx, binary, dir, flags...)
	if err != nil {
		return err
	}
	defer blr.Kill() //nolint:errcheck // a server that ended early has failed a request
	if soakFor > 0 {
		return soak(ctx, blr, soakFor)
	}
	fmt.Println("| Work | blr serve | Peer | Peer's rate | Ratio | Must |\n|---|--:|---|--:|--:|--:|")
	if err := compareBulk(ctx, blr, binary, dir); err != nil {
		return err
	}
	return compareRates(ctx, blr)
}
