package web

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestGuard(t *testing.T) {
	const own = "127.0.0.1:8080"
	for _, c := range []struct {
		name, method, host string
		header             http.Header
		hosts              Hosts
		allowed            bool
	}{
		{"a plain client", "POST", own, nil, LoopbackOnly, true},
		{"localhost through a tunnel", "GET", "LocalHost:9", nil, LoopbackOnly, true},
		{"IPv6", "GET", "[::1]:8080", nil, LoopbackOnly, true},
		{"its own page", "POST", own, http.Header{"Origin": {"http://" + own}, "Sec-Fetch-Site": {"same-origin"}}, LoopbackOnly, true},
		{"a followed link", "GET", own, http.Header{"Sec-Fetch-Site": {"cross-site"}, "Sec-Fetch-Dest": {"document"}}, LoopbackOnly, true},
		{"a public name", "POST", "blr.example", http.Header{"Origin": {"https://blr.example"}}, AnyHost, true},

		{"a rebound name", "GET", "other.example:8080", nil, LoopbackOnly, false},
		{"a name that starts like loopback", "GET", "127.0.0.1.other.example", nil, LoopbackOnly, false},
		{"no host", "GET", "", nil, LoopbackOnly, false},
		{"another site reading", "GET", own, http.Header{"Origin": {"http://other.example"}}, LoopbackOnly, false},
		{"another port", "POST", own, http.Header{"Origin": {"http://127.0.0.1:3000"}}, LoopbackOnly, false},
		{"a sandboxed page", "POST", own, http.Header{"Origin": {"null"}}, LoopbackOnly, false},
		{"another site's image", "GET", own, http.Header{"Sec-Fetch-Site": {"cross-site"}, "Sec-Fetch-Dest": {"image"}}, LoopbackOnly, false},
		{"another site's form", "POST", own, http.Header{"Sec-Fetch-Site": {"same-site"}, "Sec-Fetch-Dest": {"document"}}, LoopbackOnly, false},
		{"another site calling a public name", "POST", "blr.example", http.Header{"Origin": {"https://other.example"}}, AnyHost, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			reached := false
			r, w := httptest.NewRequest(c.method, "/", nil), httptest.NewRecorder()
			r.Host, r.Header = c.host, c.header
			Guard(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached = true }), c.hosts).ServeHTTP(w, r)
			if reached != c.allowed || (w.Code == http.StatusForbidden) == c.allowed {
				t.Errorf("reached the handler: %v, with status %d and body %q", reached, w.Code, w.Body)
			}
			if !strings.Contains(w.Header().Get("Content-Security-Policy"), "default-src 'none'") {
				t.Errorf("headers: %v", w.Header())
			}
		})
	}
}

func TestServeFinishesRequestsAndDropsUnusedConnections(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	unused, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer unused.Close()

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		stop()
		_, err := unused.Read(make([]byte, 1)) // returns once the shutdown is under way
		JSON(w, http.StatusOK, errors.Is(err, io.EOF))
	})}
	done := make(chan error, 1)
	go func() { done <- Serve(ctx, server, listener) }()

	response, err := http.Get("http://" + listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err != nil || string(body) != "true\n" {
		t.Errorf("got %q, %v", body, err)
	}
	if err := <-done; err != nil {
		t.Error(err)
	}
}
