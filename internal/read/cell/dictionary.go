package cell

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unicode/utf8"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/read/number"
)

// maxRemembered bounds the spellings that a dictionary carries from one chunk to the next.
const maxRemembered = 1 << 17

// A dictionary remembers what each spelling of a cell means, so that a
// category costs one look-up a row and no allocation.
type dictionary struct {
	spellings map[string]*level
	levels    map[string]*level
	short     []shortSpelling // an open hash table in front of the maps
}

// A shortSpelling gives the code, in one chunk, of a cell of up to 15 bytes.
type shortSpelling struct {
	head, tail uint64 // the cell, and its length in the last byte
	seenIn     int32
	code       int32
}

const shortBits = 12

// slot returns the place for a short cell, which 16 readable bytes follow, and
// whether that holds it already.
func (d *dictionary) slot(cell []byte, seenIn int32) (s *shortSpelling, found bool) {
	n := uint(len(cell))
	head := binary.LittleEndian.Uint64(cell[:8]) &^ (math.MaxUint64 << (8 * n))
	tail := binary.LittleEndian.Uint64(cell[8:16])&^(math.MaxUint64<<(8*(max(n, 8)-8))) | uint64(n)<<56
	const odd = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(head^odd, tail^odd>>1)
	for i := (high ^ low) * odd >> (64 - shortBits); ; i = (i + 1) % (1 << shortBits) {
		if s = &d.short[i]; s.seenIn != seenIn {
			s.head, s.tail = head, tail
			return s, false
		}
		if s.head == head && s.tail == tail {
			return s, true
		}
	}
}

// A level is one value of a column of text. If it has no name it is a missing
// value, and may have a problem.
type level struct {
	name    string
	problem string
	stops   bool  // the problem ends the scan
	seenIn  int32 // the latest chunk that had it
	code    int32 // in that chunk
}

// trim makes the dictionary ready for a chunk.
func (d *dictionary) trim() {
	if d.spellings == nil {
		d.spellings, d.levels = map[string]*level{}, map[string]*level{}
	} else if len(d.spellings) > maxRemembered {
		clear(d.spellings)
		clear(d.levels)
	}
}

// convertText reads a field as text.
func (c *Batch) convertText(field int, column *columnar.Column, cells Cells) {
	if c.Fields[field].IDs {
		c.convertIDs(field, column, cells)
		return
	}
	d := &c.dictionaries[field]
	d.trim()
	c.readings++
	room := 0 // in the table of short spellings, which stays half empty
	if len(column.Codes) >= 256 {
		d.short = resize(d.short, 1<<shortBits)
		room = len(d.short) / 2
	}
	for row, quick, seenIn := 0, room > 0, c.readings; row < len(column.Codes); row++ {
		raw := cells.raw(row)
		var slot *shortSpelling
		if quick && len(raw) < 16 {
			var found bool
			if slot, found = d.slot(raw, seenIn); found {
				column.Codes[row] = slot.code
				continue
			}
		}
		l := d.spellings[string(raw)]
		if l == nil {
			l = c.newLevel(field, ValueOf(raw), cells.grid.Typed && IsQuoted(raw))
			d.spellings[string(raw)] = l
		}
		if l.seenIn != seenIn {
			if l.stops {
				c.stopAtCell(row, field, ValueOf(raw), l.problem)
				return
			}
			if l.problem != "" {
				c.rejectCell(row, field, ValueOf(raw), l.problem)
				continue
			}
			l.seenIn, l.code = seenIn, -1
			if l.name != "" {
				l.code = int32(len(column.Levels))
				column.Levels = append(column.Levels, l.name)
			}
		}
		column.Codes[row] = l.code
		if slot != nil && room > 0 {
			slot.seenIn, slot.code = seenIn, l.code
			room--
		}
	}
}

// convertIDs gives each row a level of its own.
func (c *Batch) convertIDs(field int, column *columnar.Column, cells Cells) {
	for row := range column.Codes {
		switch value := cells.Value(row); {
		case c.reader.missing.inText(value):
			column.Codes[row] = -1
		case !utf8.Valid(value):
			c.rejectCell(row, field, value, notUTF8)
		default:
			column.Codes[row], column.Levels = int32(len(column.Levels)), append(column.Levels, string(value))
		}
	}
}

const notUTF8 = "is not UTF-8; name the file's encoding with Options.Encoding, such as windows-1252"

// newLevel reads a cell, which isText if its format says that it is no number.
func (c *Batch) newLevel(field int, value []byte, isText bool) *level {
	s, name := &c.styles[field], string(value)
	if !isText && !c.Fields[field].Verbatim {
		name = columnar.Unpadded(name)
	}
	truth, isTruth := truthValue(value)
	if s.logical && !isTruth {
		truth, isTruth = number.Parse(value, '.')
		isTruth = isTruth && (truth == 0 || truth == 1)
	}
	switch {
	case c.reader.missing.inText(value):
		return &level{}
	case isTruth:
		name = TruthNames[int(truth)]
	case !utf8.Valid(value):
		return &level{problem: notUTF8}
	case s.declared:
	case c.Fields[field].Words:
		// The model is sure of its words, and may have older levels that look like amounts or times.
		if IsNumber(value) && kindOf(value) == columnar.Number {
			return &level{problem: c.whyNotLevel(field, columnar.Number)}
		}
	case kindOf(value) != columnar.Text:
		// The words may be what is out of place.
		return &level{problem: c.whyNotLevel(field, kindOf(value)), stops: true}
	}
	levels := c.dictionaries[field].levels
	if levels[name] == nil {
		levels[name] = &level{name: name}
	}
	return levels[name]
}
