package web

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"
)

//go:embed assets
var assets embed.FS

// Assets serves the shared modules and styles. Mount it at "GET /assets/".
func Assets() http.Handler { return http.FileServerFS(assets) }

// grace is how long requests in progress get to finish.
const grace = 10 * time.Second

// Serve answers on the listener until ctx ends, and then waits for the requests
// in progress. It sets the server's ConnState, and those limits on idle clients
// that are zero.
func Serve(ctx context.Context, server *http.Server, listener net.Listener) error {
	server.ReadHeaderTimeout = cmp.Or(server.ReadHeaderTimeout, 10*time.Second)
	server.IdleTimeout = cmp.Or(server.IdleTimeout, 2*time.Minute)
	closeUnusedOnShutdown(server)

	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if err := server.Shutdown(ctx); err != nil {
		server.Close()
		return fmt.Errorf("requests still in progress after %v were cut off: %w", grace, err)
	}
	return nil
}

// closeUnusedOnShutdown saves the five seconds for which Shutdown waits on a
// connection that has sent nothing. Browsers open such connections in advance.
func closeUnusedOnShutdown(server *http.Server) {
	var unused sync.Map
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateNew {
			unused.Store(conn, nil)
		} else {
			unused.Delete(conn)
		}
	}
	server.RegisterOnShutdown(func() {
		for conn := range unused.Range {
			conn.(net.Conn).Close()
		}
	})
}
