package ledger

import (
	"math/bits"
	"slices"
)

// maxHeld bounds the memory of rows in doubt. An input that goes along with a
// source for longer must repeat it to its end.
const maxHeld = 1 << 16

// A Fate says what to do with some rows, and with any that are held.
type Fate uint8

// The fates.
const (
	New  Fate = iota // learn the rows held, and then these
	Hold             // keep these too: they may be the start of a known source
	Skip             // drop the rows held, and these
)

// A Watch sorts the rows of one input into new ones and those of known sources,
// and makes a source of the input. Its verdicts do not depend on how the rows
// are cut into batches. Set the exported fields before the first call of Next.
type Watch struct {
	// AllNew recognises no source.
	AllNew bool
	// Resume is how many first rows are known to be learned, by a [Place].
	Resume int64
	// Rotated says that the input follows the generation that a Place is in, so
	// that only proof can show its rows to be old.
	Rotated bool

	// Skipped counts the rows whose fate was Skip, or that were dropped with them.
	Skipped int64
	// Done counts the first rows that are known to be old or new.
	Done int64
	// Latest says that the rows skipped so far end as the ledger's latest source does.
	Latest bool

	first Ledger
	known Ledger // first, less what this input stands for
	trail trail
	ends  *endFinder
	end   knownEnd // the first among the rows in doubt
	rows  int64    // seen so far, whether they teach or not
	held  int64
	old   int64 // rows of the trail that were learned before
	match *match
}

// A match goes along the sources that the input may be repeating, since its
// start or the end of the last that it did repeat.
type match struct {
	sources []*source
	rows    int64 // that teach
	hash    Hash

	bookmarks []*Bookmark
	lines     int64
	textHash  Hash
	text      []byte

	bound bool  // so many rows have agreed that it cannot be chance
	short int64 // the length of a source that was repeated whole, but is no proof
}

// Watch returns a watch for one input.
func (l Ledger) Watch() *Watch { return &Watch{first: l, known: l} }

// Next returns the fate of the batch's rows from up to some later one. Call it
// again from there, until the batch is used up. text appends the text by which
// version 1 knew a row; it is called only if the ledger [Ledger.HasBookmarks].
//
// The error is a [*RepeatError]. Rows that it calls in question may have been New.
func (w *Watch) Next(r *Rows, from int, text func(dst []byte, row int) []byte) (to int, fate Fate, err error) {
	if w.ends == nil {
		w.begin()
	}
	k := from
	if r.places != nil {
		k, _ = slices.BinarySearch(r.places, int32(from))
	}
	switch {
	case w.rows < w.Resume:
		to = from + int(min(int64(r.batch.Len-from), w.Resume-w.rows))
		w.resume(r, from, to, k)
		return to, Skip, w.settle(Skip, to-from)
	case w.match != nil:
		return w.compare(r, from, k, text)
	}
	w.take(r, k, len(r.hashes), r.batch.Len-from)
	return r.batch.Len, New, w.settle(New, r.batch.Len-from)
}

func (w *Watch) begin() {
	if w.ends = new(endFinder); !w.AllNew {
		w.ends = newEndFinder(w.known.sources)
		w.matchAll()
	}
}

// resume passes over rows that a place vouches for. The match goes along, since the
// model may have learned more of the file since, without following it.
func (w *Watch) resume(r *Rows, from, to, k int) {
	m, next := w.match, k
	for ; r.place(next) < to; next++ {
		if m != nil {
			m.add(r.hashes[next])
			m.bound = false
		}
	}
	if w.take(r, k, next, to-from); w.rows == w.Resume {
		if w.repeated(); m != nil && !m.alive() {
			w.match = nil
		}
	}
}

func (w *Watch) matchAll() {
	// In a followed log the place is certain, so rows wait only for a source that they
	// will not go along with by chance. Any other is still known by its end.
	m, followed := new(match), w.Rotated || w.Resume > 0
	for i := range w.known.sources {
		if s := &w.known.sources[i]; !s.Alike && (!followed || s.Start > 0 && s.rare()) {
			m.sources = append(m.sources, s)
		}
	}
	for i := range w.known.bookmarks {
		if b := &w.known.bookmarks[i]; w.Resume == 0 && (b.Rows >= bookmarkProof || !w.Rotated) {
			m.bookmarks = append(m.bookmarks, b)
		}
	}
	if w.match = m; !m.alive() {
		w.match = nil
	}
}

func (m *match) alive() bool { return len(m.sources)+len(m.bookmarks) > 0 }

// take adds n rows to the input, of which those from k up to next teach.
func (w *Watch) take(r *Rows, k, next, n int) {
	w.rows += int64(n)
	w.trail.add(r, k, next)
	if end := w.ends.find(r.hashes[k:next]); w.end.row == 0 {
		w.end = end
	}
}

// compare goes along the match until that decides something or the batch ends.
func (w *Watch) compare(r *Rows, from, k int, text func([]byte, int) []byte) (to int, fate Fate, err error) {
	m, next := w.match, k
	if m.rows == 0 && len(m.bookmarks) == 0 && r.place(k) > from {
		// Whoever asks for a prediction may be waiting for it.
		w.take(r, k, k, r.place(k)-from)
		return r.place(k), New, w.settle(New, 0)
	}
	var whole bool
	var bookmark *Bookmark
	for to = from; to < r.batch.Len && m.alive() && !whole && bookmark == nil; to++ {
		if len(m.bookmarks) > 0 {
			m.text = text(m.text[:0], to)
			bookmark = m.addText(m.text)
		}
		if r.place(next) == to {
			whole = m.add(r.hashes[next])
			next++
		} else if m.rows == 0 && len(m.bookmarks) == 0 {
			to++
			break
		}
		m.bound = m.bound || w.held+int64(to-from) >= maxHeld
	}
	w.take(r, k, next, to-from)

	switch {
	case whole || bookmark != nil && (m.bound || !w.trail.alike()):
		if fate = Skip; bookmark != nil && w.old == 0 {
			w.known.bookmarks = without(w.known.bookmarks, func(b Bookmark) bool { return b.hash() == bookmark.hash() })
		}
		last := w.first.sources[max(0, len(w.first.sources)-1):]
		w.Latest = slices.ContainsFunc(last, func(s source) bool { return s.Rows == m.rows && s.Hash == m.hash })
		w.repeated()
		w.matchAll()
	case m.alive() && m.bound:
		fate = Skip
	case m.alive() && m.rows == 0 && len(m.bookmarks) == 0:
		fate = New
	case m.alive():
		fate = Hold
	case m.bound:
		return to, Skip, repeatf("the input begins like one that was learned before, but differs from it by row %d, so it is unclear which rows are new", w.rows)
	case m.short > 0:
		return to, Skip, m.tooShort()
	default:
		w.match = nil
	}
	return to, fate, w.settle(fate, to-from)
}

// add takes a row that teaches, and reports whether it ends a source that is proof.
func (m *match) add(row uint64) (whole bool) {
	m.rows, m.hash = m.rows+1, m.hash*base+Hash(row)
	atMark, alive := m.rows&(m.rows-1) == 0, m.sources[:0]
	for _, s := range m.sources {
		switch {
		case m.rows == s.Rows && m.hash == s.Hash && s.Start > 0:
			whole = true
		case m.rows == s.Rows && m.hash == s.Hash:
			m.short = s.Rows
		case m.rows == s.Rows, atMark && mark(m.hash) != s.Marks[bits.TrailingZeros64(uint64(m.rows))]:
		default:
			m.bound = m.bound || atMark && s.Start > 0 && m.rows >= s.Start
			alive = append(alive, s)
		}
	}
	m.sources = alive
	return whole
}

// addText takes any row, and returns a bookmark that it ends.
func (m *match) addText(text []byte) (whole *Bookmark) {
	m.lines++
	m.bookmarks = slices.DeleteFunc(m.bookmarks, func(b *Bookmark) bool {
		agrees := b.agrees(m.lines, m.textHash, text)
		if agrees && m.lines == b.Rows {
			whole = b
		}
		m.bound = m.bound || agrees && m.lines == bookmarkProof
		return !agrees || m.lines == b.Rows
	})
	m.textHash = chainText(m.textHash, text)
	return whole
}

func (m *match) tooShort() error {
	return repeatf("the input repeats one that was learned before, but its rows (%d) are too few or too alike to rule out chance; if it is the same log, learn it into a new model", m.short)
}

// repeated notes that all rows so far were learned before. The input will stand
// for a source that it has begun with.
func (w *Watch) repeated() {
	w.Done, w.old, w.end = w.rows, w.trail.Rows, knownEnd{}
	w.known.sources = without(w.known.sources, w.isWhole)
}

func (w *Watch) isWhole(s source) bool { return s.Rows == w.trail.Rows && s.Hash == w.trail.Hash }

// without is [slices.DeleteFunc] for a slice that others share.
func without[E any](s []E, drop func(E) bool) []E {
	if !slices.ContainsFunc(s, drop) {
		return s
	}
	return slices.DeleteFunc(slices.Clone(s), drop)
}

// settle gives a fate to n rows and those held.
func (w *Watch) settle(fate Fate, n int) error {
	switch w.held += int64(n); {
	case fate == Hold:
		return nil
	case fate == Skip:
		w.Skipped += w.held
	case w.end.length == atHead:
		return repeatf("the input holds the start of one that was learned before, within its first %d usable rows, so some of its rows would count twice", w.end.row)
	case w.end.row > w.end.length:
		return repeatf("the input holds the end of one that was learned before, after %d usable rows where that had %d, so some of them were never learned and the rest would count twice", w.end.row, w.end.length)
	case w.end.row > 0:
		return repeatf("the input holds the end of one that was learned before, after %d usable rows where that had %d, so some of them would count twice", w.end.row, w.end.length)
	default:
		w.Done = w.rows
	}
	w.held = 0
	return nil
}

// Close ends the input. Unless it fails, the rows still held are new. It reports
// whether the input is the same as an earlier one, but too alike for that to count.
func (w *Watch) Close() (alike bool, err error) {
	if w.AllNew || w.trail.Rows == w.old || w.rows < w.Resume {
		return false, nil
	}
	s := w.trail.finish()
	if m := w.match; m != nil {
		if m.short > 0 && !m.bound {
			return false, m.tooShort()
		}
		if m.bound || s.EndRows > 0 && int64(s.EndRows) <= m.rows {
			return false, repeatf("the input begins like one that was learned before but ends sooner, so it cannot be checked against it")
		}
	}
	if err := w.settle(New, 0); err != nil {
		return false, err
	}
	if s.rare() && slices.ContainsFunc(w.known.sources, func(k source) bool { return k.Rows == s.Rows && k.Sum == s.Sum }) {
		return false, repeatf("the input holds the same rows as one that was learned before, in another order")
	}
	w.match = nil
	return !w.Rotated && slices.ContainsFunc(w.known.sources, w.isWhole), nil
}

// Ledger returns the ledger with the rows so far as a source, if any was new.
func (w *Watch) Ledger() Ledger {
	if w.trail.Rows == w.old || w.match != nil || w.rows < w.Resume {
		return w.first
	}
	l := w.known
	l.sources = latest(append(slices.Clip(without(l.sources, w.isWhole)), w.trail.finish()))
	return l
}

// HasBookmarks reports whether the ledger has logs that version 1 read.
func (l Ledger) HasBookmarks() bool { return len(l.bookmarks) > 0 }
