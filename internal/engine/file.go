package engine

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/family"
	"github.com/blr-go/blr/internal/ledger"
	"github.com/blr-go/blr/internal/packed"
	"github.com/blr-go/blr/internal/pool"
	"github.com/blr-go/blr/internal/terms"
)

// The model file, as docs/model-file.md specifies it. A new capability adds members
// and needs no new version, since a reader refuses a member that it does not know.
const (
	fileFormat  = "blr-model"
	fileVersion = 2
)

type modelFile struct {
	Format    string              `json:"format"`
	Version   int                 `json:"version"`
	Formula   string              `json:"formula"`
	Dot       []string            `json:"dot"`
	Options   Options             `json:"options"`
	Terms     []string            `json:"terms"`
	Kinds     map[string]string   `json:"kinds"`
	Reading   columnar.Reading    `json:"reading,omitzero"`
	Ungrouped int64               `json:"ungrouped,omitempty"`
	Ledger    ledger.Ledger       `json:"ledger,omitzero"`
	Bookmarks []ledger.Bookmark   `json:"bookmarks,omitempty"` // only in version 1
	Lags      *encode.HistoryFile `json:"lags,omitempty"`
	Groups    []groupFile         `json:"groups"`
}

// A groupFile has the members of every kind of learner. Each uses its own.
type groupFile struct {
	Key     []string `json:"key,omitempty"`
	Rows    int64    `json:"rows"`
	Skipped int64    `json:"skipped"`
	Decider *decider `json:"decider,omitempty"`

	Combinations []combinationFile `json:"cells,omitempty"`
	Sums         *sumsFile         `json:"sums,omitempty"`
	Tallies      tallies           `json:"tallies,omitempty"`
	Blocks       *pool.File        `json:"blocks,omitempty"`
	Spreads      *pool.Spreads     `json:"spreads,omitempty"`
	Folds        *foldsFile        `json:"folds,omitempty"`
	Now          *float64          `json:"now,omitempty"`
	Waiting      []encode.Kept     `json:"waiting,omitempty"`
	Window       []encode.Kept     `json:"window,omitempty"`
	Forecast     *forecastFile     `json:"forecast,omitempty"`
	Family       *familyFile       `json:"family,omitempty"`

	version1Group
	settings *settings // under which it is being saved; nil for a helper
}

var errRowCount = errors.New("a summary does not fit its count of rows")

// Save writes the model as versioned JSON, exact to the bit.
func (m *Model) Save(w io.Writer) error {
	m.mu.RLock()
	defer m.mu.RUnlock()
	s := m.settings.Load()
	file := modelFile{
		Format: fileFormat, Version: fileVersion, Formula: s.Text, Dot: s.Dot, Options: s.options, Terms: s.Labels(),
		Reading: m.state.reading, Ungrouped: m.state.ungrouped, Ledger: m.state.ledger, Lags: m.state.history.File(s.Encoder), Groups: []groupFile{},
	}
	if s.Design != nil {
		file.Kinds = map[string]string{}
		for name, kind := range s.Design.Kinds {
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
	for i, k := range m.keys() {
		if i > 0 {
			fmt.Fprint(out, ",")
		}
		g := m.state.groups[k]
		saved := groupFile{Key: k.Levels(len(s.By)), Rows: g.rows, Skipped: g.skipped, Decider: g.decider.saved(), settings: s}
		if g.learner.save(&saved); s.crowded(len(m.state.groups)) {
			saved.Folds = nil
		}
		if err := packed.Write(out, &saved); err != nil {
			return err
		}
		fmt.Fprintln(out)
	}
	fmt.Fprintln(out, "]}")
	return out.Flush()
}

// Load reads a model that Save wrote, in this or any earlier release.
func Load(r io.Reader) (*Model, error) {
	var file modelFile
	decoder := packed.NewDecoder(r)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&file)
	member, unknown := strings.CutPrefix(fmt.Sprint(err), "json: unknown field ")
	switch {
	case errors.Is(err, io.EOF):
		return nil, errors.New("the model file is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the model file is truncated")
	case errors.As(err, new(*fs.PathError)):
		return nil, err
	case file.Format != fileFormat:
		return nil, errors.New("this is not a blr model file")
	case file.Version > fileVersion:
		return nil, fmt.Errorf("the model file is of version %d, and this blr reads up to version %d: upgrade blr", file.Version, fileVersion)
	case unknown:
		return nil, fmt.Errorf("the model file has the member %s, which this blr does not know: upgrade blr, unless the file is damaged", member)
	case err == nil && (file.Version < 1 || decoder.More()):
		err = errors.New("it is not one versioned model")
	case err == nil && file.Version == 1:
		err = file.upgrade()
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
	s, err := file.settings()
	if err != nil {
		return nil, err
	}
	m := &Model{state: state{groups: make(map[encode.Key]*group, len(file.Groups)), ungrouped: file.Ungrouped, reading: file.Reading, ledger: file.Ledger}}
	m.settings.Store(s)
	for i := range file.Groups {
		saved := &file.Groups[i]
		k, err := checkedKey(saved.Key, len(s.By))
		if err != nil || m.state.groups[k] != nil {
			return nil, fmt.Errorf("the group %q is repeated or does not fit the options", saved.Key)
		}
		if m.state.groups[k], err = saved.group(s); err != nil {
			return nil, err
		}
	}
	if len(s.By) == 0 && len(m.state.groups) == 0 {
		return nil, errors.New("it has no summary")
	}
	if m.state.history, err = file.Lags.History(s.Encoder); err != nil {
		return nil, err
	}
	m.state.measure()
	m.state.findSpellings(s.Encoder)
	return m, m.checkGrowth(s, &reservation{}, 0)
}

func (file *modelFile) settings() (*settings, error) {
	f, err := terms.Parse(file.Formula, file.Dot)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(file.Terms, f.Labels()) {
		return nil, errors.New("its terms are not those of its formula")
	}
	var d *encode.Design
	if file.Kinds != nil {
		kinds := map[string]columnar.Kind{}
		for name, text := range file.Kinds {
			for _, kind := range []columnar.Kind{columnar.Number, columnar.Text, columnar.Time} {
				if kind.String() == text {
					kinds[name] = kind
				}
			}
		}
		if len(kinds) != len(file.Kinds) || f.Open {
			return nil, errors.New("its columns are of no known kind")
		}
		if d, err = encode.NewDesign(f, kinds); err != nil {
			return nil, err
		}
	}
	return newSettings(f, file.Options, d)
}

func checkedKey(levels []string, n int) (encode.Key, error) {
	k := encode.KeyOf(levels)
	if len(levels) != n || len(k.Levels(n)) != n {
		return "", fmt.Errorf("%q is not %d levels", levels, n)
	}
	return k, nil
}

func (file *groupFile) group(s *settings) (*group, error) {
	switch {
	case file.Rows < 0 || file.Skipped < 0 || file.Streak < 0 || file.Streak > len(file.Waiting):
		return nil, errors.New("a count is out of range")
	case file.Family != nil && s.Family == family.Normal, file.Rows == 0 && len(file.Waiting)+len(file.Window) > 0, s.Design == nil && file.Rows > 0:
		return nil, errRowCount
	}
	if err := file.checkKept(s); err != nil {
		return nil, err
	}
	g := &group{rows: file.Rows, skipped: file.Skipped, decider: file.Decider, learner: s.newLearner()}
	if file.Forecast != nil && !s.forget.forecasts() {
		g.learner = &forecaster{learner: g.learner}
	}
	return g, g.learner.load(file, s)
}

func (file *groupFile) checkKept(s *settings) error {
	for _, row := range slices.Concat(file.Waiting, file.Window) {
		if err := row.Check(s.Design); err != nil {
			return err
		}
	}
	return nil
}
