package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/blr-go/blr/internal/server"
	"github.com/spf13/cobra"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve --data DIR",
		Short: "Serve models and bandits over HTTP, and keep them on disk",
		Long: `Serve learns and predicts for programs in any language. A write is on disk
before it is acknowledged. The server prints its URL, which opens a live page for
each model in a browser; /openapi.json describes the API.

By default only this machine can reach it. Any other address needs a token, from
--token-file or the variable BLR_TOKEN, and TLS.`,
		Example: `  blr serve --data models &
  curl -X PUT localhost:8080/v1/models/wine -d '{"formula": "quality ~ ."}'
  curl localhost:8080/v1/models/wine/learn --data-binary @wine.csv`,
		Args: arguments(0, 0),
	}
	c, flags := server.Defaults(), cmd.Flags()
	flags.StringVar(&c.Data, "data", "", "keep the models in the directory `DIR`")
	flags.StringVar(&c.Addr, "addr", c.Addr, "listen on `HOST:PORT`; port 0 picks a free one")
	tokenFile := flags.String("token-file", "", "require the bearer token that `FILE` holds")
	flags.StringVar(&c.TLSCert, "tls-cert", "", "serve TLS with the certificate chain in `FILE`")
	flags.StringVar(&c.TLSKey, "tls-key", "", "the certificate's private key, in `FILE`")
	flags.BoolVar(&c.BehindProxy, "behind-proxy", false, "a proxy provides TLS, and may pass on any Host")
	maxBody := flags.Uint32("max-body", uint32(c.MaxBody>>20), "refuse a body above so many `MIB`")
	maxMemory := flags.Uint32("max-memory", 0, "keep models and requests within so many `MIB` (default half of the machine or container)")
	maxDisk := flags.Uint32("max-disk", 0, "refuse writes that would take the store past so many `MIB`")
	flags.IntVar(&c.MaxModels, "max-models", c.MaxModels, "hold at most `N` models, and as many bandits")
	flags.IntVar(&c.MaxConnections, "max-connections", c.MaxConnections, "take at most `N` connections at once")
	flags.DurationVar(&c.Timeout, "timeout", c.Timeout, "give up on a request after this `TIME`")
	flags.DurationVar(&c.Horizon, "key-horizon", c.Horizon, "remember each Idempotency-Key for this `TIME`")
	var level slog.Level
	flags.TextVar(&level, "log-level", slog.LevelInfo, "log from `LEVEL` up: debug (every request), info, warn or error")
	cobra.CheckErr(cmd.MarkFlagRequired("data"))
	choices(cmd, "log-level", "debug", "info", "warn", "error")

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		c.MaxBody, c.MaxMemory, c.MaxDisk = int64(*maxBody)<<20, int64(*maxMemory)<<20, int64(*maxDisk)<<20
		c.Logger = slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level}))
		if c.Token, err = readToken(*tokenFile); err != nil {
			return err
		}
		if err := c.Check(); errors.Is(err, server.ErrNoToken) {
			return usagef("%w: give --token-file, or set BLR_TOKEN", err)
		} else if err != nil {
			return usage(err)
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		return server.Run(ctx, c, func(url string) { fmt.Fprintln(cmd.OutOrStdout(), url) })
	}
	return cmd
}

// readToken takes no token from a flag, which any user could read in a list of
// processes. One that is given but empty is an error, never an open server.
func readToken(path string) (string, error) {
	token, given := os.LookupEnv("BLR_TOKEN")
	if path != "" {
		content, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		token, given = string(content), true
	}
	if token = strings.TrimSpace(token); given && token == "" {
		return "", usagef("the token is empty; 'openssl rand -hex 32' makes one")
	}
	return token, nil
}
