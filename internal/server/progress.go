package server

import (
	"net/http"
	"slices"
	"sync"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/web"
)

// A moment is kept each time that the rows have grown by this part, so that a
// history has a few hundred at most.
const growthPerMoment = 8

// progress is how a model has fared since the server started. It is not stored.
type progress struct {
	mu      sync.Mutex
	record  formula.Record // of the predictions made just before rows were learned
	history []moment
	due     int64 // rows until the next moment
}

// A moment is an ungrouped model's weights and coverage at some count of rows.
type moment struct {
	Rows         int64                 `json:"rows"`
	Coverage     formula.Float         `json:"coverage"`
	Coefficients []formula.Coefficient `json:"coefficients"`
}

// note follows each change to the model, before the next.
func (p *progress) note(v *version, learned int64, record formula.Record) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.record.Merge(record)
	if p.due -= learned; p.due > 0 || learned == 0 || !v.Small() {
		return
	}
	// A model that cannot be summarised says so to whoever asks for that.
	if s, err := v.Clone().Fit().Summary(defaultLevel); err == nil {
		p.history = append(p.history, moment{s.Rows, formula.Float(p.record.Coverage()), s.Coefficients})
		p.due = s.Rows / growthPerMoment
	}
}

func (p *progress) read() (formula.Record, []moment) {
	p.mu.Lock()
	defer p.mu.Unlock()
	record := p.record
	record.Level = defaultLevel
	return record, slices.Clip(p.history)
}

type score struct {
	Level     float64       `json:"level"`
	Scored    int64         `json:"scored"`
	Unbounded int64         `json:"unbounded"`
	Coverage  formula.Float `json:"coverage"`
	RMSE      formula.Float `json:"rmse"`
	LogScore  formula.Float `json:"log_score"`
	Warning   string        `json:"warning,omitempty"`
}

// showProgress answers with all that the live page shows.
func showProgress(w http.ResponseWriter, r *http.Request, m *model) error {
	q := parseQuery(r)
	group := q.list("group")
	if err := q.check(); err != nil {
		return err
	}
	record, history := m.progress.read()
	reply := struct {
		Model   any              `json:"model"`
		Summary *formula.Summary `json:"summary"` // nil while there is no group
		Score   score            `json:"score"`
		History []moment         `json:"history"`
	}{
		Model: m.describe(), History: append([]moment{}, history...),
		Score: score{record.Level, record.Scored, record.Unbounded,
			formula.Float(record.Coverage()), formula.Float(record.RMSE()), formula.Float(record.LogScore()), record.Warning()},
	}
	latest, groups := m.current.Load().Latest()
	if group == nil {
		group = latest
	}
	if groups > 0 {
		part, err := m.group(group)
		if err != nil {
			return err
		}
		if reply.Summary, err = part.Fit().Summary(defaultLevel, group...); err != nil {
			return err
		}
	}
	web.JSON(w, http.StatusOK, reply)
	return nil
}
