// Package folder reads the files under a folder as one table, with a column for
// each level of folders named key=value, as Hive, Spark, DuckDB and Arrow write them.
package folder

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/read/cell"
	"github.com/blr-go/blr/internal/read/source"
	"github.com/blr-go/blr/internal/read/typed"
)

// An Opener opens the table in the file that the origin names.
type Opener func(*source.Origin) (source.Table, error)

type table struct {
	origin *source.Origin
	open   Opener
	files  []file

	names []string // the first file's, then the keys that are not among those
	width int      // how many are the file's
	keys  []int    // for each of the others, its place among a file's keys

	types []typed.Type // Unreadable for a key, and where the files do not all declare the same

	plan source.Plan
	next int   // of the files
	done int64 // bytes in the files that are finished

	mu      sync.Mutex // against Close, which may come during a read
	current *part      // files[next], if it is open
	closed  bool
}

// A part is a file that has been opened.
type part struct {
	file
	source.Table
	origin     *source.Origin
	order      []int            // where it has each of the table's columns; nil if in the same place
	fields     []columnar.Field // those of the plan, with its own places
	chunkBytes int
}

// Open checks that all files under the folder that o names have the same
// columns, so that a stray one stops the work before any row is used.
func Open(o *source.Origin, open Opener) (source.Table, error) {
	files, err := list(nil, file{path: o.Name}, 0)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, errors.New("the folder has no file with any content, other than those whose names start with . or _")
	}
	t := &table{origin: o, open: open, files: files}
	stems := map[string]file{}
	for _, f := range files {
		if twin, ok := stems[f.stem()]; ok {
			return nil, fmt.Errorf("%s and %s may hold the same rows, which would count twice; move one out of the folder, or name the files one by one", t.relative(twin), t.relative(f))
		}
		stems[f.stem()] = f
		p, err := t.openPart(f, nil)
		if err != nil {
			return nil, err
		}
		t.noteTypes(p)
		p.origin.Close()
		o.Total, o.HasNulls = o.Total+f.size, o.HasNulls || p.origin.HasNulls
	}
	o.OnClose(func() error {
		t.mu.Lock()
		t.closed = true
		t.mu.Unlock()
		return t.setCurrent(nil)
	})
	return t, nil
}

// openPart opens a file, whose notes go to the given origin if there is one.
func (t *table) openPart(f file, notesTo *source.Origin) (*part, error) {
	p := &part{file: f, origin: &source.Origin{Name: f.path, Options: t.origin.Options, Whole: notesTo}}
	if notesTo == nil {
		p.origin.Options.Note = nil
	}
	var err error
	if p.Table, err = t.open(p.origin); err == nil {
		err = t.match(p)
	}
	if err != nil {
		p.origin.Close()
		return nil, t.blame(f, err)
	}
	return p, nil
}

// match finds the table's columns in a part. The first part says what they are.
func (t *table) match(p *part) error {
	first, names := t.files[0], p.Names()
	if t.names == nil {
		t.names, t.width = slices.Clone(names), len(names)
		for k, key := range p.keys {
			if !slices.Contains(t.names, key) { // polars and DuckDB write it in the files as well
				t.names, t.keys = append(t.names, key), append(t.keys, k)
			}
		}
	}
	const wayOut = "move it out of the folder, or name the files one by one"
	if !slices.Equal(p.keys, first.keys) {
		return fmt.Errorf("it is partitioned by %q, but %s by %q; %s", p.keys, t.relative(first), first.keys, wayOut)
	}
	wanted := t.names[:t.width]
	if slices.Equal(names, wanted) {
		return nil
	}
	places := map[string][]int{}
	for j, name := range names {
		places[name] = append(places[name], j)
	}
	for _, name := range wanted {
		if len(places[name]) == 0 {
			return fmt.Errorf("it lacks the column %q, which %s has; %s", name, t.relative(first), wayOut)
		}
		p.order, places[name] = append(p.order, places[name][0]), places[name][1:]
	}
	for _, name := range names {
		if len(places[name]) > 0 {
			return fmt.Errorf("it has a column %q, which %s lacks; %s", name, t.relative(first), wayOut)
		}
	}
	return nil
}

func (t *table) noteTypes(p *part) {
	own, declared := make([]typed.Type, len(t.names)), typed.TypesOf(p.Table)
	copy(own, declared)
	for j := 0; declared != nil && j < len(p.order); j++ {
		own[j] = declared[p.order[j]]
	}
	if t.types == nil {
		t.types = own
	}
	for j, a := range own {
		if b := t.types[j]; a.Storage != b.Storage || a.Scale != b.Scale || a.Category != b.Category {
			t.types[j] = typed.Type{}
		}
	}
}

func (t *table) Types() []typed.Type { return t.types }

func (t *table) relative(f file) string {
	name, _ := filepath.Rel(t.origin.Name, f.path) // it was found there
	return name
}

func (t *table) blame(f file, err error) error { return source.Blame(t.relative(f), err) }

func (t *table) Names() []string { return t.names }

func (t *table) AppendHeader(dst []byte) []byte { return cell.AppendNames(dst, t.names) }

func (t *table) Plan(plan source.Plan) (int, error) {
	t.plan = plan
	p, err := t.part()
	if err != nil {
		return 0, err
	}
	return p.chunkBytes, nil
}

// part returns the file that is being read, and opens it if need be.
func (t *table) part() (*part, error) {
	t.mu.Lock()
	p := t.current
	t.mu.Unlock()
	if p != nil {
		return p, nil
	}
	if t.next == len(t.files) {
		return nil, io.EOF
	}
	p, err := t.openPart(t.files[t.next], t.origin)
	if err == nil {
		err = t.setCurrent(p)
	}
	if err != nil {
		return nil, err
	}
	own := source.Plan{KeepRows: t.plan.KeepRows}
	for _, f := range t.plan.Fields {
		switch {
		case f.Index >= t.width:
			f.Index = -1
		case p.order != nil:
			f.Index = p.order[f.Index]
		}
		if p.fields = append(p.fields, f); f.Index >= 0 {
			own.Fields = append(own.Fields, f)
		}
	}
	if p.chunkBytes, err = p.Plan(own); err != nil {
		return nil, t.blame(p.file, err)
	}
	return p, nil
}

// setCurrent closes the open file, and puts p in its place.
func (t *table) setCurrent(p *part) (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.current != nil {
		err = t.current.origin.Close()
	}
	if t.current = p; t.closed && p != nil {
		t.current = nil
		return errors.Join(fs.ErrClosed, p.origin.Close())
	}
	return err
}
