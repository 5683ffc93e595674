// Package server is blr serve: models and bandits behind an HTTP API, kept on
// disk by package journal. It adds no maths: rows go through packages table and
// formula, as they do for the command. openapi.json describes the API, and
// docs/service.md is its manual.
package server

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"embed"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/blr-go/blr/internal/server/journal"
	"github.com/blr-go/blr/internal/web"
)

//go:embed openapi.json page
var files embed.FS

type server struct {
	Config
	store   *journal.Store
	models  *registry[*model]
	bandits *registry[*chooser]
	metrics *metrics
	budget  *budget
}

// open opens the store, and loads all that is in it.
func open(c Config) (*server, error) {
	b := newBudget(cmp.Or(c.MaxMemory, machineMemory()/2))
	s := &server{Config: c, budget: b, models: newRegistry[*model](modelKind, c.MaxModels, b), bandits: newRegistry[*chooser](banditKind, c.MaxModels, b)}
	s.metrics = newMetrics(s)
	var err error
	s.store, err = journal.Open(c.Data, journal.Options{Horizon: c.Horizon, MaxBytes: c.MaxDisk, Logger: c.Logger, Committed: s.metrics.committed})
	if err != nil {
		return nil, err
	}
	if err := s.load(); err != nil {
		s.store.Close()
		return nil, fmt.Errorf("%s: %w", c.Data, err)
	}
	return s, nil
}

func (s *server) load() error {
	logs, err := s.store.Logs()
	if err != nil {
		return err
	}
	for _, log := range logs {
		switch log.Kind {
		case modelKind:
			err = s.models.load(log, s.loadModel)
		case banditKind:
			err = s.bandits.load(log, s.loadChooser)
		default:
			err = errors.New("this blr knows no such thing: upgrade blr")
		}
		if err != nil {
			return fmt.Errorf("the %s %q: %w", log.Kind, log.Name, err)
		}
	}
	return nil
}

// A handler returns an error only if it has written nothing.
type handler func(http.ResponseWriter, *http.Request) error

// A route is one operation of the API.
type route struct {
	pattern string
	handle  handler
}

// routes lists what needs the token, if there is one.
func (s *server) routes() []route {
	return []route{
		{"GET /v1/models", bare(s.models.list)},
		{"PUT /v1/models/{name}", bare(s.createModel)},
		{"GET /v1/models/{name}", s.models.with(summarise)},
		{"DELETE /v1/models/{name}", bare(s.models.with(s.models.remove))},
		{"POST /v1/models/{name}/learn", s.models.with(s.learn)},
		{"POST /v1/models/{name}/predict", s.models.with(s.predict)},
		{"GET /v1/models/{name}/sample", s.models.with(sample)},
		{"GET /v1/models/{name}/contrast", s.models.with(contrast)},
		{"GET /v1/models/{name}/file", s.models.with(download)},
		{"PUT /v1/models/{name}/file", bare(s.uploadModel)},
		{"POST /v1/models/{name}/merge", s.models.with(s.merge)},
		{"GET /v1/models/{name}/progress", s.models.with(showProgress)},
		{"GET /v1/models/{name}/groups", s.models.with(listGroups)},

		{"GET /v1/bandits", bare(s.bandits.list)},
		{"PUT /v1/bandits/{name}", bare(s.createBandit)},
		{"GET /v1/bandits/{name}", bare(s.bandits.with(describeBandit))},
		{"DELETE /v1/bandits/{name}", bare(s.bandits.with(s.bandits.remove))},
		{"POST /v1/bandits/{name}/choose", bare(s.bandits.with(s.choose))},
		{"POST /v1/bandits/{name}/reward", bare(s.bandits.with(s.reward))},
		{"PUT /v1/bandits/{name}/arms/{arm}", bare(s.bandits.with(addArm))},
		{"DELETE /v1/bandits/{name}/arms/{arm}", bare(s.bandits.with(removeArm))},
		{"GET /v1/bandits/{name}/progress", s.bandits.with(showBeliefs)},

		{"GET /metrics", plain(s.metrics.handler())},
	}
}

// publicRoutes lists what tells nothing of any model. A browser cannot add a
// token when it opens a page, so the page is public and then asks for one.
func (s *server) publicRoutes() []route {
	return []route{
		{"GET /healthz", s.health},
		{"GET /openapi.json", file("openapi.json")},
		{"GET /{$}", file("page/page.html")},
		{"GET /models/{name}", file("page/page.html")},
		{"GET /bandits/{name}", file("page/page.html")},
		{"GET /page/", plain(http.FileServerFS(files))},
		{"GET /assets/", plain(web.Assets())},
	}
}

func (s *server) handler() http.Handler {
	routes := s.publicRoutes()
	for _, r := range s.routes() {
		routes = append(routes, route{r.pattern, s.authorised(r.handle)})
	}
	allowed := map[string][]string{}
	for _, r := range routes {
		method, path, _ := strings.Cut(r.pattern, " ")
		allowed[path] = append(allowed[path], method)
	}
	// ServeMux's own refusals are not JSON.
	for path, methods := range allowed {
		routes = append(routes, route{path, func(w http.ResponseWriter, r *http.Request) error {
			w.Header().Set("Allow", strings.Join(methods, ", "))
			return refuse(http.StatusMethodNotAllowed, "%s takes %s, and not %s", r.URL.Path, strings.Join(methods, " or "), r.Method)
		}})
	}
	routes = append(routes, route{"/", func(_ http.ResponseWriter, r *http.Request) error {
		return refuse(http.StatusNotFound, "there is nothing at %s; /openapi.json lists what there is", r.URL.Path)
	}})

	mux := http.NewServeMux()
	for _, r := range routes {
		mux.HandleFunc(r.pattern, func(w http.ResponseWriter, request *http.Request) {
			if err := r.handle(w, request); err != nil {
				answerError(w, err)
			}
		})
	}
	return s.observe(web.Guard(mux, s.hosts()))
}

func (s *server) authorised(next handler) handler {
	if s.Token == "" {
		return next
	}
	wanted := sha256.Sum256([]byte(s.Token)) // so that not even the length shows in the timing
	return func(w http.ResponseWriter, r *http.Request) error {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		given := sha256.Sum256([]byte(strings.TrimSpace(token)))
		if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(given[:], wanted[:]) == 0 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			return refuse(http.StatusUnauthorized, "this server needs its token, in the header 'Authorization: Bearer TOKEN'")
		}
		return next(w, r)
	}
}

// health fails only if a restart would help. A server whose disk is full still predicts.
func (s *server) health(w http.ResponseWriter, _ *http.Request) error {
	status := "ok"
	if err := s.store.Health(); errors.Is(err, journal.ErrInDoubt) {
		return refuse(http.StatusServiceUnavailable, "%w", journal.ErrInDoubt)
	} else if err != nil {
		status = "writes failing"
	}
	web.JSON(w, http.StatusOK, map[string]string{"status": status})
	return nil
}

func plain(h http.Handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		h.ServeHTTP(w, r)
		return nil
	}
}

func file(name string) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		http.ServeFileFS(w, r, files, name)
		return nil
	}
}
