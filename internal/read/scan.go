package read

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"runtime"
	"sync"

	"github.com/blr-go/blr/internal/columnar"

	"github.com/blr-go/blr/internal/read/cell"
)

// bytesInFlight bounds the input that is being worked on at once, and so the
// memory, however many cores there are.
const bytesInFlight = 8 << 20

// A Stage is one step of the work on a chunk. T is the scratch space that
// travels with the chunk from stage to stage.
type Stage[T any] struct {
	run     func(*Chunk, *T) error
	inOrder bool
}

// Parallel makes a stage that runs on many chunks at once.
func Parallel[T any](run func(*Chunk, *T) error) Stage[T] { return Stage[T]{run, false} }

// InOrder makes a stage that sees the chunks one at a time, in the input's order.
func InOrder[T any](run func(*Chunk, *T) error) Stage[T] { return Stage[T]{run, true} }

// Scan reads the given fields of every row and sends each chunk through the
// stages. Each chunk in flight has a T of its own, which is recycled.
//
// Scan returns the first error in the order of the rows. When ctx ends, the
// chunks in flight finish, and Scan returns without waiting for a blocked read.
// No stage is running once it has returned.
func Scan[T any](ctx context.Context, r *Reader, fields []columnar.Field, stages ...Stage[T]) error {
	size, err := r.plan(fields)
	if err != nil {
		return err
	}
	// A worker beyond the cores costs more in switching than it gains, unless
	// it can stand in for one that waits on the output.
	workers := runtime.GOMAXPROCS(0)
	if r.keepRows {
		workers++
	}
	workers = min(workers, max(2, bytesInFlight/size))
	s := &scan{
		ctx:     ctx,
		reader:  r,
		reading: make(chan struct{}, 1),
		turns:   make([]int, 1+len(stages)),
		end:     math.MaxInt,
		spare:   workers - 1,
		ended:   make(chan struct{}),
	}
	s.changed.L = &s.mu
	settings := r.origin.Options.CellSettings()
	s.keepNA = settings.Missing().Keep
	settings.Stated.KeepNA = s.keepNA || r.origin.HasNulls
	cells := cell.NewReader(settings, r.Names(), fields, func(serial int) bool { return s.awaitTurn(serial, 0) })
	s.worker = func() {
		var scratch T
		for c := (&Chunk{cells: cells.NewBatch(), decoder: r.table.NewDecoder()}); s.admit(c); {
			err := s.decode(c, cells)
			for i := 0; i < len(stages) && err == nil; i++ {
				err = s.runStage(c, 1+i, stages[i].inOrder, func() error { return stages[i].run(c, &scratch) })
			}
			s.retire(c, cmp.Or(err, c.cells.Err))
		}
	}
	go s.worker()
	defer context.AfterFunc(ctx, func() { s.update(func() { s.stop(s.admitted, ctx.Err()) }) })()
	<-s.ended
	return s.err
}

// A scan is the state that the workers share. Each worker owns one chunk and
// carries it from the read through every stage, so that it stays in one cache.
type scan struct {
	ctx    context.Context
	reader *Reader
	worker func()
	keepNA bool // as the user has said

	reading chan struct{} // holds a token during a read
	ended   chan struct{} // closed when the scan is over

	mu       sync.Mutex
	changed  sync.Cond
	admitted int // chunks read so far
	inFlight int
	spare    int   // workers not yet started
	turns    []int // for decoding and then each stage, the chunk whose turn it is
	end      int   // the first chunk that will not finish
	err      error // why not
}

// errAbandoned ends the work on a chunk that follows a failed one.
var errAbandoned = errors.New("an earlier chunk failed")

func (s *scan) over() bool { return s.end <= s.admitted && s.inFlight == 0 }

// update changes the shared state, unless the scan is over.
func (s *scan) update(change func()) {
	s.mu.Lock()
	if !s.over() {
		if change(); s.over() {
			close(s.ended)
		}
	}
	s.mu.Unlock()
	s.changed.Broadcast()
}

// stop ends the scan at a chunk, unless it already ends earlier. s.mu is held.
func (s *scan) stop(serial int, err error) {
	if serial < s.end {
		s.end, s.err = serial, err
	}
}

// admit reads the next rows into c, and reports whether there are any to work on.
func (s *scan) admit(c *Chunk) (ok bool) {
	s.reading <- struct{}{}
	defer func() { <-s.reading }()
	s.update(func() { ok = s.admitted < s.end })
	if !ok {
		return false
	}
	ok = false
	err := c.decoder.Read()
	s.update(func() {
		switch {
		case s.ctx.Err() != nil:
			s.stop(s.admitted, s.ctx.Err())
		case err == io.EOF: //nolint:errorlint // a wrapped EOF is a file cut short
			s.stop(s.admitted, nil)
		case err != nil:
			s.stop(s.admitted, s.reader.wrap(err))
		}
		if ok = s.admitted < s.end; !ok {
			return
		}
		c.cells.Begin(s.admitted)
		s.admitted++
		s.inFlight++
		if s.spare > 0 {
			s.spare--
			go s.worker()
		}
	})
	return ok
}

func (s *scan) decode(c *Chunk, cells *cell.Reader) error {
	c.decoder.Decode(c.cells)
	if !s.awaitTurn(c.cells.Serial, 0) {
		return errAbandoned
	}
	c.reading = cells.Reading()
	c.reading.KeepNA = s.keepNA // what a format says of itself does not hold for the next table
	s.update(func() {
		// No later chunk may reach a stage, though this one has rows to finish.
		if s.turns[0]++; c.cells.Stopped() {
			s.stop(c.cells.Serial+1, nil)
		}
	})
	c.cells.Finish(c.decoder.Where)
	c.Batch, c.Bad = c.cells.Batch, c.cells.Bad
	return nil
}

// awaitTurn waits until all earlier chunks have passed a step. It returns
// false if one of them has failed.
func (s *scan) awaitTurn(serial, step int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.turns[step] < serial && serial < s.end {
		s.changed.Wait()
	}
	return serial < s.end
}

func (s *scan) runStage(c *Chunk, step int, inOrder bool, run func() error) error {
	if inOrder && !s.awaitTurn(c.cells.Serial, step) {
		return errAbandoned
	}
	if c.Len > 0 {
		if err := run(); err != nil {
			return err
		}
	}
	if inOrder {
		s.update(func() { s.turns[step]++ })
		runtime.Gosched() // a stage in order is the narrowest, so the next chunk in it comes before this one's next stage
	}
	return nil
}

func (s *scan) retire(c *Chunk, err error) {
	s.update(func() {
		if err != nil {
			s.stop(c.cells.Serial, err)
		}
		s.inFlight--
	})
}
