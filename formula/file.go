package formula

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"

	"github.com/blr-go/blr"
)

// The model file, as docs/model-file.md specifies it.
const (
	fileFormat  = "blr-model"
	fileVersion = 1
)

type fileHeader struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type modelFile struct {
	fileHeader
	Formula   string            `json:"formula"`
	Dot       []string          `json:"dot"`
	Options   Options           `json:"options"`
	Terms     []string          `json:"terms"`
	Kinds     map[string]string `json:"kinds"`
	Ungrouped int64             `json:"ungrouped,omitempty"`
	Bookmarks []Bookmark        `json:"bookmarks,omitempty"`
	Groups    []groupFile       `json:"groups"`
}

type groupFile struct {
	Key     []string   `json:"key,omitempty"`
	Rows    int64      `json:"rows"`
	Skipped int64      `json:"skipped"`
	Cells   []cellFile `json:"cells,omitempty"`
	Sums    *sumsFile  `json:"sums,omitempty"`
	Now     *float64   `json:"now,omitempty"`
	Waiting []keptRow  `json:"waiting,omitempty"`
	Streak  int        `json:"streak,omitempty"`
	Pulse   int        `json:"pulse,omitempty"`
	Stale   int64      `json:"stale,omitempty"`
	Window  []keptRow  `json:"window,omitempty"`
}

type cellFile struct {
	Term   int      `json:"term"`
	Levels []string `json:"levels"`
}

type sumsFile struct {
	Dim          int        `json:"dim"`
	High         []float64  `json:"high"`
	Low          []float64  `json:"low"`
	Count        [2]float64 `json:"count"`
	CountSquares [2]float64 `json:"count_squares"`
	LogWeights   [2]float64 `json:"log_weights"`
}

// Save writes the model as versioned JSON, exact to the bit.
func (m *Model) Save(w io.Writer) error {
	file := modelFile{fileHeader: fileHeader{fileFormat, fileVersion}, Formula: m.text, Dot: m.dot, Options: m.options,
		Terms: m.labels(), Ungrouped: m.ungrouped, Bookmarks: m.Bookmarks, Groups: []groupFile{}}
	if s := m.shape.Load(); s != nil {
		file.Kinds = map[string]string{}
		for name, kind := range s.kinds {
			file.Kinds[name] = kind.String()
		}
	}
	// The groups are encoded one by one, and not all held a second time.
	head, err := json.Marshal(file)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 1<<16)
	fmt.Fprintf(out, "%s\n", bytes.TrimSuffix(head, []byte("]}")))
	encoder := json.NewEncoder(out)
	for i, k := range m.keys() {
		if i > 0 {
			fmt.Fprint(out, ",")
		}
		if err := encoder.Encode(m.groups[k].file(k.levels(len(m.options.By)))); err != nil {
			return err
		}
	}
	fmt.Fprintln(out, "]}")
	return out.Flush()
}

func (g *group) file(levels []string) groupFile {
	file := groupFile{Key: levels, Rows: g.rows, Skipped: g.skipped, Waiting: g.clock.waiting, Streak: g.clock.streak, Pulse: g.clock.pulse, Stale: g.clock.stale, Window: g.window}
	if g.clock.started() {
		file.Now = &g.clock.now
	}
	if t := g.tally; t != nil {
		sums := sumsFile(t.stats.Sums())
		file.Sums = &sums
		for _, c := range t.cells {
			file.Cells = append(file.Cells, cellFile{c.term, c.key.levels(len(t.shape.forms[c.term].factors))})
		}
	}
	return file
}

// Load reads a model that Save wrote, in this or any earlier release.
func Load(r io.Reader) (*Model, error) {
	var file modelFile
	decoder := json.NewDecoder(r)
	err := decoder.Decode(&file)
	switch {
	case errors.Is(err, io.EOF):
		return nil, errors.New("the model file is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the model file is truncated")
	case errors.As(err, new(*fs.PathError)):
		return nil, err
	case file.Format != fileFormat:
		return nil, errors.New("this is not a blr model file, such as 'blr fit FORMULA FILE -o MODEL' writes")
	case file.Version > fileVersion:
		return nil, fmt.Errorf("the model file is of version %d, and this blr reads up to version %d: upgrade blr", file.Version, fileVersion)
	case err == nil && (file.Version < 1 || decoder.More()):
		err = errors.New("it is not one versioned model")
	}
	var m *Model
	if err == nil {
		m, err = file.model()
	}
	if err != nil {
		return nil, fmt.Errorf("the model file is damaged: %w", err)
	}
	return m, nil
}

func (file *modelFile) model() (*Model, error) {
	s, err := newSpec(file.Formula, file.Options, file.Dot)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(file.Terms, s.labels()) {
		return nil, errors.New("its terms are not those of its formula")
	}
	m := &Model{Bookmarks: file.Bookmarks, spec: s, groups: make(map[key]*group, len(file.Groups)), ungrouped: file.Ungrouped}
	var known *shape
	if file.Kinds != nil {
		if known, err = file.shape(s); err != nil {
			return nil, err
		}
		m.shape.Store(known)
	}
	for _, g := range file.Groups {
		k, err := checkedKey(g.Key, len(s.options.By))
		if err != nil || m.groups[k] != nil {
			return nil, fmt.Errorf("the group %q is repeated or does not fit the options", g.Key)
		}
		if m.groups[k], err = g.group(known, s.forget); err != nil {
			return nil, err
		}
	}
	if len(s.options.By) == 0 && len(m.groups) == 0 {
		return nil, errors.New("it has no summary")
	}
	return m, m.measure()
}

func (file *modelFile) shape(s *spec) (*shape, error) {
	kinds := map[string]Kind{}
	for name, text := range file.Kinds {
		for _, kind := range []Kind{Number, Text, Time} {
			if kind.String() == text {
				kinds[name] = kind
			}
		}
	}
	if len(kinds) != len(file.Kinds) || s.open {
		return nil, errors.New("its columns are of no known kind")
	}
	return newShape(s.design, kinds)
}

func checkedKey(levels []string, n int) (key, error) {
	k := keyOf(levels)
	if len(levels) != n || len(k.levels(n)) != n {
		return "", fmt.Errorf("%q is not %d levels", levels, n)
	}
	return k, nil
}

func (file *groupFile) group(s *shape, forget forgetting) (g *group, err error) {
	g = &group{rows: file.Rows, skipped: file.Skipped, clock: clock{math.Inf(-1), file.Waiting, file.Streak, file.Pulse, file.Stale}, window: file.Window}
	if file.Now != nil {
		g.clock.now = *file.Now
	}
	kept := slices.Concat(file.Waiting, file.Window)
	switch {
	case file.Rows < 0 || file.Skipped < 0 || file.Streak < 0 || file.Streak > len(file.Waiting):
		return nil, errors.New("a count is out of range")
	case s == nil && file.Rows > 0,
		(file.Sums != nil) != (file.Rows > 0 && forget.window == 0),
		int64(len(file.Window)) != min(file.Rows, int64(forget.window)),
		len(file.Waiting) > 0 && (forget.span == 0 || file.Rows == 0):
		return nil, errors.New("a summary does not fit its count of rows")
	}
	for _, row := range kept {
		if err := row.check(s); err != nil {
			return nil, err
		}
	}
	if file.Sums != nil {
		g.tally, err = file.tally(s)
	}
	return g, err
}

func (file *groupFile) tally(s *shape) (t *tally, err error) {
	t = &tally{shape: s, width: s.dense}
	for _, c := range file.Cells {
		if c.Term < 0 || c.Term >= len(s.forms) {
			return nil, fmt.Errorf("there is no term %d", c.Term)
		}
		k, err := checkedKey(c.Levels, len(s.forms[c.Term].factors))
		if err != nil {
			return nil, err
		}
		t.place(cell{c.Term, k}, 0)
	}
	if len(t.cells) != len(file.Cells) || t.width != file.Sums.Dim || t.width > MaxWeights {
		return nil, errors.New("a summary does not fit its columns")
	}
	t.stats, err = blr.FromSums(blr.Sums(*file.Sums))
	return t, err
}
