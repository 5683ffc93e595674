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
	"crypto/subtle"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"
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

// A Server is the page and what it calls. It answers only to loopback names, only
// to its own page, and only under its Path.
type Server struct {
	http.Handler
	token string

	mu      sync.Mutex
	files   []*file // those that are always on offer
	uploads recent[*file]
	sources recent[*source]
}

// New returns a server that offers the built-in examples.
func New() *Server {
	s := &Server{token: rand.Text(), files: examples()}
	for i, f := range s.files {
		f.ID = fmt.Sprint("example", i)
	}
	static, _ := fs.Sub(page, "page") // fails only for an invalid path
	private := http.NewServeMux()
	private.Handle("GET /", http.FileServerFS(static))
	private.HandleFunc("GET /api/files", s.list)
	private.Handle("POST /api/files", handler(s.upload))
	private.Handle("POST /api/open", handler(s.open))
	private.Handle("POST /api/scene", s.withState(func(w http.ResponseWriter, r *http.Request, req *request) error {
		sc, err := req.scene(r.URL.Query().Has("points"))
		return answer(w, sc, err)
	}))
	private.Handle("POST /api/evidence", s.withState(func(w http.ResponseWriter, r *http.Request, req *request) error {
		e, err := req.evidence(r.Context())
		return answer(w, e, err)
	}))
	private.Handle("POST /api/save/{format}", s.withState(save))

	mux := http.NewServeMux()
	mux.Handle("GET /assets/", web.Assets())
	mux.Handle("/", s.behindToken(private))
	s.Handler = web.Guard(mux, web.LoopbackOnly)
	return s
}

// Path returns the path of the page. It holds a random token, which keeps the
// machine's other users out. A cookie could not carry that, since browsers send
// a host's cookies to all its ports.
func (s *Server) Path() string { return "/" + s.token + "/" }

func (s *Server) behindToken(next http.Handler) http.HandlerFunc {
	next = http.StripPrefix("/"+s.token, next)
	return func(w http.ResponseWriter, r *http.Request) {
		given, _, slash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		switch {
		case subtle.ConstantTimeCompare([]byte(given), []byte(s.token)) == 0:
			web.Error(w, http.StatusForbidden, errors.New("open the whole address that blr explore printed; it is new each time blr starts"))
		case !slash:
			http.Redirect(w, r, s.Path(), http.StatusFound)
		default:
			next.ServeHTTP(w, r)
		}
	}
}

// A handler's error is shown on the page.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer answerPanic(w)
	if err := h(w, r); err != nil {
		refuse(w, err)
	}
}

// Offer reads a table for the page to open with, under the formula and the
// prior of m. If src is nil, name is the path of a folder. It returns the error
// that the page would show.
func (s *Server) Offer(ctx context.Context, m *formula.Model, name string, src io.Reader, input feed.Options) (err error) {
	f := &file{fileInfo: fileInfo{Name: name}, folder: true}
	if src != nil {
		if f, err = readFile(name, src); err != nil {
			return err
		}
	}
	f.ID, f.Formula, f.options = rand.Text(), m.Formula(), m.Options()
	f.input, f.input.Note = input, nil
	first, err := newSource(ctx, f, f.Formula, nil)
	if err != nil {
		return err
	}
	if _, err := first.givenPrior(); err != nil {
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

func (s *Server) upload(w http.ResponseWriter, r *http.Request) error {
	f, err := readFile(r.URL.Query().Get("name"), r.Body)
	if err != nil {
		return err
	}
	f.ID = rand.Text()
	s.mu.Lock()
	s.uploads.add(f, keptUploads)
	s.mu.Unlock()
	return answer(w, f.fileInfo, nil)
}

var errForgotten = errors.New("the server no longer holds these rows; press Fit, or else reload the page and load the file again")

func (s *Server) open(w http.ResponseWriter, r *http.Request) error {
	var wish struct {
		File, Formula string // without a formula, one is guessed
		Reading       reading
	}
	err := decode(w, r, &wish)
	if err != nil {
		return err
	}
	named := func(f *file) bool { return f.ID == wish.File }
	s.mu.Lock()
	f := s.uploads.use(named)
	if i := slices.IndexFunc(s.files, named); i >= 0 {
		f = s.files[i]
	}
	s.mu.Unlock()
	if f == nil {
		return errForgotten
	}
	if wish.Formula == "" {
		if wish.Formula, err = f.guessFormula(r.Context(), wish.Reading); err != nil {
			return err
		}
	}
	src, err := newSource(r.Context(), f, wish.Formula, wish.Reading)
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.sources.add(src, keptSources)
	s.mu.Unlock()
	return answer(w, src.opening, nil)
}

// withState returns a handler for requests whose body is a state.
func (s *Server) withState(handle func(http.ResponseWriter, *http.Request, *request) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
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
		req, err := newRequest(src, st)
		if err != nil {
			return err
		}
		return handle(w, r, req)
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
