package engine

import (
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/ledger"
)

// Ledger returns the record of which rows the model has learned.
func (m *Model) Ledger() ledger.Ledger {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.state.ledger
}

// SetInputs takes the sources and the place from l. The model keeps its ids itself,
// as it takes each batch.
func (m *Model) SetInputs(l ledger.Ledger) {
	m.writer.Lock()
	defer m.writer.Unlock()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.state.ledger = l.WithIDs(m.state.ledger)
}

// Restore makes the model an earlier clone of itself, which must not be used again.
func (m *Model) Restore(clone *Model) {
	m.writer.Lock()
	defer m.writer.Unlock()
	m.replace(clone.settings.Load(), clone.state)
}

// admitIDs returns the rows whose ids are new to the model and to r, and adds those to r.
func (m *Model) admitIDs(rows *encode.Rows, r *reservation) (_ *encode.Rows, err error) {
	if r.ledger.IsZero() {
		r.ledger = m.state.ledger
	}
	before := r.ledger.Size()
	rows, r.ledger, err = rows.Unseen(r.ledger)
	r.idBytes += r.ledger.Size() - before
	return rows, err
}
