package server

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/blr-go/blr/formula"
)

// A rowsEntry is one request in a model's log. It holds the rows as they were
// parsed, so that how a later release reads a file cannot change them.
type rowsEntry struct {
	Batches []storedBatch `json:"batches"`
}

type storedBatch struct {
	Len     int            `json:"len"`
	Columns []storedColumn `json:"columns"`
}

type storedColumn struct {
	Name   string   `json:"name"`
	Kind   string   `json:"kind"`
	Values []byte   `json:"values,omitempty"` // little-endian: float64 numbers or times, or int32 codes
	Levels []string `json:"levels,omitempty"`
}

func encodeRows(batches []*formula.Batch) ([]byte, error) {
	entry := rowsEntry{make([]storedBatch, len(batches))}
	for i, b := range batches {
		columns := make([]storedColumn, len(b.Columns))
		for j, c := range b.Columns {
			stored := storedColumn{Name: c.Name, Kind: c.Kind.String()}
			var err error
			switch c.Kind {
			case formula.Number, formula.Time:
				stored.Values, err = binary.Append(nil, binary.LittleEndian, c.Numbers)
			case formula.Text:
				stored.Values, err = binary.Append(nil, binary.LittleEndian, c.Codes)
				stored.Levels = c.Levels
			}
			if columns[j] = stored; err != nil {
				return nil, err
			}
		}
		entry.Batches[i] = storedBatch{b.Len, columns}
	}
	return json.Marshal(entry)
}

func replayRows(m *formula.Shared, text []byte) error {
	var entry rowsEntry
	if err := json.Unmarshal(text, &entry); err != nil {
		return err
	}
	for _, stored := range entry.Batches {
		b := &formula.Batch{Len: stored.Len, Columns: make([]formula.Column, len(stored.Columns))}
		var err error
		for j, c := range stored.Columns {
			err = errors.Join(err, c.decode(&b.Columns[j]))
		}
		var rows formula.Rows
		if err == nil {
			err = m.Encode(&rows, b, formula.Learning)
		}
		if err == nil {
			err = m.Commit(nil, &rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s storedColumn) decode(c *formula.Column) (err error) {
	c.Name, c.Levels = s.Name, s.Levels
	switch s.Kind {
	case formula.Unknown.String():
	case formula.Text.String():
		c.Kind, c.Codes = formula.Text, make([]int32, len(s.Values)/4)
		_, err = binary.Decode(s.Values, binary.LittleEndian, c.Codes)
	case formula.Number.String(), formula.Time.String():
		if c.Kind = formula.Number; s.Kind == formula.Time.String() {
			c.Kind = formula.Time
		}
		c.Numbers = make([]float64, len(s.Values)/8)
		_, err = binary.Decode(s.Values, binary.LittleEndian, c.Numbers)
	default:
		err = fmt.Errorf("column %q is of the unknown kind %q", s.Name, s.Kind)
	}
	return err
}
