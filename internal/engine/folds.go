package engine

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
)

// mostFolds is how many folds of consecutive rows are kept. Fewer and longer ones would
// be more nearly independent, and more would give narrower intervals.
const mostFolds = 32

// folds are a summary in parts: of consecutive rows, or one for each cluster. Copies share them
// until one changes, and then go on sharing each fold until that changes.
type folds struct {
	list  []*fold
	rows  int64
	bytes int64

	room  int64 // of consecutive folds: how many more rows the last will take
	spare *fold // that has been joined to another, and whose memory the next will take

	clusters map[uint64]int32 // each key's place in the list; nil unless the folds are clusters
	hashed   bool             // there have been more than mostClusters, so that several share a key

	shared     atomic.Bool
	generation int // folds of an earlier one may be in other lists too
}

// A fold need have columns only for its own rows' levels.
type fold struct {
	summary
	rows       int64
	key        uint64    // of a cluster
	varieties  []variety // of y and then of each column; nil for a cluster, and for rows that came before the folds
	generation int
}

// firstFoldRows is the length of the first folds.
func (s *settings) firstFoldRows() int64 {
	if s.options.asksForFolds() {
		return 1
	}
	return leastFoldRows
}

// foldRows is the length of a fold that starts after so many rows. It depends on nothing else,
// so neither do the folds.
func (s *settings) foldRows(rows int64) int64 {
	length := s.firstFoldRows()
	for length*mostFolds <= rows {
		length *= 2
	}
	return length
}

// startFolds makes the rows so far the first fold.
func startFolds(whole *summary, rows int64, s *settings) *folds {
	f := &folds{rows: rows, room: max(0, s.firstFoldRows()-rows)}
	f.append(&fold{summary: whole.clone(), rows: rows})
	return f
}

// share returns f, which from now on never changes.
func (f *folds) share() *folds {
	if f != nil && !f.shared.Load() {
		f.shared.Store(true)
	}
	return f
}

// own returns f or a copy, to be changed.
func (f *folds) own() *folds {
	if f.shared.Load() {
		return f.copy()
	}
	return f
}

func (f *folds) copy() *folds {
	return &folds{list: slices.Clone(f.list), rows: f.rows, bytes: f.bytes, room: f.room, clusters: maps.Clone(f.clusters), hashed: f.hashed, generation: f.generation + 1}
}

// ownFold returns fold i, to be changed.
func (f *folds) ownFold(i int) *fold {
	if old := f.list[i]; old.generation != f.generation {
		f.list[i] = &fold{old.clone(), old.rows, old.key, slices.Clone(old.varieties), f.generation}
	}
	return f.list[i]
}

// append takes over a fold that no other list has.
func (f *folds) append(more *fold) {
	more.generation = f.generation
	f.list, f.bytes = append(f.list, more), f.bytes+foldBytes(more.width)
}

// foldBytes is the memory of a fold of some width, beside the names of levels, which the whole has.
func foldBytes(width int) int64 { return summaryBytes(width) + 256 + 96*int64(width) }

func (f *folds) size() int64 {
	if f == nil {
		return 0
	}
	return f.bytes
}

// growth bounds the bytes that some more rows add, after which the whole has the given width. Nil
// folds are yet to be started, from the rows that the whole has had.
func (f *folds) growth(p part, had, more int64, width int) int64 {
	count, most := int64(0), int64(mostClusters)
	if f != nil {
		count = int64(len(f.list))
	}
	if p.Cluster == "" {
		return max(0, min(mostFolds, count+2+more/p.foldRows(had))*foldBytes(width)-f.size())
	}
	// A row gives its cluster at most one combination of each grouping, and often that is far less than all.
	widened := 0
	for _, g := range p.Design.Groupings {
		widened += g.Width
	}
	byRows := min(more, most)*foldBytes(p.Design.Dense) + more*(foldBytes(width+widened)-foldBytes(width))
	return max(0, min(byRows, min(most, count+more)*foldBytes(width)-f.size()))
}

// change calls add with fold i, and keeps count.
func (f *folds) change(i int, add func(*fold) error) error {
	to := f.ownFold(i)
	before := to.width
	err := add(to)
	f.bytes += foldBytes(to.width) - foldBytes(before)
	return err
}

// addInOrder adds rows to the last fold, and to new ones as each fills up. Unless whole is nil it gets them too.
func (f *folds) addInOrder(p part, whole *summary) (err error) {
	for from := p.from; from < p.to && err == nil; {
		if f.room == 0 {
			if err := f.shorten(mostFolds - 1); err != nil {
				return err
			}
			f.room = p.foldRows(f.rows)
			f.append(f.emptyFold(p.Design))
		}
		n := min(f.room, int64(p.to-from))
		piece := p.slice(from, from+int(n))
		if piece.to < p.to { // its fold may be joined to another before what waits is added
			piece.together = nil
		}
		err = f.change(len(f.list)-1, func(last *fold) error { return last.add(piece, whole) })
		from, f.room, f.rows = piece.to, f.room-n, f.rows+n
	}
	return err
}

func (f *folds) emptyFold(d *encode.Design) *fold {
	next := f.spare
	if f.spare = nil; next == nil {
		next = &fold{summary: newSummary(d)}
	}
	next.stats.Reset()
	next.rows, next.varieties = 0, append(next.varieties[:0], make([]variety, 1+next.width)...)
	return next
}

func (f *fold) add(p part, whole *summary) (err error) {
	switch {
	case whole != nil:
		err = f.addWith(whole, p)
	case p.rows.Sum != nil:
		err = p.rows.AddSummed(f.stats, p.from, p.to)
	case p.together != nil:
		*p.together = append(*p.together, blr.Run{Stats: f.stats, From: p.from, To: p.to})
	default:
		err = f.addRows(p.rows, p.from, p.to, nil)
	}
	f.rows += int64(p.len())
	f.watch(p)
	return err
}

// pieces are scratch space for addWith.
var pieces = sync.Pool{New: func() any { return blr.NewStats(0) }}

// addWith sums rows once, for the fold and the whole. The fold takes the whole's columns in their
// order, so that this and joining folds are plain additions of vectors.
func (f *fold) addWith(whole *summary, p part) error {
	defer p.rows.Release(p.rows.Mark())
	columns := p.rows.Columns(p.from, p.to, whole.place)
	piece := pieces.Get().(*blr.Stats)
	if piece.Reset(); piece.Dim() != whole.width {
		piece = blr.NewStats(whole.width)
	}
	defer pieces.Put(piece)
	err := cmp.Or(whole.grow(), piece.AddColumns(columns), whole.stats.Merge(piece))
	if !p.Design.HasCategories {
		return cmp.Or(err, f.stats.Merge(piece))
	}
	return cmp.Or(err, f.addSummary(&summary{listed: whole.listed, stats: piece}))
}

// shorten joins the shortest neighbours until at most n folds are left.
func (f *folds) shorten(n int) error {
	for len(f.list) > n {
		best := 0
		for i := range len(f.list) - 1 {
			if f.list[i].rows+f.list[i+1].rows < f.list[best].rows+f.list[best+1].rows {
				best = i
			}
		}
		if err := f.join(best, best+1); err != nil {
			return err
		}
	}
	return nil
}

// join makes two consecutive folds one, in the later's place.
func (f *folds) join(i, j int) error {
	i, j = min(i, j), max(i, j)
	earlier := f.list[i]
	if earlier.generation == f.generation {
		f.spare = earlier
	}
	err := f.change(j, func(later *fold) error { return later.absorb(earlier) })
	f.list, f.bytes = slices.Delete(f.list, i, i+1), f.bytes-foldBytes(earlier.width)
	return err
}

// absorb adds another fold's rows.
func (f *fold) absorb(other *fold) error {
	if f.varieties != nil || other.varieties != nil {
		f.absorbVarieties(other)
	}
	f.rows += other.rows
	return f.addSummary(&other.summary)
}

// merge adds folds that nothing else will use. Consecutive ones follow f's own.
func (f *folds) merge(other *folds) error {
	if f.rows += other.rows; f.clusters != nil {
		return f.mergeClusters(other)
	}
	for i := range other.list {
		f.append(other.ownFold(i))
	}
	f.list = slices.DeleteFunc(f.list, func(empty *fold) bool {
		if empty.rows == 0 {
			f.bytes -= foldBytes(empty.width)
		}
		return empty.rows == 0
	})
	f.room = other.room
	return f.shorten(mostFolds)
}

func (f *folds) recast(r *recasting) *folds {
	if f == nil || r == nil {
		return f.share()
	}
	c := f.copy()
	c.list, c.bytes = nil, 0
	for _, old := range f.list {
		next := &fold{rows: old.rows, key: old.key}
		var columns []int
		if next.summary, columns = r.selection(&old.summary); old.varieties != nil {
			next.varieties = append(next.varieties, old.varieties[0])
			for _, j := range columns {
				next.varieties = append(next.varieties, old.varieties[1+j])
			}
		}
		c.append(next)
	}
	return c
}
