package cell

import (
	"bytes"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/huge"
	"github.com/blr-go/blr/internal/intern"
	"github.com/blr-go/blr/internal/read/number"
)

// maxRemembered bounds the texts that a dictionary carries from one chunk to the next.
const maxRemembered = 1 << 18

// A dictionary remembers what each spelling of a field's cells means, so that a
// category costs one look-up a row and no allocation.
type dictionary struct {
	field             int
	logical, declared bool // of the style in which it has read them

	// A level's name is as a rule its spelling too, so one table has both.
	texts    intern.Table
	marks    []mark  // by text
	others   []level // that have no name
	readings int32   // of a chunk, so far
	stem     []byte  // is text whatever digits follow it, as "user-" is; nil until one has been tried
}

// A mark is what is known of a text as a spelling, and as the name of a level.
type mark struct {
	text          string
	meaning       int32 // the text that names its level or, complemented, a place in others
	reading, code int32 // the level's code in the latest reading that had it
}

// A level is one value of a column of text. If it has no name it is a missing
// value, and may have a problem.
type level struct {
	name    string
	problem string
	stops   bool // the problem ends the scan
}

// borrow returns a field's dictionary for one chunk. There are as many as are used at
// once, and not one for each batch in flight, since each must learn every level.
func (c *Batch) borrow(field int) *dictionary {
	r, s := c.reader, &c.styles[field]
	r.lending.Lock()
	defer r.lending.Unlock()
	i := slices.IndexFunc(r.dictionaries, func(d *dictionary) bool {
		return d.field == field && d.logical == s.logical && d.declared == s.declared
	})
	if i < 0 {
		return &dictionary{field: field, logical: s.logical, declared: s.declared}
	}
	d := r.dictionaries[i]
	r.dictionaries = slices.Delete(r.dictionaries, i, i+1)
	return d
}

func (r *Reader) giveBack(d *dictionary) {
	if len(d.marks) > maxRemembered || d.readings == math.MaxInt32 {
		d.texts.Reset()
		d.marks, d.others, d.readings = d.marks[:0], d.others[:0], 0
	}
	r.lending.Lock()
	defer r.lending.Unlock()
	r.dictionaries = append(r.dictionaries, d)
}

// isCode reports whether a cell is the column's stem and then digits. It spares kindOf, which is slow.
func (d *dictionary) isCode(value []byte) bool {
	stem := value
	for len(stem) > 0 && isDigit(stem[len(stem)-1]) {
		stem = stem[:len(stem)-1]
	}
	if d.stem == nil && len(stem) > 0 && len(stem) < len(value) && !slices.ContainsFunc(stem, isDigit) {
		d.stem = slices.Clone(stem)
		for _, digits := range []string{"1", "12", "2024"} {
			if kindOf(slices.Concat(stem, []byte(digits))) != columnar.Text {
				d.stem = []byte{}
			}
		}
	}
	return len(stem) > 0 && bytes.Equal(stem, d.stem)
}

// learn finds the meaning of a spelling.
func (c *Batch) learn(d *dictionary, code int32, raw []byte, typed bool) int32 {
	spelling, value := d.marks[code].text, ValueOf(raw)
	if len(value) != len(raw) {
		spelling = string(value)
	}
	meaning := [1]int32{code}
	if l := c.newLevel(d, value, spelling, typed && IsQuoted(raw)); l.name == "" {
		meaning[0], d.others = ^int32(len(d.others)), append(d.others, l)
	} else if l.name != d.marks[code].text {
		intern.Codes(&d.texts, meaning[:], func(int) string { return l.name })
		d.addMarks()
	}
	d.marks[code].meaning = meaning[0]
	return meaning[0]
}

// unread is the meaning of a text that has not been read as a spelling.
const unread = math.MinInt32

func (d *dictionary) addMarks() {
	if len(d.texts.Texts) > cap(d.marks) {
		d.marks = append(huge.Make[mark](2 * len(d.texts.Texts))[:0], d.marks...)
	}
	for _, text := range d.texts.Texts[len(d.marks):] {
		d.marks = append(d.marks, mark{text: text, meaning: unread})
	}
}

// warm brings the marks of some texts into the cache, all at once. Its result means nothing.
//
//go:noinline
func (d *dictionary) warm(codes []int32) (sum int32) { //nolint:unparam // the result keeps the loads from being optimized away
	const cached = 1 << 13 // marks that stay in the second-level cache
	for i := 0; i < len(codes) && len(d.marks) > cached; i++ {
		sum += d.marks[codes[i]].reading
	}
	return sum
}

// convertText reads a field as text.
func (c *Batch) convertText(field int, column *columnar.Column, cells Cells) {
	if c.Fields[field].IDs {
		c.convertIDs(field, column, cells)
		return
	}
	d := c.borrow(field)
	defer c.reader.giveBack(d)
	intern.Codes(&d.texts, column.Codes, cells.raw)
	d.addMarks()
	d.readings++
	const together = 64
	for row, spelling := range column.Codes {
		if row%together == 0 {
			d.warm(column.Codes[row:min(row+together, len(column.Codes))])
		}
		meaning := d.marks[spelling].meaning
		if meaning == unread {
			meaning = c.learn(d, spelling, cells.raw(row), cells.grid.Typed)
		}
		if meaning >= 0 {
			m := &d.marks[meaning]
			if m.reading != d.readings {
				m.reading, m.code, column.Levels = d.readings, int32(len(column.Levels)), append(column.Levels, m.text)
			}
			column.Codes[row] = m.code
			continue
		}
		column.Codes[row] = -1
		if l := &d.others[^meaning]; l.stops {
			c.stopAtCell(row, field, cells.Value(row), l.problem)
			return
		} else if l.problem != "" {
			c.rejectCell(row, field, cells.Value(row), l.problem)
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

// newLevel reads a cell, whose value name repeats, and which isText if its format says that it is no number.
func (c *Batch) newLevel(d *dictionary, value []byte, name string, isText bool) level {
	field := d.field
	s := &c.styles[field]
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
		return level{}
	case isTruth:
		name = TruthNames[int(truth)]
	case !utf8.Valid(value):
		return level{problem: notUTF8}
	case s.declared:
	case c.Fields[field].Words:
		// The model is sure of its words, and may have older levels that look like amounts or times.
		if IsNumber(value) && kindOf(value) == columnar.Number {
			return level{problem: c.whyNotLevel(field, columnar.Number)}
		}
	case !d.isCode(value) && kindOf(value) != columnar.Text:
		// The words may be what is out of place.
		return level{problem: c.whyNotLevel(field, kindOf(value)), stops: true}
	}
	return level{name: name}
}
