package formula

import (
	"sync"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/values"
)

// A workspace is the memory for one call's rows. It remembers where the columns were,
// so each use has a pool of its own.
type workspace struct {
	pool   *sync.Pool
	reader values.Reader
	rows   encode.Rows
	dists  []blr.Dist
}

var workspaces [encode.Streaming + 1]sync.Pool

// encodeValues encodes a caller's rows, and takes a bad one for an error. The caller
// releases the workspace, even then.
func encodeValues(m *engine.Model, rows any, use encode.Use) (*workspace, error) {
	w, ok := workspaces[use].Get().(*workspace)
	if !ok {
		w = &workspace{pool: &workspaces[use]}
	}
	if m.Formula().Open { // rows that are refused must not decide what "." stands for
		if err := w.encode(m.Blank(), rows, use); err != nil {
			return w, err
		}
		w.reader = values.Reader{} // or it would not ask m for its fields
	}
	return w, w.encode(m, rows, use)
}

func (w *workspace) encode(m *engine.Model, rows any, use encode.Use) (err error) {
	b, isBatch := rows.(*Batch)
	if !isBatch {
		b, err = w.reader.Read(rows, m.Encoder(), func(header []string) ([]Field, error) { return m.Fields(header, use) })
	} else if m.Formula().Open {
		_, err = m.Fields(b.Names(), use)
	}
	if err != nil {
		return err
	}
	if b == nil { // an empty slice of maps has no columns to find
		m.Encoder().Empty(&w.rows, use)
		return nil
	}
	if err = encodeBatch(m, &w.rows, b, use); err == nil && len(w.rows.Bad) > 0 {
		err = w.rows.Bad[0]
	}
	return err
}

func encodeBatch(m *engine.Model, dst *encode.Rows, b *Batch, use encode.Use) error {
	if err := m.Encoder().Encode(dst, b, use); err != nil {
		return err
	}
	if again, err := m.Hear(dst); !again {
		return err
	}
	return m.Encoder().Encode(dst, b, use)
}

func (w *workspace) release() {
	const fewRows = 1024 // more would pin much memory, and need no pool to be fast
	if w.rows.Len <= fewRows {
		w.pool.Put(w)
	}
}
