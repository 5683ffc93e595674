// Package explore serves the page of "blr explore".
//
// The server keeps files, and the rows that a formula reads from each. The page
// keeps all else, and sends it whole as a state with each request: its edits,
// the prior, the row on show. So tabs do not disturb each other, and undo is
// the page forgetting an edit.
package explore

import (
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"sync"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/web"
)

// Limits past which the page refuses.
const (
	maxFileBytes = 64 << 20
	maxRows      = 100_000
	maxWeights   = 100
	maxEdits     = 5000
	maxBodyBytes = 4 << 20 // of any request but an upload
)

// The server forgets the least recently used files and sources past these.
const (
	keptUploads = 8
	keptSources = 8
)

//go:embed page/*.html page/*.css page/*.js
var page embed.FS

// A Server is the page and what it calls. It answers only to loopback names,
// and only to its own page.
type Server struct {
	http.Handler

	mu      sync.Mutex
	files   []*file // those that are always on offer
	uploads recent[*file]
	sources recent[*source]
}

// New returns a server that offers the built-in examples.
func New() *Server {
	s := &Server{files: examples()}
	for i, f := range s.files {
		f.ID = fmt.Sprint("example", i)
	}
	static, _ := fs.Sub(page, "page") // fails only for an invalid path
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(static))
	mux.Handle("GET /assets/", web.Assets())
	mux.HandleFunc("GET /api/files", s.list)
	mux.HandleFunc("POST /api/files", s.upload)
	mux.HandleFunc("POST /api/open", s.open)
	mux.HandleFunc("POST /api/frame", s.withScene(func(w http.ResponseWriter, r *http.Request, sc *scene) error {
		f, err := sc.frame(r.URL.Query().Has("points"))
		return answer(w, f, err)
	}))
	mux.HandleFunc("POST /api/evidence", s.withScene(func(w http.ResponseWriter, r *http.Request, sc *scene) error {
		e, err := sc.evidence(r.Context())
		return answer(w, e, err)
	}))
	mux.HandleFunc("POST /api/save/{format}", s.withScene(save))
	s.Handler = web.Guard(mux, web.LoopbackOnly)
	return s
}

// Offer reads a table for the page to open with, under the formula and the
// prior of m. It returns the error that the page would show.
func (s *Server) Offer(ctx context.Context, m *formula.Model, name string, src io.Reader, input feed.Feed) error {
	f, err := readFile(name, src)
	if err != nil {
		return err
	}
	f.ID, f.Formula, f.options = rand.Text(), m.Formula(), m.Options()
	f.input.Options, f.input.SkipBad = input.Options, input.SkipBad
	first, err := newSource(ctx, f, f.Formula, false)
	if err != nil {
		return err
	}
	if _, _, err := first.layout(f.options.Priors, f.options.NoiseSD); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files = slices.Insert(s.files, 0, f)
	return nil
}

func (s *Server) list(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	var infos []fileInfo
	for _, f := range slices.Concat(s.files, s.uploads) {
		infos = append(infos, f.fileInfo)
	}
	s.mu.Unlock()
	web.JSON(w, http.StatusOK, infos)
}

func (s *Server) upload(w http.ResponseWriter, r *http.Request) {
	f, err := readFile(r.URL.Query().Get("name"), r.Body)
	if err == nil {
		f.Formula, err = f.guessFormula(r.Context())
	}
	if err != nil {
		refuse(w, err)
		return
	}
	f.ID = rand.Text()
	s.mu.Lock()
	s.uploads.add(f, keptUploads)
	s.mu.Unlock()
	web.JSON(w, http.StatusOK, f.fileInfo)
}

var errForgotten = errors.New("the server no longer holds these rows; press Fit, or else reload the page and load the file again")

func (s *Server) open(w http.ResponseWriter, r *http.Request) {
	var request struct {
		File, Formula string
		SkipBad       bool
	}
	if err := decode(w, r, &request); err != nil {
		refuse(w, err)
		return
	}
	named := func(f *file) bool { return f.ID == request.File }
	s.mu.Lock()
	f := s.uploads.use(named)
	if i := slices.IndexFunc(s.files, named); i >= 0 {
		f = s.files[i]
	}
	s.mu.Unlock()
	if f == nil {
		refuse(w, errForgotten)
		return
	}
	src, err := newSource(r.Context(), f, request.Formula, request.SkipBad)
	if err != nil {
		refuse(w, err)
		return
	}
	s.mu.Lock()
	s.sources.add(src, keptSources)
	s.mu.Unlock()
	web.JSON(w, http.StatusOK, src.opening)
}

// withScene returns a handler for requests whose body is a state.
func (s *Server) withScene(handle func(http.ResponseWriter, *http.Request, *scene) error) http.HandlerFunc {
	run := func(w http.ResponseWriter, r *http.Request) error {
		var st state
		if err := decode(w, r, &st); err != nil {
			return err
		}
		s.mu.Lock()
		src := s.sources.use(func(src *source) bool { return src.State.Source == st.Source })
		s.mu.Unlock()
		if src == nil {
			return errForgotten
		}
		sc, err := newScene(src, st)
		if err != nil {
			return err
		}
		return handle(w, r, sc)
	}
	return func(w http.ResponseWriter, r *http.Request) {
		if err := run(w, r); err != nil {
			refuse(w, err)
		}
	}
}

func decode(w http.ResponseWriter, r *http.Request, into any) error {
	return json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBodyBytes)).Decode(into)
}

// answer sends the value unless there is an error, which it returns.
func answer(w http.ResponseWriter, value any, err error) error {
	if err == nil {
		web.JSON(w, http.StatusOK, value)
	}
	return err
}

func refuse(w http.ResponseWriter, err error) {
	status := http.StatusBadRequest
	switch {
	case errors.Is(err, errForgotten):
		status = http.StatusNotFound
	case errors.Is(err, errTooLarge):
		status = http.StatusRequestEntityTooLarge
	}
	web.Error(w, status, err)
}
