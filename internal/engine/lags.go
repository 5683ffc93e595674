package engine

import (
	"errors"
	"fmt"

	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/terms"
)

var errMergeLags = errors.New("models with lag() cannot be merged, since their rows have no common order and the first of each lack their lags; learn the rows into one model, in order")

// checkLags refuses a lag of the response that a horizon of rows leaves unknown. Under a
// horizon by the clock only the rows' times can tell, so the history checks each.
func (f forgetting) checkLags(formula *terms.Formula) error {
	if lag := formula.ResponseLag(); !f.horizonByClock && lag.Rows > 0 && float64(lag.Rows) < f.horizon {
		return fmt.Errorf("%s is not yet known under Options.Horizon %v; lag the response by at least %[2]v rows", lag.Name, f.horizon)
	}
	return nil
}

// horizonSpan returns the horizon if it goes by the clock, and otherwise 0.
func (f forgetting) horizonSpan() float64 {
	if f.horizonByClock {
		return f.horizon
	}
	return 0
}

// withLags returns rows to learn as the learners take them: with their lags, from the
// model's last rows and those of r, and without the ids that either has. Rows of a formula
// without lags stay as they are. If limited, the room that the last rows take must be there.
func (m *Model) withLags(rows *encode.Rows, use encode.Use, r *reservation, limited bool) (*encode.Rows, error) {
	if !rows.Waiting() {
		return rows, nil
	}
	s := m.settings.Load()
	if err := s.Accepts(rows, use); err != nil {
		return nil, err
	}
	if r.history == nil {
		r.history = m.state.history.Branch()
	}
	before, historyBefore := r.size(), r.history.Bytes()
	if _, err := m.admitIDs(rows, r); err != nil {
		return nil, err
	}
	rows, err := r.history.Fill(s.Encoder, rows)
	if err != nil || !limited {
		return rows, err
	}
	r.bytes += r.history.Bytes() - historyBefore
	return rows, m.checkGrowth(s, r, r.size()-before)
}

// keepLags makes the last rows of a reservation the model's. The caller holds both locks.
func (m *Model) keepLags(r *reservation) {
	if r.history != nil {
		m.state.bytes += r.history.Bytes() - m.state.history.Bytes()
		m.state.history.Adopt(r.history)
		m.state.ledger = m.state.ledger.WithIDs(r.ledger)
	}
}

// A Sequel gives lags to rows that follow a model's last, and leaves the model as it is.
type Sequel struct {
	model   *Model
	history *encode.History
}

// Sequel starts one for a table that is to be predicted.
func (m *Model) Sequel() *Sequel { return &Sequel{model: m} }

// Fill gives the next rows their lags, if they wait for them.
func (q *Sequel) Fill(rows *encode.Rows) (*encode.Rows, error) {
	if !rows.Waiting() {
		return rows, nil
	}
	q.model.mu.RLock()
	defer q.model.mu.RUnlock()
	e := q.model.Encoder()
	if err := e.Accepts(rows, rows.Use); err != nil {
		return nil, err
	}
	if q.history == nil {
		q.history = q.model.state.history.Branch()
	}
	return q.history.Fill(e, rows)
}
