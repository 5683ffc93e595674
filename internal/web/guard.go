// Package web holds what blr's pages and servers share: the drawing modules
// and styles, a guard against other sites, and graceful serving.
package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// Hosts says under which names a server may be asked.
type Hosts uint8

// The choices of Hosts.
const (
	// LoopbackOnly defeats DNS rebinding, by which another site's page
	// reaches this machine under that site's own name.
	LoopbackOnly Hosts = iota
	// AnyHost is for a server that checks a credential on each request.
	AnyHost
)

// A page runs only its own files, talks only to its own server, and cannot
// turn a string into markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

var securityHeaders = http.Header{
	"Content-Security-Policy":      {contentPolicy},
	"X-Content-Type-Options":       {"nosniff"},
	"Cross-Origin-Resource-Policy": {"same-origin"},
	"Referrer-Policy":              {"same-origin"}, // an address may hold a token
	"Cache-Control":                {"no-store"},
}

// Guard refuses, with status 403, a request for a foreign Host or from another
// site's page. It puts security headers on every response.
func Guard(next http.Handler, hosts Hosts) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		for name, value := range securityHeaders {
			header[name] = value
		}
		if err := hosts.check(r); err != nil {
			Error(w, http.StatusForbidden, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (h Hosts) check(r *http.Request) error {
	if h == LoopbackOnly && !IsLoopback(r.Host) {
		return fmt.Errorf("the host %q is foreign; use the address that blr printed", r.Host)
	}
	for _, origin := range r.Header["Origin"] {
		if u, err := url.Parse(origin); err != nil || u.Host == "" || !strings.EqualFold(u.Host, r.Host) {
			return fmt.Errorf("the origin %q is foreign; only this server's own pages may call it", origin)
		}
	}
	// An image or a script is fetched with no Origin. A followed link is welcome.
	site := r.Header.Get("Sec-Fetch-Site")
	link := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
	if (site == "cross-site" || site == "same-site") && !link {
		return fmt.Errorf("the request is %s; only this server's own pages may call it", site)
	}
	return nil
}

// IsLoopback reports whether a host, with or without a port, is localhost or a
// loopback address. It looks up no name.
func IsLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	addr, err := netip.ParseAddr(name)
	return err == nil && addr.IsLoopback() || strings.EqualFold(name, "localhost")
}

// Error answers with {"error": message}.
func Error(w http.ResponseWriter, status int, err error) {
	JSON(w, status, map[string]string{"error": err.Error()})
}

// JSON answers with a value, or with status 500 if that cannot be encoded.
func JSON(w http.ResponseWriter, status int, value any) {
	body, err := json.Marshal(value)
	if err != nil {
		Error(w, http.StatusInternalServerError, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // fails only if the client has gone
}
