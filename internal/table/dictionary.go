package table

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blr-go/blr/formula"
)

// maxRemembered bounds the spellings that a dictionary carries from one chunk to the next.
const maxRemembered = 1 << 13

// A dictionary remembers what each spelling of a cell means, so that a
// category costs one look-up a row and no allocation.
type dictionary struct {
	spellings map[string]*level
	levels    map[string]*level
}

// A level is one value of a column of text. If it has no name it is a missing
// value, and may have a problem.
type level struct {
	name    string
	problem string
	seenIn  int   // 1 + the serial of the latest chunk that had it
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
func (c *Chunk) convertText(field int, column *formula.Column, cells cells) {
	d := &c.dictionaries[field]
	d.trim()
	for row := range column.Codes {
		raw := cells.raw(row)
		l := d.spellings[string(raw)]
		if l == nil {
			l = c.newLevel(field, valueOf(raw))
			d.spellings[string(raw)] = l
		}
		if l.seenIn != c.serial+1 {
			if l.problem != "" {
				c.rejectCell(row, field, valueOf(raw), l.problem)
				continue
			}
			l.seenIn, l.code = c.serial+1, -1
			if l.name != "" {
				l.code = int32(len(column.Levels))
				column.Levels = append(column.Levels, l.name)
			}
		}
		column.Codes[row] = l.code
	}
}

func (c *Chunk) newLevel(field int, value []byte) *level {
	switch {
	case c.scan.reader.missing.inText(value):
		return &level{}
	case !utf8.Valid(value):
		return &level{problem: "is not UTF-8; save the file with that encoding"}
	case isNumber(value) && !c.style(field).declared:
		return &level{problem: "is a number in a column of words; mark the words as missing with --na, or " + c.factorHint(field)}
	}
	name, levels := string(value), c.dictionaries[field].levels
	if truth, ok := truthValue(value); ok {
		name = truthNames[int(truth)]
	}
	if levels[name] == nil {
		levels[name] = &level{name: name}
	}
	return levels[name]
}

var truthNames = [2]string{"FALSE", "TRUE"}

// isIdentifier reports whether a formula can spell name without backquotes.
func isIdentifier(name string) bool {
	first, _ := utf8.DecodeRuneInString(name)
	return unicode.IsLetter(first) && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.'
	})
}
