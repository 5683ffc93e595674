package pool

// support counts what a bar's spread is learned from. In a sorted table these counts do not
// grow with the rows: a second level, or a level's second row, may come very late.
//
// Each starts at what the summary holds, and falls by what rows add, so it is out of date at zero.
type support struct {
	Bar
	levels  []float64 // by column: the levels in which it is not zero
	repeats float64   // the rows that levels have beyond one for each column
}

func newSupport(s *Summary, bar Bar) support {
	u, c := support{Bar: bar, levels: make([]float64, len(bar.Columns))}, &s.Categories[bar.Category]
	for level := range int32(len(c.Texts)) {
		record := c.record(level)
		u.repeats += u.beyond(record, 0)
		for k, column := range bar.Columns {
			if c.sum(record, column*(c.span+1)).Hi != 0 {
				u.levels[k]++
			}
		}
	}
	u.repeats = max(u.repeats, 1)
	return u
}

func (u *support) beyond(record []float64, λ float64) float64 {
	return max(0, effective(record, λ)-float64(len(u.Columns)))
}

// doubles takes a row that is about to be added with the discount λ, and reports whether a count has now doubled.
func (u *support) doubles(s *Summary, r *Row, λ float64) (doubled bool) {
	c := &s.Categories[u.Category]
	record := c.record(r.Levels[u.Category])
	for k, column := range u.Columns {
		if c.sum(record, column*(c.span+1)).Hi == 0 && r.Own[u.Category].Hi[column] != 0 {
			u.levels[k]--
			doubled = doubled || u.levels[k] <= 0
		}
	}
	u.repeats -= u.beyond(record, λ/s.unit) - u.beyond(record, 0)
	return doubled || u.repeats <= 0
}
