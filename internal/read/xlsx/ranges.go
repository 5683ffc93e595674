package xlsx

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/blr-go/blr/internal/read/source"
)

// The size of a sheet, as Excel limits it.
const (
	sheetRows    = 1 << 20
	sheetColumns = 1 << 14
)

// maxMerged bounds the merged cells that are held in memory.
const maxMerged = 4 << 20

// An area is a rectangle of cells, which are counted from 1.
type area struct{ top, left, bottom, right int }

// ranges are the areas that a sheet marks, each list in the order of their first rows.
type ranges struct {
	merged []area // those of more than one row
	totals []area
}

func (r *ranges) load(a archive, sheet string) error {
	if err := r.loadMerged(a, sheet); err != nil {
		return err
	}
	links, err := a.links(sheet)
	for i := 0; i < len(links) && err == nil; i++ {
		if links[i].Kind != "table" {
			continue
		}
		var table struct {
			Area   string `xml:"ref,attr"`
			Totals int    `xml:"totalsRowCount,attr"`
		}
		if err = a.decode(links[i].Part, &table); table.Totals > 0 {
			totals := parseArea([]byte(table.Area))
			totals.top = totals.bottom - table.Totals + 1
			r.totals = append(r.totals, totals)
		}
	}
	for _, list := range [][]area{r.merged, r.totals} {
		slices.SortFunc(list, func(a, b area) int { return cmp.Compare(a.top, b.top) })
	}
	return err
}

// loadMerged takes a pass of its own, because a sheet lists its merged cells
// below its rows. So the sheet's checksum is verified before any row is used.
func (r *ranges) loadMerged(a archive, sheet string) error {
	text, _, err := a.open(sheet, maxSheetBytes)
	if err != nil {
		return err
	}
	s := newScanner(text)
	// Tags need not be told apart before the name first occurs.
	for name := []byte("mergeCell"); s.err == nil && !bytes.Contains(s.rest, name); s.refill() {
		s.rest = s.rest[max(0, bytes.LastIndexByte(s.rest, '<')):]
	}
	for s.next() {
		if !s.starts("mergeCell") {
			continue
		}
		for name, value := s.attribute(); name != nil; name, value = s.attribute() {
			if merged := parseArea(value); string(name) == "ref" && merged.bottom > merged.top {
				r.merged = append(r.merged, merged)
			}
		}
		if len(r.merged) > maxMerged {
			return source.Refuse("the sheet has more merged cells than the limit of %d; save it as CSV", maxMerged)
		}
	}
	s.depth = 0 // which was not followed
	return s.failure(sheet)
}

// parseArea reads a reference such as A2:C6.
func parseArea(ref []byte) (a area) {
	first, last, ok := bytes.Cut(ref, []byte(":"))
	if !ok {
		last = first
	}
	a.left, a.top = parsePlace(first)
	a.right, a.bottom = parsePlace(last)
	return a
}

// parsePlace reads a reference such as B7. A part that is absent is 0, and one that is too large stays so.
func parsePlace(ref []byte) (column, row int) {
	for _, b := range ref {
		if digit := b - '0'; digit <= 9 {
			row = min(10*row+int(digit), sheetRows+1)
		} else if letter := b | 0x20 - 'a'; letter < 26 {
			column = min(26*column+int(letter)+1, sheetColumns+1)
		}
	}
	return column, row
}
