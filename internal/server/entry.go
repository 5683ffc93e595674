package server

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
)

// A rowsEntry is one request in a model's log. It holds the rows as they were
// parsed, so that how a later release reads a file cannot change them.
type rowsEntry struct {
	Batches []storedBatch `json:"batches"`
	Each    bool          `json:"each,omitempty"` // every row was predicted first, and so went on the record
}

type storedBatch struct {
	Len     int              `json:"len"`
	Columns []storedColumn   `json:"columns"`
	Reading columnar.Reading `json:"reading,omitzero"`
}

type storedColumn struct {
	Name   string   `json:"name"`
	Kind   string   `json:"kind"`
	Values []byte   `json:"values,omitempty"` // little-endian: float64 numbers or times, or int32 codes
	Levels []string `json:"levels,omitempty"`
}

func encodeRows(batches []*encoded, each bool) ([]byte, error) {
	entry := rowsEntry{make([]storedBatch, len(batches)), each}
	for i, e := range batches {
		b := e.batch
		columns := make([]storedColumn, len(b.Columns))
		for j, c := range b.Columns {
			stored := storedColumn{Name: c.Name, Kind: c.Kind.String()}
			var err error
			switch c.Kind {
			case columnar.Number, columnar.Time:
				stored.Values, err = binary.Append(nil, binary.LittleEndian, c.Numbers)
			case columnar.Text:
				stored.Values, err = binary.Append(nil, binary.LittleEndian, c.Codes)
				stored.Levels = c.Levels
			}
			if columns[j] = stored; err != nil {
				return nil, err
			}
		}
		entry.Batches[i] = storedBatch{b.Len, columns, e.rows.Reading}
	}
	return json.Marshal(entry)
}

func replayRows(m *engine.Model, text []byte) error {
	var entry rowsEntry
	if err := json.Unmarshal(text, &entry); err != nil {
		return err
	}
	for _, stored := range entry.Batches {
		b := &columnar.Batch{Len: stored.Len, Columns: make([]columnar.Column, len(stored.Columns))}
		var err error
		for j, c := range stored.Columns {
			err = errors.Join(err, c.decode(&b.Columns[j]))
		}
		var rows encode.Rows
		if err == nil {
			err = m.EncodeStored(&rows, b)
		}
		if rows.Reading = stored.Reading; err == nil && entry.Each {
			_, err = m.ApplyEach(nil, &rows)
		} else if err == nil {
			err = m.Apply(nil, &rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s storedColumn) decode(c *columnar.Column) (err error) {
	c.Name, c.Levels = s.Name, s.Levels
	switch s.Kind {
	case columnar.Unknown.String():
	case columnar.Text.String():
		c.Kind, c.Codes = columnar.Text, make([]int32, len(s.Values)/4)
		_, err = binary.Decode(s.Values, binary.LittleEndian, c.Codes)
	case columnar.Number.String(), columnar.Time.String():
		if c.Kind = columnar.Number; s.Kind == columnar.Time.String() {
			c.Kind = columnar.Time
		}
		c.Numbers = make([]float64, len(s.Values)/8)
		_, err = binary.Decode(s.Values, binary.LittleEndian, c.Numbers)
	default:
		err = fmt.Errorf("column %q is of the unknown kind %q", s.Name, s.Kind)
	}
	return err
}
