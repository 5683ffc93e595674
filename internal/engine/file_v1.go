package engine

import (
	"math"
	"slices"
	"strings"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/ledger"
	"github.com/blr-go/blr/internal/terms"
)

// version1Group is what only version 1 says of a group. Its clock let a row far ahead
// wait until others confirmed its time.
type version1Group struct {
	Streak int   `json:"streak,omitempty"` // how many of the last waiting rows came in succession
	Pulse  int   `json:"pulse,omitempty"`
	Stale  int64 `json:"stale,omitempty"`

	respelt bool // two of its levels may now be one
}

// beforeAnyTime stays finite, and before any real time, if multiplied or divided by a count of rows.
const beforeAnyTime = -1e300

// upgrade rewrites a version 1 file as version 2 says the same.
func (file *modelFile) upgrade() error {
	f, err := terms.Parse(file.Formula, file.Dot)
	if err != nil {
		return err
	}
	if file.Ledger, err = ledger.FromBookmarks(file.Bookmarks); err != nil {
		return err
	}
	// Version 1 counted an offset as often as it was mentioned. Brackets keep it so.
	for i, offset := range f.RepeatedOffsets {
		file.Formula += " + offset(" + strings.Repeat("(", i+1) + offset.String() + strings.Repeat(")", i+1) + ")"
	}

	// It also told apart spellings that are now one level. Such levels are joined. Such
	// groups may not be able to merge, so all but one keep their spelling.
	taken := map[encode.Key]bool{}
	for _, g := range file.Groups {
		taken[encode.KeyOf(g.Key)] = true
	}
	for i := range file.Groups {
		g := &file.Groups[i]
		if k := groupKey(g.Key); !taken[k] {
			taken[k], g.Key = true, k.Levels(len(g.Key))
		}
		for j, c := range g.Combinations {
			k := groupKey(c.Levels)
			g.Combinations[j].Levels, g.respelt = k.Levels(len(c.Levels)), g.respelt || k != encode.KeyOf(c.Levels)
		}
		// It kept a window's rows by arrival, even beside a time column, and without their
		// times. They get times that keep their order, and are earlier than any real one.
		for j := 0; j < len(g.Window) && file.Options.Time != ""; j++ {
			g.Window[j].Time = beforeAnyTime * float64(len(g.Window)-j)
		}
		for _, row := range slices.Concat(g.Waiting, g.Window) {
			for j, k := range row.Keys {
				row.Keys[j] = groupKey(k.Levels(1))
			}
		}
	}
	return nil
}

// EncodeStored encodes for learning a batch that the model once accepted. If version 1
// stored it for a window it lacks the time column, and its rows get times as in upgrade:
// in order, after those of a file, and before any real one.
func (m *Model) EncodeStored(rows *encode.Rows, b *columnar.Batch) error {
	s := m.settings.Load()
	if !s.Clock || slices.Contains(b.Names(), s.Time) {
		return s.Encode(rows, b, encode.Learning)
	}
	learned, skipped := m.Rows()
	seen, times := learned+skipped+m.Ungrouped(), make([]float64, b.Len)
	for i := range times {
		times[i] = beforeAnyTime / float64(2+seen+int64(i))
	}
	err := s.Encode(rows, columnar.NewBatch(append(slices.Clip(b.Columns), columnar.Numbers(s.Time, times...))...), encode.Learning)
	if s.Design == nil && rows.Design != nil {
		delete(rows.Design.Kinds, s.Time) // the real times may be dates
	}
	return err
}

// apparentClock returns the time as of which version 1 gave a group's answers. Rows
// that wait beyond it had no part in them.
func (file *groupFile) apparentClock(halfLife float64) float64 {
	const confirmingRows, jumpHalfLives = 3, 5
	lastTimes := func(n int) []encode.Kept {
		return slices.SortedFunc(slices.Values(file.Waiting[len(file.Waiting)-n:]), byTime)
	}
	all := lastTimes(len(file.Waiting))
	var now float64
	switch {
	case file.Streak >= confirmingRows:
		now = math.Max(lastTimes(file.Streak)[(file.Streak-1)/2].Time, lastTimes(confirmingRows)[0].Time)
	case file.Now == nil:
		return all[len(all)-1].Time
	default:
		return *file.Now
	}
	for _, row := range all {
		if row.Time <= now+jumpHalfLives*halfLife {
			now = max(now, row.Time)
		}
	}
	return now
}

// joinColumns adds up the columns of sums that have the same place in where.
func joinColumns(v blr.Sums, where []int, dim int) blr.Sums {
	at := func(i, j, dim int) int { // in the upper triangle, row by row, with y last
		i, j = min(i, j), max(i, j)
		return i*(2*dim+3-i)/2 + j - i
	}
	where = append(where, dim)
	folded := v
	folded.Dim, folded.High, folded.Low = dim, make([]float64, at(dim, dim, dim)+1), make([]float64, at(dim, dim, dim)+1)
	for i, newI := range where {
		for j, newJ := range where {
			if newI <= newJ {
				from, to := at(i, j, v.Dim), at(newI, newJ, dim)
				sum := dd.Float{Hi: folded.High[to], Lo: folded.Low[to]}.Add(dd.Float{Hi: v.High[from], Lo: v.Low[from]})
				folded.High[to], folded.Low[to] = sum.Hi, sum.Lo
			}
		}
	}
	return folded
}
