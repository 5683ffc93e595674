package read

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/blr-go/blr/internal/columnar"
)

// jsonLines is the source for JSON Lines: one object a row, one key a column.
type jsonLines struct {
	reader *Reader
	input  *input
	place  string         // formats the file's name and a line
	keys   [][]byte       // by column, as JSON spells them
	index  map[string]int // by name, and by name in lower case

	chunkBytes int
}

// openJSON takes the columns from the keys of the first objects.
func (r *Reader) openJSON(in *input, place string) error {
	s := &jsonLines{reader: r, input: in, place: place, index: map[string]int{}}
	seen := 0
	err := in.sample(func(lines []byte) (sure, content bool) {
		for line := range bytes.Lines(lines[seen:]) {
			s.addKeys(line)
		}
		seen = len(lines)
		sure = in.live != nil && len(r.names) > 0
		for _, name := range r.options.Wanted {
			sure = sure && s.column([]byte(name)) >= 0
		}
		return sure, len(r.names) > 0
	})
	if err != nil {
		return err
	}
	if len(r.options.Columns) > 0 {
		// The user's list may have keys that first appear later.
		r.names, s.keys, s.index = nil, nil, map[string]int{}
		for _, name := range r.options.Columns {
			s.addColumn(name)
		}
	}
	if len(r.names) == 0 {
		return errors.New(`there is no JSON object with keys, such as {"x": 1, "y": 2}`)
	}
	r.source = s
	return nil
}

func (s *jsonLines) addKeys(line []byte) {
	if !isWellFormed(line) {
		return
	}
	for o := newObject(line); o.next(); {
		name := jsonString(o.key)
		if j, ok := s.index[string(name)]; (!ok || s.reader.names[j] != string(name)) && len(s.keys) <= maxColumns {
			s.addColumn(string(name))
		}
	}
}

func (s *jsonLines) addColumn(name string) {
	if _, taken := s.index[strings.ToLower(name)]; !taken {
		s.index[strings.ToLower(name)] = len(s.keys)
	}
	s.index[name] = len(s.keys)
	key, _ := json.Marshal(name) // cannot fail for a string
	s.keys, s.reader.names = append(s.keys, key), append(s.reader.names, name)
}

// column returns the place of the column with a name, in any case, or -1.
func (s *jsonLines) column(name []byte) int {
	if j, ok := s.index[string(name)]; ok {
		return j
	}
	if j, ok := s.index[string(bytes.ToLower(name))]; ok {
		return j
	}
	return -1
}

// plan shrinks the chunks of a very wide table, whose rows may name few of its columns.
func (s *jsonLines) plan([]columnar.Field) (int, error) {
	s.chunkBytes = max(min(2*chunkBytes, 128*chunkBytes/len(s.keys)), 1<<10)
	return 2 * chunkBytes, nil
}

func (s *jsonLines) read(c *Chunk) error {
	return s.input.next(&c.block, s.chunkBytes, func(text []byte) (whole, guess int) {
		return bytes.LastIndexByte(text, '\n') + 1, 0
	})
}

func (s *jsonLines) decode(c *Chunk) {
	g := &c.grid
	g.reset(len(s.keys))
	g.typed, c.objects = true, c.objects[:0]
	values := make([][]byte, len(s.keys))
	n := int32(-1)
	for line := range bytes.Lines(c.block.text()) {
		if n++; len(bytes.TrimSpace(line)) == 0 || isJSONComment(line) {
			continue
		}
		clear(values)
		if problem := s.sortValues(values, line); problem != "" {
			c.reject(len(c.block.lines), problem)
			clear(values)
		}
		for _, value := range values {
			g.text = appendJSONCell(g.text, value)
			g.endCell()
		}
		c.block.lines = append(c.block.lines, n)
		if s.reader.keepRows {
			c.objects = append(c.objects, line)
		}
	}
	g.finish()
	c.convertGrid()
}

// sortValues puts an object's values in the order of the columns.
func (s *jsonLines) sortValues(values [][]byte, line []byte) (problem string) {
	o := newObject(line)
	for expected := 0; ; {
		var key []byte // objects mostly keep one order
		if expected < len(s.keys) {
			key = s.keys[expected]
		}
		if !o.nextExpecting(key) {
			break
		}
		j := expected
		if !o.asExpected {
			if j = s.column(jsonString(o.key)); j < 0 {
				continue
			}
		}
		if values[j] != nil {
			return fmt.Sprintf("the key %s appears twice; keep one of its values", o.key)
		}
		values[j], expected = o.value, j+1
	}
	if o.malformed {
		return fmt.Sprintf("%s is not one JSON object: it goes wrong at character %d, before %s; write each row as a whole object on a line of its own",
			excerpt(bytes.TrimSpace(line)), o.at+1, excerpt(bytes.TrimSpace(line[o.at:])))
	}
	return ""
}

// appendJSONCell spells a JSON value as a cell of a typed grid. An array or
// an object becomes text.
func appendJSONCell(dst, value []byte) []byte {
	switch {
	case len(value) == 0 || value[0] == 'n':
		return dst
	case value[0] == '"' && bytes.IndexByte(value, '\\') >= 0:
		return appendQuoted(dst, jsonString(value))
	case value[0] == '[' || value[0] == '{':
		return appendQuoted(dst, value)
	}
	return append(dst, value...)
}

func (s *jsonLines) where(c *Chunk, row int) string {
	return fmt.Sprintf(s.place, s.reader.name, c.block.lineOf(row))
}

func (s *jsonLines) appendHeader(dst []byte) []byte { return appendNames(dst, s.reader.names) }

func (s *jsonLines) appendRow(dst []byte, c *Chunk, row int) []byte {
	return c.grid.appendRow(dst, row)
}
