package ledger

import "slices"

// An endFinder looks for both ends of known sources in an input.
type endFinder struct {
	windows []window        // one for each length of end
	sources map[Hash]int64  // the length of the source with each end, and atHead for each head
	filter  [1 << 10]uint64 // a bit for the top 16 of each end, which spares most rows the map
	recent  []uint64        // the last rows, after zeros
	rows    int64
}

// A window is the hash of the input's last few rows.
type window struct {
	rows        int
	hash, power uint64 // power is base to the rows
}

// A knownEnd says that a source of some length ends at a row of the input, or
// that the head of one does.
type knownEnd struct{ row, length int64 }

const atHead = -1 // for a length

func newEndFinder(sources []source) *endFinder {
	f := &endFinder{sources: make(map[Hash]int64), recent: make([]uint64, maxEndRows)}
	for _, s := range sources {
		f.add(s.Head, s.HeadRows, atHead)
		f.add(s.End, s.EndRows, s.Rows)
	}
	return f
}

func (f *endFinder) add(end Hash, rows int, length int64) {
	if rows == 0 {
		return
	}
	f.sources[end] = length
	f.filter[end>>54] |= 1 << (end >> 48 & 63)
	if !slices.ContainsFunc(f.windows, func(w window) bool { return w.rows == rows }) {
		w := window{rows: rows, power: 1}
		for range rows {
			w.power *= base
		}
		f.windows = append(f.windows, w)
	}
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
			// A head at the start of the input is left to the match, which can tell more.
			length, at := f.sources[Hash(h)], f.rows+int64(k)+1
			if (length > 0 || length == atHead && at > int64(w.rows)) && (first.row == 0 || at < first.row) {
				first = knownEnd{at, length}
			}
		}
		w.hash = h
	}
	f.rows += int64(len(hashes))
	return first
}
