package engine

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/forecast"
)

// A queue holds the rows whose outcomes are not yet known at the model's horizon, oldest
// first, each with a note of its prediction.
type queue struct {
	held  []encode.Kept
	notes []note
	seen  float64 // rows so far, with or without a response

	latest float64 // the latest time of a held row, if any is; no row that has left was later

	awaited awaited
}

// A note is what is kept of a prediction until its outcome is taken. Its JSON is part of
// the model file.
type note struct {
	Due float64 `json:"due"` // the first row, by its number or its time, that may know the outcome
	Y   float64 `json:"y"`

	// The belief before it was calibrated, if it had a width, and the record's level then.
	Loc   float64 `json:"loc,omitempty"`
	Scale float64 `json:"scale,omitempty"`
	DF    float64 `json:"df,omitempty"`
	Level float64 `json:"level,omitempty"`

	Guess     forecast.Guess `json:"guess,omitzero"`
	Foretold  float64        `json:"foretold,omitempty"`
	Given     given          `json:"given,omitzero"` // only of a row that is awaited
	noisiness float64
}

func (n *note) remember(b forecast.Belief, level float64) {
	if Scorable(blr.Dist(b)) {
		n.Loc, n.Scale, n.DF, n.Level = b.Loc, b.Scale, min(b.DF, math.MaxFloat64), level
	}
}

func (n *note) belief() forecast.Belief { return forecast.Belief{Loc: n.Loc, Scale: n.Scale, DF: n.DF} }

// heldBytes is about the memory of a held row of so many values and keys, and of its note.
func heldBytes(values, keys int) int64 { return int64(400 + 8*values + 16*keys) }

func (q *queue) bytes() int64 {
	sum := awaitedBytes * int64(q.awaited.len())
	if len(q.held) > 0 {
		sum += int64(len(q.held)) * heldBytes(len(q.held[0].Values), len(q.held[0].Keys))
	}
	return sum
}

// backlog returns the first n held rows as a part.
func (q *queue) backlog(s *settings, n int) part {
	if n == 0 {
		return part{}
	}
	rows := encode.FromKept(s.Design, q.held[:n])
	if !s.Clock {
		rows.Time = nil // a window would take their zeros for times
	}
	return part{settings: s, rows: rows, to: n}
}

func (q *queue) recast(r *recasting) queue {
	c := queue{r.rows(q.held), slices.Clone(q.notes), q.seen, q.latest, q.awaited.clone()}
	if r != nil && r.partial { // a sub-model would have predicted otherwise
		for i, n := range c.notes {
			c.notes[i] = note{Due: n.Due, Y: n.Y}
		}
		c.awaited = awaited{}
	}
	return c
}

// A timetable says when each outcome becomes known while a part's rows are predicted. The
// outcomes are in order: first those of the held rows, and then those of the part.
type timetable struct {
	part
	queue    *queue
	backlog  part    // the held rows that become known
	notes    []note  // by row of the part
	paired   []*note // by row, the awaited note that it starts or ends, or nil; empty if none can be
	teaching []int   // the rows of the part that have an outcome
	known    []int   // how many outcomes are known at each row of the part, and after the last

	dists [helpers][]blr.Dist // scratch for an adapter
	// Room for predictions that nobody wants: of rows that become known, and of the part.
	spare, unwanted []blr.Dist
}

var timetables = sync.Pool{New: func() any { return new(timetable) }}

// plan makes a part's timetable. With no rows, every held outcome becomes known.
func (q *queue) plan(p part, target Target) *timetable {
	t := timetables.Get().(*timetable)
	t.part, t.queue, t.teaching, t.known = p, q, t.teaching[:0], t.known[:0]
	t.notes = slices.Grow(t.notes[:0], p.len())[:p.len()]
	known, awaits := 0, p.awaits() && target == Observation
	for i := p.from; i < p.to; i++ {
		now := q.seen
		if q.seen++; p.forget.horizonByClock {
			now = p.rows.Time[i]
		}
		for known < len(q.held)+len(t.teaching) && t.note(known).Due <= now {
			known++
		}
		t.known, t.notes[i-p.from] = append(t.known, known), note{Due: now + p.forget.horizon, Y: p.rows.Y[i]}
		if p.rows.Teaches(i) {
			t.teaching = append(t.teaching, i)
		}
		if awaits {
			n := q.awaited.pair(p.rows, i)
			if t.paired = append(t.paired, n); n != nil && p.rows.Teaches(i) {
				n.Due, n.Y = now+p.forget.horizon, p.rows.Y[i]
			}
		}
	}
	if p.len() == 0 || p.forget.horizon == 0 {
		known = len(q.held) + len(t.teaching)
	}
	t.known, t.backlog = append(t.known, known), q.backlog(p.settings, min(known, len(q.held)))
	for _, dists := range []*[]blr.Dist{&t.dists[0], &t.dists[1], &t.dists[2], &t.spare, &t.unwanted} {
		*dists = slices.Grow((*dists)[:0], max(p.to, t.backlog.to))[:max(p.to, t.backlog.to)]
	}
	return t
}

// keep ends a timetable, and holds the rows whose outcomes have not become known.
func (q *queue) keep(t *timetable) {
	taught := max(0, t.known[t.len()]-len(q.held))
	q.held, q.notes = q.held[t.backlog.to:], q.notes[t.backlog.to:]
	for _, i := range t.teaching[taught:] {
		q.hold(t.rows.Keep(i), *t.noteOf(i - t.from))
	}
	clear(t.paired)
	t.part, t.queue, t.backlog, t.paired = part{}, nil, part{}, t.paired[:0]
	timetables.Put(t)
}

func (q *queue) hold(row encode.Kept, n note) {
	if len(q.held) == 0 || row.Time > q.latest {
		q.latest = row.Time
	}
	q.held, q.notes = append(q.held, row), append(q.notes, n)
}

// blankLate takes away the prediction of each row that comes a whole horizon or more after a later
// one. It was made from outcomes of the row's own time or after, and is no forecast.
func (t *timetable) blankLate(dst []blr.Dist) {
	latest := math.Inf(-1)
	if len(t.queue.held) > 0 {
		latest = t.queue.latest
	}
	for i := t.from; i < t.to; i++ {
		if now := t.rows.Time[i]; now+t.forget.horizon <= latest {
			dst[i] = missing
		} else if t.rows.Teaches(i) {
			latest = max(latest, now)
		}
	}
}

// note returns that of outcome n.
func (t *timetable) note(n int) *note {
	if held := t.queue.notes; n >= len(held) {
		return t.noteOf(t.teaching[n-len(held)] - t.from)
	}
	return &t.queue.notes[n]
}

// noteOf returns the note by which the outcome of a row of the part is judged.
func (t *timetable) noteOf(row int) *note {
	if len(t.paired) > 0 && t.paired[row] != nil {
		return t.paired[row]
	}
	return &t.notes[row]
}

// inTurn calls predict for each row, and before that observe for each outcome that it may know.
func (t *timetable) inTurn(predict func(i int, n *note), observe func(n *note)) {
	taken := 0
	for row, known := range t.known {
		for ; taken < known; taken++ {
			observe(t.note(taken))
		}
		switch i := t.from + row; {
		case i == t.to:
		case len(t.paired) == 0 || t.rows.Teaches(i): // it leaves an awaited note as it was
			predict(i, &t.notes[row])
		default:
			predict(i, t.noteOf(row))
		}
	}
}

// step has a learner predict each row into dst from the outcomes that the row may know.
func (t *timetable) step(l learner, s *settings, target Target, dst []blr.Dist) (err error) {
	rows, backlog, held := t.part, t.backlog, len(t.queue.held)
	if rows.settings, backlog.settings = s, s; t.forget.horizon == 0 {
		return l.step(rows, target, dst)
	}
	unknown, taken := rows, 0
	unknown.unknown = true
	for row, known := range t.known {
		if taken < min(known, held) {
			err = cmp.Or(err, l.step(backlog.slice(taken, min(known, held)), target, t.spare))
		}
		if from := max(taken, held); from < known {
			err = cmp.Or(err, l.step(rows.slice(t.teaching[from-held], t.teaching[known-held-1]+1), target, t.spare))
		}
		if taken = known; row < t.len() {
			err = cmp.Or(err, l.step(unknown.slice(t.from+row, t.from+row+1), target, dst))
		}
	}
	return err
}

// stepNoise is step for the regression of the noise, to which the rows come with their
// noisiness for a response, and no weights.
func (t *timetable) stepNoise(l learner, dst []blr.Dist) error {
	rows, backlog := t.rows, t.backlog.rows
	defer func(y, weight []float64, mark encode.Mark) {
		rows.Y, rows.Weight = y, weight
		rows.Release(mark)
	}(rows.Y, rows.Weight, rows.Mark())
	if rows.Y, rows.Weight = rows.Scratch(t.to), nil; backlog != nil {
		backlog.Weight = nil
	}
	for i := t.from; i < t.to; i++ {
		rows.Y[i] = math.NaN()
	}
	for n := range t.known[t.len()] {
		if held := len(t.queue.held); n < held {
			backlog.Y[n] = t.note(n).noisiness
		} else {
			rows.Y[t.teaching[n-held]] = t.note(n).noisiness
		}
	}
	return t.step(l, t.helpers[noiseHelper], Observation, dst)
}
