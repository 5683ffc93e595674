package engine

import (
	"math"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/forecast"
)

// awaited holds, by id, the notes of rows that were forecast without their response. When that
// comes it is judged against this forecast, and not against a new one, which would know more.
//
// Some responses never come, so there are two generations: when the second is full, the first
// is dropped. Its JSON is part of the model file.
type awaited [2]map[string]*note

const (
	mostAwaited  = 50_000 // in a generation
	awaitedBytes = 400    // about, of a note and its id
)

func (a *awaited) len() int { return len(a[0]) + len(a[1]) }

// add returns a new note for an id.
func (a *awaited) add(id string) *note {
	if a[1] == nil || len(a[1]) >= mostAwaited {
		a[0], a[1] = a[1], map[string]*note{}
	}
	delete(a[0], id)
	a[1][id] = new(note)
	return a[1][id]
}

// take removes an id's note, and returns it if there was one.
func (a *awaited) take(id string) *note {
	for _, notes := range a {
		if n, ok := notes[id]; ok {
			delete(notes, id)
			return n
		}
	}
	return nil
}

func (a *awaited) clone() (c awaited) {
	for k, notes := range a {
		if notes != nil {
			c[k] = make(map[string]*note, len(notes))
		}
		for id, n := range notes {
			if n != nil {
				c[k][id] = new(*n)
			}
		}
	}
	return c
}

// awaits reports whether a forecast is kept until its row comes again with a response.
func (s *settings) awaits() bool { return s.ID != "" && s.calibrates() }

// pair returns the note that waits for row i, or that has waited for it, or nil.
func (a *awaited) pair(rows *encode.Rows, i int) *note {
	if rows.Teaches(i) && a.len() == 0 {
		return nil
	}
	switch id := rows.ID(i); {
	case id == "":
	case rows.Teaches(i):
		return a.take(id)
	case encode.At(rows.Weight, i, 1) > 0: // without its weight a row has no interval
		return a.add(id)
	}
	return nil
}

// repeatForecasts notes the forecast of each row that waits, and gives it again to a row that ends a wait.
func (t *timetable) repeatForecasts(dst []blr.Dist) {
	for row, n := range t.paired {
		switch i := t.from + row; {
		case n == nil:
		case !t.rows.Teaches(i):
			if d := dst[i]; Scorable(d) {
				n.Given = given{d.Loc, d.Scale, d.Shape}
			}
		case n.Given.Scale > 0:
			if dst[i] = (blr.Dist{Loc: n.Given.Loc, Scale: n.Given.Scale, DF: n.DF, Shape: n.Given.Shape}); n.Given.Shape != 0 || n.DF == math.MaxFloat64 {
				dst[i].DF = math.Inf(1)
			}
		}
	}
}

// given is a forecast as it was sent out. Without a shape, its degrees of freedom are its note's.
type given struct {
	Loc   float64        `json:"loc"`
	Scale float64        `json:"scale"`
	Shape forecast.Shape `json:"shape,string"`
}
