package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	"github.com/blr-go/blr/internal/explore"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/web"
	"github.com/spf13/cobra"
)

func exploreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explore [FORMULA FILE]",
		Short: "Watch the posterior learn, on a page where you can move the points",
		Long: `Explore serves one page to this machine alone, and prints its address. That holds
a random token, without which no one can see the rows. The page shows the prior,
a row's likelihood, the posterior and its lines. Add, drag and remove points, play
through the rows, and move the prior and the noise.

With no arguments it opens on an example, and you can load a file there. It needs
no network, never changes your file, and runs until you press Ctrl+C.`,
		Example: `  blr explore
  blr explore 'tip ~ total_bill' tips.csv
  blr explore 'y ~ x' points.csv --prior 'normal(0,1)' --noise-sd 0.1`,
		Args: arguments(0, 2),
	}
	port := cmd.Flags().Uint16("port", 0, "serve on `PORT` of 127.0.0.1, instead of any free one")
	model, input := addPriorFlags(cmd), addInputFlags(cmd)
	kind := cmd.Flags().String("family", "", "")
	cobra.CheckErr(cmd.Flags().MarkHidden("family")) // it is known only so as to be refused with the reason
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		server := explore.New()
		switch others := cmd.Flags().NFlag(); {
		case cmd.Flags().Changed("family"):
			return usagef("explore takes no --family: it shows a normal likelihood, with points that you drag and noise that you set; 'blr plot posterior' and 'blr plot predictive' take --family %s, and can be animated", *kind)
		case len(args) == 2:
			if err := offer(cmd, server, model, input, args[0], args[1]); err != nil {
				return err
			}
		case len(args) == 1:
			return usagef("give both a formula and a file, as in: blr explore 'y ~ x' points.csv (- is standard input)")
		case others > 1 || others == 1 && !cmd.Flags().Changed("port"):
			return usagef("every flag but --port needs a FORMULA and a FILE")
		}
		listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(*port))))
		if err != nil {
			return fmt.Errorf("%w; leave out --port to take any free one", err)
		}
		ctx := untilSignal(cmd.Context())
		fmt.Fprintf(cmd.OutOrStdout(), "http://%s%s\n", listener.Addr(), server.Path())
		say(cmd, "open that address in a browser; press Ctrl+C to stop")
		return web.Serve(ctx, &http.Server{Handler: server}, listener)
	}
	return cmd
}

func offer(cmd *cobra.Command, server *explore.Server, model *modelFlags, input *inputFlags, text, path string) error {
	m, err := model.newModel(text)
	if err != nil {
		return err
	}
	options, _ := input.options(false)
	if path == "-" {
		return server.Offer(cmd.Context(), m, "standard input", cmd.InOrStdin(), feed.Options(options))
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return server.Offer(cmd.Context(), m, path, nil, feed.Options(options))
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return server.Offer(cmd.Context(), m, filepath.Base(path), file, feed.Options(options))
}
