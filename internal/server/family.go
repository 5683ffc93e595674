package server

import (
	"sync"

	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/family"
	"github.com/blr-go/blr/internal/feed"
)

// logs reports whether the model can take rows through the log. Until then they may still decide
// how it reads others, which only a snapshot keeps.
func (v *version) logs() bool {
	if e := v.Encoder(); e.Family == family.Binomial && e.Words == nil {
		return v.Settled() && v.taught()
	}
	return v.Settled()
}

// taught reports whether the model has learned a row. Counting them visits every group.
func (v *version) taught() bool {
	if !v.hasRows.Load() {
		learned, _ := v.Rows()
		v.hasRows.CompareAndSwap(false, learned > 0)
	}
	return v.hasRows.Load()
}

// A hinter watches the responses of a model that started empty, over as many requests as it takes
// to tell that it needs a family.
type hinter struct {
	mu   sync.Mutex
	seen feed.Outcomes
}

func (h *hinter) start(m *engine.Model) { h.seen = feed.NewOutcomes(m, encode.Learning) }

// sofar returns a copy of what it has seen, for a request to add its own rows to.
func (h *hinter) sofar() feed.Outcomes {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.seen
}

// note takes that copy back, and gives the request the hint if no other has had it. Of requests
// that overlap only the last may count, which at worst delays the hint.
func (h *hinter) note(seen feed.Outcomes, m *engine.Model, c *count) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.seen.Watching() {
		return
	}
	if h.seen = seen; seen.Hint(m) != "" {
		h.seen, c.notes = feed.Outcomes{}, append(c.notes, seen.Hint(m))
	}
}
