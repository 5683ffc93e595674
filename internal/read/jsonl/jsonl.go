// Package jsonl reads JSON objects as rows, one to a line or in an array.
package jsonl

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/blr-go/blr/internal/read/cell"
	"github.com/blr-go/blr/internal/read/lines"
	"github.com/blr-go/blr/internal/read/source"
)

// jsonLines is the source for JSON Lines: one object a row, one key a column.
type jsonLines struct {
	origin *source.Origin
	names  []string
	input  *lines.Input
	place  string         // formats the file's name and a line
	keys   [][]byte       // by column, as JSON spells them
	index  map[string]int // by name, and by name in lower case

	chunkBytes int
}

// A jsonDecoder holds one chunk of JSON Lines.
type jsonDecoder struct {
	*jsonLines
	block   lines.Block
	grid    cell.Grid
	objects [][]byte // by row
}

// Open opens the table in text, whose first bytes it looks at in ahead.
// It returns nil if they are not JSON.
func Open(o *source.Origin, ahead *bufio.Reader, text io.Reader) (source.Table, error) {
	switch shape, comments := jsonShape(ahead); shape {
	case objectPerLine:
		return openJSON(o, lines.NewInput(o, text), "%s:%d")
	case freeForm:
		_, _ = ahead.Discard(comments) // cannot fail: they have been peeked at
		return openJSON(o, lines.NewInput(o, newObjectLines(text)), "%s, object %d")
	}
	return nil, nil
}

// keyBytes is how much of the input is searched for keys.
const keyBytes = 512 << 10

// openJSON takes the columns from the keys of the first objects.
func openJSON(o *source.Origin, in *lines.Input, place string) (source.Table, error) {
	s := &jsonLines{origin: o, input: in, place: place, index: map[string]int{}}
	seen := 0
	err := in.Sample(func(lines []byte, _ bool) bool {
		for line := range bytes.Lines(lines[seen:]) {
			s.addKeys(line)
			// A file may be searched for more keys, but live input has rows to answer.
			if seen += len(line); len(s.names) > 0 && (seen > keyBytes || in.IsLive() && (len(o.Options.Columns) > 0 || o.Options.AreAmong(s.names))) {
				return true
			}
		}
		return false
	})
	if err != nil {
		return nil, err
	}
	if len(o.Options.Columns) > 0 {
		// The user's list may have keys that first appear later.
		s.names, s.keys, s.index = nil, nil, map[string]int{}
		for _, name := range o.Options.Columns {
			s.addColumn(name)
		}
	}
	if len(s.names) == 0 {
		return nil, errors.New(`there is no JSON object with keys, such as {"x": 1, "y": 2}`)
	}
	return s, nil
}

func (s *jsonLines) Names() []string { return s.names }

func (s *jsonLines) NewDecoder() source.Decoder { return &jsonDecoder{jsonLines: s} }

func (s *jsonLines) addKeys(line []byte) {
	if !isWellFormed(line) {
		return
	}
	for o := newObject(line); o.next(); {
		name := jsonString(o.key)
		if j, ok := s.index[string(name)]; (!ok || s.names[j] != string(name)) && len(s.keys) <= source.MaxColumns {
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
	s.keys, s.names = append(s.keys, key), append(s.names, name)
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

// Plan shrinks the chunks of a very wide table, whose rows may name few of its columns.
func (s *jsonLines) Plan(source.Plan) (int, error) {
	s.chunkBytes = max(min(2*source.ChunkBytes, 128*source.ChunkBytes/len(s.keys)), 1<<10)
	return 2 * source.ChunkBytes, nil
}

func (s *jsonDecoder) Read() error {
	return s.input.Next(&s.block, s.chunkBytes, func(lines []byte, _ bool) int { return len(lines) })
}

func (s *jsonDecoder) Decode(c *cell.Batch) {
	if s.input.Decode(&s.block, c, s) {
		c.CheckDigits(s.block.Last, s.Where)
	}
}

// Split implements [lines.Splitter].
func (s *jsonDecoder) Split(c *cell.Batch) *cell.Grid {
	g := &s.grid
	g.Reset(len(s.keys))
	g.Typed, s.objects = true, s.objects[:0]
	values := make([][]byte, len(s.keys))
	n := int32(-1)
	for line := range bytes.Lines(s.block.Text()) {
		if n++; len(bytes.TrimSpace(line)) == 0 || isJSONComment(line) {
			continue
		}
		clear(values)
		if problem := s.sortValues(values, line); problem != "" {
			c.Reject(len(s.block.Lines), problem)
			clear(values)
		}
		for _, value := range values {
			g.Text = appendJSONCell(g.Text, value)
			g.EndCell()
		}
		s.block.Lines = append(s.block.Lines, n)
		s.objects = append(s.objects, line)
	}
	g.Finish()
	return g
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
			cell.Excerpt(bytes.TrimSpace(line)), o.at+1, cell.Excerpt(bytes.TrimSpace(line[o.at:])))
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
		return cell.AppendQuoted(dst, jsonString(value))
	case value[0] == '[' || value[0] == '{':
		return cell.AppendQuoted(dst, value)
	}
	return append(dst, value...)
}

func (s *jsonDecoder) Where(row int) string {
	return fmt.Sprintf(s.place, s.origin.Name, s.block.LineOf(row))
}

func (s *jsonLines) AppendHeader(dst []byte) []byte { return cell.AppendNames(dst, s.names) }

func (s *jsonDecoder) AppendRow(dst []byte, row int) []byte {
	return s.grid.AppendRow(dst, row)
}

// AppendIdentity appends the object's own bytes, which do not change when other objects gain keys.
func (s *jsonDecoder) AppendIdentity(dst []byte, row int) []byte {
	return append(dst, bytes.TrimSpace(s.objects[row])...)
}
