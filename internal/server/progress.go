package server

import (
	"crypto/rand"
	"math"
	"net/http"
	"slices"
	"sync"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/option"
	"github.com/blr-go/blr/internal/web"
)

const (
	// A history is dense at both ends: no gap in it need be over this part of
	// the rows before it, or of those since. That leaves a few hundred points.
	partOfPast, partOfAge = 8, 16

	// Once a model has many rows, the rows between the newest points.
	rowsPerCount  = 64
	rowsPerMoment = 256 // or more, so that the solve costs little beside learning them

	// Past so many counts, the edges between scored and unscored rows may blur.
	mostCounts = 1000
)

// Each moment takes a solve, so only a model of few weights is followed. A summary
// of over mostFollowedBytes has far more, which takes no solve to tell.
const mostFollowedWeights, mostFollowedBytes = 64, 1 << 20

// progress is how a model has fared since the server started. It is not stored.
type progress struct {
	mu        sync.Mutex
	id        string         // tells this history from that of another start, or of a model of the same name
	record    formula.Record // of the predictions made just before rows were learned
	fruitless int            // the latest requests in which every row was skipped
	now       coverageCount
	scoring   []coverageCount
	history   []moment
	due       int64 // rows until the next moment
}

// A coverageCount is of the predictions so far, at some count of all the model's rows.
type coverageCount struct {
	Rows     int64 `json:"rows"`
	Scored   int64 `json:"scored"`
	Covered  int64 `json:"covered"`
	Unscored int64 `json:"unscored"` // learned in bulk, with no prediction first

	// Outcomes of yes or no have no coverage, and these take its place.
	Trials float64 `json:"trials,omitempty"`
	Yes    float64 `json:"yes,omitempty"`
	Loss   float64 `json:"loss,omitempty"` // the sum of their log losses
}

// A moment is an ungrouped model's weights and coverage at some count of rows.
type moment struct {
	Rows         int64                 `json:"rows"`
	Coverage     formula.Float         `json:"coverage"`
	Notes        []string              `json:"notes"`
	Coefficients []formula.Coefficient `json:"coefficients"`
}

// note follows each change to the model, before the next.
func (p *progress) note(v *version, c count, record formula.Record) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c.learned+c.repeated > 0 {
		p.fruitless = 0
	} else if c.skipped > 0 {
		p.fruitless++
	}
	if c.learned == 0 {
		return
	}
	if p.scoring == nil {
		rows, _ := v.Rows()
		p.now.Rows = rows - c.learned
		p.scoring = []coverageCount{p.now}
	}
	p.count(c.learned, record)
	if p.due -= c.learned; p.due > 0 || len(v.Encoder().By) > 0 {
		return
	}
	window := v.Options().Window
	if window == 0 && v.SolvedBytes() > mostFollowedBytes {
		p.due = math.MaxInt64
		return
	}
	s, err := (*formula.Fit)(v.Model).Summary(defaultLevel)
	switch {
	case err != nil: // whoever asks for the summary is told
	case len(s.Coefficients) > mostFollowedWeights:
		p.due = math.MaxInt64
	default:
		p.history = append(p.history, moment{s.Rows, formula.Float(p.record.Coverage()), s.Notes, s.Coefficients})
		p.history = thin(p.history, func(m moment) int64 { return m.Rows }, nil)
		apart := max(rowsPerMoment, 32*len(s.Coefficients), window)
		if s.Validation != nil { // four folds cost about as much as the rest of a summary
			apart *= 1 + s.Folds/4
		}
		p.due = min(s.Rows/partOfPast, int64(apart))
	}
}

// count keeps a count at intervals, and at both ends of rows that were not scored.
func (p *progress) count(learned int64, record formula.Record) {
	unscored := learned - record.Scored - record.Unbounded
	if unscored > 0 {
		p.scoring = p.counts()
	}
	p.record.Merge(record)
	p.now.Rows, p.now.Unscored = p.now.Rows+learned, p.now.Unscored+unscored
	p.now.Scored += record.Scored
	for _, bin := range record.Reliability() {
		p.now.Trials, p.now.Yes = p.now.Trials+bin.Trials, p.now.Yes+bin.Yes
	}
	if p.now.Trials > 0 {
		p.now.Loss = p.record.LogLoss() * p.now.Trials
	} else if p.now.Scored > 0 {
		p.now.Covered = int64(math.Round(p.record.FairCoverage() * float64(p.now.Scored)))
	}
	if since := p.now.Rows - p.scoring[len(p.scoring)-1].Rows; unscored > 0 || since >= min(p.now.Rows/partOfPast, rowsPerCount) {
		all := p.counts()
		p.scoring = thin(all, func(c coverageCount) int64 { return c.Rows }, func(before, c, after coverageCount) bool {
			return len(all) < mostCounts && (before.Unscored == c.Unscored) != (c.Unscored == after.Unscored)
		})
	}
}

// counts returns those kept, ending with the present.
func (p *progress) counts() []coverageCount {
	if n := len(p.scoring); n == 0 || p.scoring[n-1] == p.now {
		return p.scoring
	}
	return append(p.scoring, p.now)
}

// thin drops, in place, the points whose neighbours are close enough without them,
// except those that mark an edge.
func thin[T any](points []T, rows func(T) int64, edge func(before, point, after T) bool) []T {
	last, kept := len(points)-1, 1
	now := rows(points[last])
	for i := 1; i <= last; i++ {
		from, to := rows(points[kept-1]), rows(points[min(i+1, last)])
		if i == last || to-from > min(from/partOfPast, (now-to)/partOfAge) || edge != nil && edge(points[kept-1], points[i], points[i+1]) {
			points[kept] = points[i]
			kept++
		}
	}
	return slices.Delete(points, kept, len(points))
}

// totals returns the counts since the server started.
func (p *progress) totals() coverageCount {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.now
}

type score struct {
	Level     float64       `json:"level"`
	Scored    int64         `json:"scored"`
	Unbounded int64         `json:"unbounded"`
	Coverage  formula.Float `json:"coverage"`
	RMSE      formula.Float `json:"rmse"`
	LogScore  formula.Float `json:"log_score"`
	Warning   string        `json:"warning,omitempty"`

	LogLoss          *float64 `json:"log_loss,omitempty"`
	CalibrationError *float64 `json:"calibration_error,omitempty"`
}

type progressReply struct {
	ID        string           `json:"id"`
	Model     any              `json:"model"`
	Summary   *formula.Summary `json:"summary"` // nil while there is no group
	Score     score            `json:"score"`
	Fruitless int              `json:"fruitless_requests"`
	Follows   bool             `json:"follows_record"`
	Scoring   []coverageCount  `json:"scoring"`
	History   []moment         `json:"history"`
}

// reply returns a copy, whose history has only the given terms if there are any.
func (p *progress) reply(terms []string) progressReply {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.id == "" {
		p.id = rand.Text()
	}
	r := p.record
	r.Level = defaultLevel
	reply := progressReply{
		ID: p.id, Fruitless: p.fruitless, Scoring: append([]coverageCount{}, p.counts()...), History: append([]moment{}, p.history...),
		Score: score{r.Level, r.Scored, r.Unbounded, formula.Float(r.Coverage()), formula.Float(r.RMSE()), formula.Float(r.LogScore()), option.AsParameters(r.Warning()), nil, nil},
	}
	if p.now.Trials > 0 {
		reply.Score.LogLoss, reply.Score.CalibrationError = new(r.LogLoss()), new(r.CalibrationError())
	}
	for i := 0; terms != nil && i < len(reply.History); i++ {
		m := &reply.History[i]
		m.Coefficients = slices.DeleteFunc(slices.Clone(m.Coefficients), func(c formula.Coefficient) bool { return !slices.Contains(terms, c.Term) })
	}
	return reply
}

// showProgress answers with all that a model's page shows.
func showProgress(w http.ResponseWriter, r *http.Request, m *model) error {
	q := parseQuery(r)
	group, terms := q.list("group"), q.list("term")
	if err := q.check(); err != nil {
		return err
	}
	reply := m.progress.reply(terms)
	reply.Model, reply.Follows = m.describe(), m.current.Load().FollowsRecord()
	latest, groups := m.current.Load().Latest()
	if group == nil {
		group = latest
	}
	if groups > 0 {
		part, err := m.group(w, group, summarising)
		if err != nil {
			return err
		}
		if reply.Summary, err = (*formula.Fit)(part).Summary(defaultLevel, group...); err != nil {
			return err
		}
		for _, messages := range [][]string{reply.Summary.Notes, reply.Summary.Warnings} {
			for i, message := range messages {
				messages[i] = option.AsParameters(message)
			}
		}
	}
	web.JSON(w, http.StatusOK, reply)
	return nil
}
