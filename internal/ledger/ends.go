package ledger

import "slices"

// An endFinder looks for the ends of known sources in an input.
type endFinder struct {
	windows []window        // one for each length of end
	sources map[Hash]int64  // the length of the source with each end
	filter  [1 << 10]uint64 // a bit for the top 16 of each end, which spares most rows the map
	recent  []uint64        // the last rows, after zeros
	rows    int64
}

// A window is the hash of the input's last few rows.
type window struct {
	rows        int
	hash, power uint64 // power is base to the rows
}

// A knownEnd says that a source of some length ends at a row of the input.
type knownEnd struct{ row, length int64 }

func newEndFinder(sources []source) *endFinder {
	f := &endFinder{sources: make(map[Hash]int64), recent: make([]uint64, maxEndRows)}
	for _, s := range sources {
		if s.EndRows == 0 {
			continue
		}
		f.sources[s.End] = s.Rows
		f.filter[s.End>>54] |= 1 << (s.End >> 48 & 63)
		if !slices.ContainsFunc(f.windows, func(w window) bool { return w.rows == s.EndRows }) {
			w := window{rows: s.EndRows, power: 1}
			for range w.rows {
				w.power *= base
			}
			f.windows = append(f.windows, w)
		}
	}
	return f
}

// find takes the next rows, and returns the first known end among them, if any.
func (f *endFinder) find(hashes []uint64) (first knownEnd) {
	if len(f.windows) == 0 {
		return first
	}
	f.recent = append(slide(f.recent, maxEndRows), hashes...)
	for i := range f.windows {
		w := &f.windows[i]
		h, leaving := w.hash, f.recent[len(f.recent)-len(hashes)-w.rows:]
		for k, row := range hashes {
			if h = h*base + (row - leaving[k]*w.power); f.filter[h>>54]>>(h>>48&63)&1 == 0 {
				continue
			}
			if length, at := f.sources[Hash(h)], f.rows+int64(k)+1; length > 0 && (first.row == 0 || at < first.row) {
				first = knownEnd{at, length}
			}
		}
		w.hash = h
	}
	f.rows += int64(len(hashes))
	return first
}
