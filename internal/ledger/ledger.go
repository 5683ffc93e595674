// Package ledger remembers which rows a model has learned, so that each counts
// once. It knows them in three ways: by their ids, by the place in a followed
// file, and by the sources that they came in, which a [Watch] recognises.
//
// docs/streams.md gives the rules, and docs/model-file.md the stored form.
package ledger

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// maxSources is over a year of hourly inputs, in about 2 MB of the model file.
// Past it the oldest are forgotten.
const maxSources = 10_000

// A Ledger is a value that never changes: a copy is a clone, and any number of
// goroutines may read one. The zero value knows no rows.
type Ledger struct {
	// Place is how far a followed file has been learned.
	Place Place

	ids       idSet
	sources   []source // oldest first
	bookmarks []Bookmark
}

// A Place is a number of rows in one generation of a followed file, and what
// that generation can be found by after it has been moved or copied.
type Place struct {
	Rows    int64    `json:"rows"`
	Columns []string `json:"columns"` // for a later generation that has no header

	Bytes    int64     `json:"bytes"`          // read so far, which may go past Rows
	Hash     Hash      `json:"hash"`           // XXH64 of those bytes
	Head     Hash      `json:"head,omitempty"` // of their first lines
	Inode    uint64    `json:"inode,omitempty,string"`
	Modified time.Time `json:"modified"`
}

// IsZero reports whether the ledger knows no rows.
func (l Ledger) IsZero() bool { return l.Place.Rows == 0 && l.ids.len() == 0 && !l.HasSources() }

// HasSources reports whether a [Watch] has anything to recognise.
func (l Ledger) HasSources() bool { return len(l.sources)+len(l.bookmarks) > 0 }

// WithIDs returns the ledger with the ids of another in place of its own.
func (l Ledger) WithIDs(other Ledger) Ledger {
	l.ids = other.ids
	return l
}

// Size is about how many bytes the ledger takes in memory.
func (l Ledger) Size() int64 {
	const spanBytes, sourceBytes = 56, 160 // with the slack in the tree's nodes, and a source's marks
	return int64(l.ids.len())*spanBytes + int64(len(l.sources)+len(l.bookmarks))*sourceBytes
}

// A RepeatError says why some rows may have been learned before, where it is
// not certain which.
type RepeatError struct {
	Reason string
}

func (e *RepeatError) Error() string {
	return e.Reason + ". To count each row once, name a column of ids with Options.ID when the model is made, " +
		"let Options.Follow follow the log, or give each input either whole from its start or with new rows only. " +
		"If every row is new, say so with Options.AllNew"
}

func repeatf(format string, args ...any) error { return &RepeatError{fmt.Sprintf(format, args...)} }

// Merge returns the ledger of two models added together. It fails if they share
// an id or, unless allNew, a source.
func (l Ledger) Merge(other Ledger, allNew bool) (Ledger, error) {
	if !allNew && (shareSource(l.sources, other.sources) || shareBookmark(l.bookmarks, other.bookmarks)) {
		return l, repeatf("both models have learned from the same input, whose rows would count twice")
	}
	ids, err := l.ids.union(other.ids)
	if err != nil {
		return l, err
	}
	if l.Place.Rows == 0 {
		l.Place = other.Place
	}
	l.ids, l.sources = ids, latest(slices.Concat(l.sources, other.sources))
	l.bookmarks = latest(slices.Concat(l.bookmarks, other.bookmarks))
	return l, nil
}

func latest[E any](s []E) []E { return s[max(0, len(s)-maxSources):] }

var errDamaged = errors.New("the record of learned rows is damaged")
