package formula

import "fmt"

// Limits past which a model refuses to grow.
const (
	MaxFormulaBytes = 64 << 10
	MaxFormulaDepth = 100

	// MaxWeights bounds a model's width, with one weight for each level of a
	// category. A summary this wide takes 128 MB.
	MaxWeights = 4000

	MaxGroups = 1_000_000

	// MaxSummaryBytes bounds the summaries of all groups together.
	MaxSummaryBytes = 4 << 30

	MaxWindow = 10_000_000
)

// checkGrowth returns the size of all summaries once they hold the rows, or an
// error if that would pass a limit. It notes each run's group.
func (m *Model) checkGrowth(s *shape, rows *Rows) (int64, error) {
	bytes, groups := m.bytes, len(m.groups)
	// With nothing else in this loop, the look-ups wait for memory together.
	for i := range rows.runs {
		rows.runs[i].group = m.groups[rows.runs[i].key]
	}
	dense := rows.dense()
	for _, r := range rows.runs {
		var t *tally
		if r.group == nil {
			groups++
		} else {
			t = r.group.tally
		}
		if r.from == r.to || m.forget.window > 0 || dense && t != nil {
			continue
		}
		width, start := s.dense, map[cell]int32(nil)
		if t != nil {
			width, start, bytes = t.width, t.start, bytes-summaryBytes(t.width)
		}
		for term := range rows.blocks {
			if b := &rows.blocks[term]; b.codes != nil {
				mark := rows.memory.mark()
				b.lookUp(r.from, r.to, &rows.memory, func(k key) int32 {
					if _, ok := start[cell{term, k}]; !ok {
						width += s.forms[term].width
					}
					return 0
				})
				if rows.memory.release(mark); width > MaxWeights {
					return 0, s.tooWide(term)
				}
			}
		}
		bytes += summaryBytes(width)
	}
	return bytes, m.checkSize(groups, bytes)
}

func (m *Model) checkSize(groups int, bytes int64) error {
	switch {
	case groups > MaxGroups:
		return fmt.Errorf("%q would make more than %d groups, which is the limit", m.options.By, MaxGroups)
	case bytes > MaxSummaryBytes:
		return fmt.Errorf("%q would make %d groups whose summaries pass %d GiB, which is the limit", m.options.By, groups, MaxSummaryBytes>>30)
	}
	return nil
}

// measure adds up the summaries' size afresh.
func (m *Model) measure() error {
	m.bytes = 0
	for _, g := range m.groups {
		m.bytes += g.bytes()
	}
	return m.checkSize(len(m.groups), m.bytes)
}

func (g *group) bytes() int64 {
	if g.tally == nil {
		return 0
	}
	return summaryBytes(g.tally.width)
}

// Bytes returns about how much memory a copy of the model takes.
func (m *Model) Bytes() int64 {
	const keptRowBytes = 96 // without its values, which copies share
	return m.bytes + keptRowBytes*int64(m.forget.window)*int64(len(m.groups))
}
