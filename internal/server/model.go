package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/family"
	"github.com/blr-go/blr/internal/option"
	"github.com/blr-go/blr/internal/report"
	"github.com/blr-go/blr/internal/server/journal"
)

const (
	modelKind = "model"
	mostDraws = 100_000
)

// A model is a formula.Model under a name.
type model struct {
	log       *journal.Log
	kept      *account
	current   atomic.Pointer[version]
	solutions solutions
	progress  progress
	hinter    hinter
}

// A version is a model from one rewrite to the next. It changes only by logged rows.
type version struct {
	*engine.Model
	solveCopies int64
	hasRows     atomic.Bool  // once that has been found
	lone        [2]sync.Pool // of *loneRow, for encode.Learning and encode.Predicting
}

func newModel(kept *account) *model {
	m := &model{kept: kept}
	m.solutions.model, m.solutions.memory = m, kept.budget.lend(m.solutions.drop)
	return m
}

func (m *model) install(state *engine.Model) {
	state.Rest() // so that it goes on from its snapshot just as it would after a restart
	state.SetGrowthCheck(func(more int64) error { return m.kept.take(withSlack(more)) })
	m.current.Store(&version{Model: state, solveCopies: solveCopies(state)})
}

func (m *model) freeze() func(io.Writer) error {
	v := m.current.Load()
	if v.Encoder().Family != family.Normal { // what a row teaches then depends on an online model, which no snapshot holds
		v.Rest()
	}
	return m.kept.budget.snapshot(v.Bytes()+saving(v.Model), func() func(io.Writer) error { return v.Clone().Save })
}

func (m *model) journal() *journal.Log { return m.log }

func (m *model) release() {
	m.kept.close()
	m.solutions.memory.close()
}

func (s *server) loadModel(log *journal.Log) (*model, error) {
	m := newModel(s.budget.keep())
	m.log = log
	err := log.Load(m.freeze,
		func(r io.Reader) error {
			state, err := engine.Load(r)
			if err == nil {
				m.install(state)
			}
			return err
		},
		func(entry []byte) error { return replayRows(m.current.Load().Model, entry) })
	if err == nil {
		m.settle()
		m.hinter.start(m.current.Load().Model)
	}
	return m, err
}

func (m *model) describe() any {
	v := m.current.Load()
	described := struct {
		Name    string `json:"name"`
		Formula string `json:"formula"`
		engine.Options
		Rows    int64 `json:"rows"`
		Skipped int64 `json:"skipped"`
		Groups  int   `json:"groups"`
	}{Name: m.log.Name, Formula: v.Formula().Text, Options: v.Options()}
	described.Rows, described.Skipped = v.Rows()
	_, described.Groups = v.Latest()
	return described
}

// modelSettings are a formula and its options, as people write them in JSON.
type modelSettings struct {
	Formula string `json:"formula"`
	engine.Options
	Priors   texts        `json:"prior"`
	By       texts        `json:"by"`
	HalfLife numberOrText `json:"half_life"`
	MaxTime  numberOrText `json:"max_time"`
	Horizon  numberOrText `json:"horizon"`
	Window   numberOrText `json:"window"`
}

// texts is a list of strings, which may be written as its only member.
type texts []string

func (t *texts) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = []byte("[" + string(data) + "]")
	}
	return json.Unmarshal(data, (*[]string)(t))
}

type numberOrText string

func (t *numberOrText) UnmarshalJSON(data []byte) error {
	if bytes.ContainsAny(data[:1], "-0123456789") {
		data = []byte(`"` + string(data) + `"`)
	}
	return json.Unmarshal(data, (*string)(t))
}

func (s *server) createModel(w http.ResponseWriter, r *http.Request) error {
	text, _, err := s.readJSON(w, r)
	if err != nil {
		return err
	}
	var settings modelSettings
	if err := decodeJSON(text, &settings); err != nil {
		return err
	}
	if settings.Formula == "" {
		return badField("formula", `the body needs a formula, as in {"formula": "y ~ x"}`)
	}
	options := settings.Options
	options.Priors, options.By, options.HalfLife = settings.Priors, settings.By, string(settings.HalfLife)
	options.MaxTime, options.Horizon = string(settings.MaxTime), string(settings.Horizon)
	options.SetWindow(string(settings.Window))
	state, err := engine.New(settings.Formula, options)
	if err != nil {
		return err
	}
	return s.putModel(w, r, state, func(m *model) error {
		if v := m.current.Load(); v.Options().Robust() != options.Robust() && v.Options().Cluster == options.Cluster {
			return errors.New("the errors differ: one has the robust ones, and the other the textbook's")
		}
		return m.current.Load().Same(state)
	})
}

// uploadModel creates a model from a model file.
func (s *server) uploadModel(w http.ResponseWriter, r *http.Request) error {
	state, _, err := s.readModel(w, r)
	if err != nil {
		return err
	}
	return s.putModel(w, r, state, func(*model) error { return errors.New("a file can only be merged into it") })
}

func (s *server) putModel(w http.ResponseWriter, r *http.Request, state *engine.Model, differs func(*model) error) error {
	return s.models.put(w, r, func(name string, kept *account) (m *model, err error) {
		if err := kept.take(footprint(state)); err != nil {
			return nil, err
		}
		if err := memoryOf(w).take(saving(state)); err != nil {
			return nil, err
		}
		m = newModel(kept)
		m.install(state)
		m.hinter.start(state)
		if m.log, err = s.store.Create(modelKind, name, state.Save, m.freeze); err != nil {
			m.release()
		}
		return m, err
	}, differs)
}

func (s *server) readModel(w http.ResponseWriter, r *http.Request) (*engine.Model, *journal.Receipt, error) {
	b, err := s.readBody(w, r, s.MaxBody)
	if err != nil {
		return nil, nil, err
	}
	defer b.close()
	state, err := engine.Load(modelFileReader{b.open(), b.memory})
	if err == nil {
		err = b.drain()
	}
	if err != nil {
		return nil, nil, b.explain(err)
	}
	b.memory.settle(state.Bytes()) // the text is garbage now
	return state, b.receipt(), nil
}

// part copies the model, or only the group that the query names. It takes the memory
// for that, and as much as work says that the copy will need beside.
func (m *model) part(w http.ResponseWriter, q *query, work func(*engine.Model) int64) (*engine.Model, error) {
	group := q.list("group")
	if err := q.check(); err != nil {
		return nil, err
	}
	if group != nil {
		return m.group(w, group, work)
	}
	v := m.current.Load()
	if err := memoryOf(w).take(v.Bytes() + work(v.Model)); err != nil {
		return nil, err
	}
	return v.Clone(), nil
}

func (m *model) group(w http.ResponseWriter, levels []string, work func(*engine.Model) int64) (*engine.Model, error) {
	v := m.current.Load()
	usual := shareOf(v.Model, 1)
	if err := memoryOf(w).take(usual); err != nil {
		return nil, err
	}
	part, err := v.Only(levels...)
	if err != nil {
		return nil, &problem{error: err, status: http.StatusNotFound, field: "group"}
	}
	return part, memoryOf(w).take(part.Bytes() - usual + work(part))
}

func summarise(w http.ResponseWriter, r *http.Request, m *model) error {
	q := parseQuery(r)
	level, mediaType, eachLevel := q.level(), jsonType, q.choice("each_level", "false", "true") == 1
	part, err := m.part(w, q, summarising)
	if err != nil {
		return err
	}
	if len(part.Options().By) > 0 && !q.values.Has("group") {
		mediaType = linesType
	}
	return stream(w, mediaType, func(w io.Writer) error {
		return report.Summaries(w, (*formula.Model)(part), report.JSON, level, report.Remarks{EachLevel: eachLevel, Spell: option.AsParameters})
	})
}

func sample(w http.ResponseWriter, r *http.Request, m *model) error {
	q := parseQuery(r)
	n, seed := q.whole("n", 1, 1, mostDraws), q.whole("seed", rand.Int64(), math.MinInt64, math.MaxInt64)
	format, mediaType := report.JSON, linesType
	if q.choice("format", "json", "csv") == 1 {
		format, mediaType = report.CSV, csvType
	}
	part, err := m.part(w, q, drawing)
	if err != nil {
		return err
	}
	// As JSON Lines have no room for a warning, a group that cannot be drawn from is only left out.
	return stream(w, mediaType, func(w io.Writer) error {
		return report.Draws(w, (*formula.Model)(part), format, int(n), false, rand.New(rand.NewPCG(uint64(seed), 0)), func(string) {})
	})
}

func download(w http.ResponseWriter, r *http.Request, m *model) error {
	part, err := m.part(w, parseQuery(r), saving)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Disposition", `attachment; filename="`+m.log.Name+`.blr"`)
	return stream(w, jsonType, part.Save)
}
