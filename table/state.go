package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/ledger"
)

// A State keeps a stream's model, so that a later stream can go on from it.
type State struct {
	// Save, if not nil, stores a copy of the model: every so often while it changes, and
	// at the end. The copy holds no row whose prediction has not been sent out, so a stream
	// that is cut off may repeat predictions when it resumes, and never loses one.
	Save      func(*formula.Model) error
	SaveEvery time.Duration // 0 means 5 seconds
}

// A saver saves a model while one table streams through it.
type saver struct {
	State
	model  *engine.Model
	inputs func() ledger.Ledger // the model's, as of the last change
	before *engine.Model        // nil if the table cannot prove to overlap what it knew

	stop    context.CancelFunc
	stopped sync.WaitGroup

	mu               sync.Mutex // held during a change
	sent             sync.Cond
	learned, written int  // pieces
	unsaved, saved   bool // changes since the last save; any save at all
	spoiled          bool // a change failed half way
	ended            bool
}

func startSaver(state State, m *engine.Model, note func(string, ...any), inputs func() ledger.Ledger) *saver {
	s := &saver{State: state, model: m, inputs: inputs}
	if s.sent.L = &s.mu; m.Ledger().HasSources() {
		s.before = m.Clone()
	}
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	s.stopped.Go(func() {
		for due := time.Tick(cmp.Or(s.SaveEvery, 5*time.Second)); ; {
			select {
			case <-ctx.Done():
				return
			case <-due:
			}
			if err := s.save(); err != nil {
				note("%v; will try again", err) // the disk may recover, and until then the predictions are still good
			}
		}
	})
	return s
}

// change has the model learn some pieces, for each of which wrote will follow.
func (s *saver) change(pieces int, learn func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := learn()
	s.learned, s.unsaved, s.spoiled = s.learned+pieces, true, s.spoiled || err != nil
	return err
}

func (s *saver) wrote() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.written++
	s.sent.Signal()
}

// save copies the model, so that rows need not wait for the disk, and stores the copy
// once its predictions are out. If they never are, it stores nothing.
func (s *saver) save() error {
	s.mu.Lock()
	if s.Save == nil || !s.unsaved || s.spoiled {
		s.mu.Unlock()
		return nil
	}
	m, learned := s.model.Clone(), s.learned
	m.SetInputs(s.inputs())
	for s.unsaved = false; s.written < learned && !s.ended; {
		s.sent.Wait()
	}
	out := s.written >= learned
	s.mu.Unlock()
	if !out {
		return nil
	}

	err := s.Save((*formula.Model)(m))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unsaved, s.saved = s.unsaved || err != nil, true
	return err
}

// finish ends the table, which err may have cut short.
func (s *saver) finish(err error) error {
	s.mu.Lock()
	s.ended = true
	s.sent.Signal()
	s.mu.Unlock()
	s.stop()
	s.stopped.Wait()

	_, overlaps := errors.AsType[*RepeatError](err)
	switch {
	case overlaps:
		if s.saved {
			err = errors.Join(err, s.Save((*formula.Model)(s.before.Clone())))
		}
		s.model.Restore(s.before)
		return err
	case !s.spoiled && s.written == s.learned:
		s.model.SetInputs(s.inputs())
		if failed := s.save(); failed != nil {
			return errors.Join(failure(err), failed)
		}
	case s.Save != nil:
		return fmt.Errorf("%w; the state stays as it was last saved, so give the input again", err)
	}
	return err
}

// failure returns err, unless that only says that the context has ended, as a stream's may.
func failure(err error) error {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return err
}
