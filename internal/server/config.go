package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/blr-go/blr/internal/web"
	"golang.org/x/net/netutil"
)

const (
	leastTokenBytes = 16
	runtimeBytes    = 32 << 20 // for what no account covers: stacks, connections and the runtime itself
)

// ErrNoToken is wrapped in the error for settings that would let anybody in.
var ErrNoToken = errors.New("it needs a token")

// A Config is a server's settings. Errors name them as package option expects.
type Config struct {
	Data string // the directory of the store
	Addr string

	Token           string // if not empty, every request for data must bear it
	TLSCert, TLSKey string // PEM files
	BehindProxy     bool   // a proxy provides TLS, and passes on its own Host

	MaxBody        int64         // bytes of a request
	MaxMemory      int64         // bytes of models, bandits and requests; 0 is half of the machine's
	MaxDisk        int64         // bytes of the store; 0 is no limit
	MaxModels      int           // and as many bandits
	MaxConnections int           // further ones wait
	Timeout        time.Duration // for a request, from its first byte to the reply's last
	Horizon        time.Duration // how long an Idempotency-Key is remembered

	Logger *slog.Logger
}

// Defaults returns the settings that need no thought. Data and Logger remain.
func Defaults() Config {
	return Config{
		Addr: "127.0.0.1:8080", MaxBody: 1 << 30, MaxModels: 1000, MaxConnections: 1024,
		Timeout: 5 * time.Minute, Horizon: 24 * time.Hour,
	}
}

// Check refuses settings that make no sense, or would expose the models.
func (c Config) Check() error {
	host, _, err := net.SplitHostPort(c.Addr)
	exposed := !web.IsLoopback(net.JoinHostPort(host, "0"))
	switch {
	case err != nil:
		return fmt.Errorf("Config.Addr is %q, and must be a host and a port, such as 127.0.0.1:8080", c.Addr)
	case c.Data == "":
		return errors.New("Config.Data must name the directory in which to keep the models")
	case c.MaxBody <= 0 || c.MaxModels <= 0 || c.MaxConnections <= 0 || c.Timeout <= 0 || c.Horizon <= 0 || c.MaxDisk < 0 || c.MaxMemory < 0:
		return errors.New("every limit must be above 0")
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return errors.New("Config.TLSCert and Config.TLSKey go together")
	case c.Token != "" && (len(c.Token) < leastTokenBytes || strings.ContainsFunc(c.Token, func(r rune) bool { return r <= ' ' || r > '~' })):
		return fmt.Errorf("the token must be at least %d characters of ASCII with no spaces; 'openssl rand -hex 32' makes one", leastTokenBytes)
	case c.Token == "" && exposed:
		return fmt.Errorf("other machines can reach %q, so %w", c.Addr, ErrNoToken)
	case c.Token == "" && c.BehindProxy:
		return fmt.Errorf("other machines can reach a server behind a proxy, so %w", ErrNoToken)
	case exposed && c.TLSCert == "" && !c.BehindProxy:
		return fmt.Errorf("other machines can reach %q, so it needs TLS: give Config.TLSCert and Config.TLSKey, or Config.BehindProxy if a proxy provides it", c.Addr)
	}
	return nil
}

// machineMemory returns the bytes of the machine, or of the container if it has fewer.
func machineMemory() int64 {
	bytes, err := memlimit.FromSystem()
	if err != nil {
		bytes = 4 << 30
	}
	if contained, err := memlimit.FromCgroup(); err == nil {
		bytes = min(bytes, contained)
	}
	return int64(bytes)
}

// hosts says under which names the server answers. Check has seen to it that any
// but a loopback name needs the token.
func (c Config) hosts() web.Hosts {
	if web.IsLoopback(c.Addr) && !c.BehindProxy {
		return web.LoopbackOnly
	}
	return web.AnyHost
}

// Run serves until ctx ends, and then finishes the requests in progress. It
// calls ready with the server's URL once that answers.
func Run(ctx context.Context, c Config, ready func(url string)) (err error) {
	if err := c.Check(); err != nil {
		return err
	}
	listener, scheme, err := c.listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	s, err := open(c)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, s.store.Close()) }()
	// Garbage would otherwise come to as much again as the budget.
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), s.budget.ceiling()+runtimeBytes)))

	url := scheme + "://" + listener.Addr().String()
	c.Logger.Info("serving", "url", url, "data", c.Data, "models", s.models.len(), "bandits", s.bandits.len(), "max_memory_mib", s.budget.limit>>20)
	if kept, _ := s.budget.used(); kept > s.budget.limit/2 {
		c.Logger.Warn("the store takes over half of the memory budget, so nothing in it can grow", "mib", kept>>20)
	}
	ready(url)
	defer c.Logger.Info("stopped")
	return web.Serve(ctx, &http.Server{
		Handler:     s.handler(),
		ReadTimeout: c.Timeout, ReadHeaderTimeout: min(c.Timeout, 10*time.Second),
		WriteTimeout:   c.Timeout + time.Second, // time to say that the time ran out
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       slog.NewLogLogger(c.Logger.Handler(), slog.LevelWarn),
	}, listener)
}

func (c Config) listen() (listener net.Listener, scheme string, err error) {
	var certificate tls.Certificate
	if c.TLSCert != "" {
		if certificate, err = tls.LoadX509KeyPair(c.TLSCert, c.TLSKey); err != nil {
			return nil, "", fmt.Errorf("cannot use Config.TLSCert %s and Config.TLSKey %s: %w", c.TLSCert, c.TLSKey, err)
		}
	}
	if listener, err = net.Listen("tcp", c.Addr); err != nil {
		return nil, "", fmt.Errorf("%w; give another Config.Addr", err)
	}
	listener = netutil.LimitListener(listener, c.MaxConnections)
	if c.TLSCert == "" {
		return listener, "http", nil
	}
	// Without HTTP/2 the limit on connections is one on requests too.
	return tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}}), "https", nil
}
