package server

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/blr-go/blr/internal/server/journal"
	"github.com/blr-go/blr/internal/web"
)

const maxNameBytes = 128

// An object is a model or a bandit.
type object interface {
	journal() *journal.Log
	release() // closes its accounts
	describe() any
}

// A registry holds the objects of one kind by name. Readers take no lock.
type registry[T object] struct {
	kind   string
	most   int
	budget *budget

	changing sync.Mutex
	byName   atomic.Pointer[map[string]T] // replaced, never changed
}

func newRegistry[T object](kind string, most int, b *budget) *registry[T] {
	g := &registry[T]{kind: kind, most: most, budget: b}
	g.byName.Store(&map[string]T{})
	return g
}

func (g *registry[T]) all() map[string]T { return *g.byName.Load() }

func (g *registry[T]) len() int { return len(g.all()) }

// load adds a stored object, before there are any readers.
func (g *registry[T]) load(log *journal.Log, load func(*journal.Log) (T, error)) (err error) {
	g.all()[log.Name], err = load(log)
	return err
}

// with hands a handler the object that the path names.
func (g *registry[T]) with(handle func(http.ResponseWriter, *http.Request, T) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		name := r.PathValue("name")
		o, ok := g.all()[name]
		if !ok {
			return refuse(http.StatusNotFound, "there is no %s %q; PUT /v1/%[1]ss/{name} creates one", g.kind, name)
		}
		return handle(w, r, o)
	}
}

func (g *registry[T]) list(w http.ResponseWriter, _ *http.Request) error {
	all, list := g.all(), []any{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		list = append(list, all[name].describe())
	}
	web.JSON(w, http.StatusOK, map[string]any{g.kind + "s": list})
	return nil
}

// put creates the object that the path names. One that is already there stays as
// it is, and is a conflict if differs says so.
func (g *registry[T]) put(w http.ResponseWriter, r *http.Request, create func(name string, kept *account) (T, error), differs func(T) error) error {
	name := r.PathValue("name")
	if !validName(name) {
		return badField("name", "the name %q must be at most %d of a-z, A-Z, 0-9, '-', '_' and '.', and not start with '.'", name, maxNameBytes)
	}
	o, created, err := g.obtain(name, create)
	if err != nil {
		return err
	}
	status := http.StatusCreated
	if !created {
		if err := differs(o); err != nil {
			return refuse(http.StatusConflict, "the %s %q exists, and %w; delete it first, or use another name", g.kind, name, err)
		}
		status = http.StatusOK
	}
	web.JSON(w, status, o.describe())
	return nil
}

func (g *registry[T]) obtain(name string, create func(name string, kept *account) (T, error)) (o T, created bool, err error) {
	g.changing.Lock()
	defer g.changing.Unlock()
	if o, ok := g.all()[name]; ok {
		return o, false, nil
	}
	if g.len() >= g.most {
		return o, false, refuse(http.StatusInsufficientStorage, "there are %d %ss, which is the limit; delete one, or raise --max-models", g.len(), g.kind)
	}
	kept := g.budget.keep()
	if o, err = create(name, kept); err != nil {
		kept.close()
		return o, false, err
	}
	all := maps.Clone(g.all())
	all[name] = o
	g.byName.Store(&all)
	return o, true, nil
}

func validName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	return len(name) <= maxNameBytes && !strings.HasPrefix(name, ".") && strings.Trim(name, allowed) == ""
}

func (g *registry[T]) remove(w http.ResponseWriter, _ *http.Request, o T) error {
	if err := o.journal().Delete(); err != nil {
		return err
	}
	g.changing.Lock()
	all := maps.Clone(g.all())
	delete(all, o.journal().Name)
	g.byName.Store(&all)
	g.changing.Unlock()
	o.release()
	w.WriteHeader(http.StatusNoContent)
	return nil
}
