package server

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/blr-go/blr/internal/server/journal"
)

// A budget is the memory that the server may use. Whatever is about to take
// much of it first asks its account, and is refused if there is no room.
//
// Models and bandits may fill half. Requests have all the rest, so there is room
// to copy any model, and they have their half even if a store overfills its own.
type budget struct {
	limit int64

	mu       sync.Mutex
	kept     int64 // by models and bandits
	borrowed int64 // by work in progress
	clients  map[*account]*client
	spare    map[*account]func() // each gives its memory back, if it can
}

// smallWork is never refused, so that single rows go on while large requests
// fill the budget. The limit on connections bounds its sum.
const smallWork = 64 << 10

func newBudget(limit int64) *budget {
	return &budget{limit: limit, clients: map[*account]*client{}, spare: map[*account]func(){}}
}

// An account is the part of a budget that one model, bandit or piece of work has.
type account struct {
	budget  *budget
	total   *int64                // the budget's kept or borrowed
	refusal atomic.Pointer[error] // the latest

	// The budget's lock guards these.
	bytes  int64
	large  bool // it has hastened the collector
	closed bool
	freed  chan struct{} // closed with the account, if anybody waits for that
}

// keep opens an account for a model or a bandit.
func (b *budget) keep() *account { return &account{budget: b, total: &b.kept} }

// borrow opens an account for work in progress. If that is a request, its client
// is cut off once it has stalled and others need the memory.
func (b *budget) borrow(c *client) *account {
	a := &account{budget: b, total: &b.borrowed}
	if c != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.clients[a] = c
	}
	return a
}

// lend opens an account for memory that drop gives back when others need it.
func (b *budget) lend(drop func()) *account {
	a := b.borrow(nil)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spare[a] = drop
	return a
}

// used returns the bytes of models and bandits, and of work in progress.
func (b *budget) used() (kept, borrowed int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.kept, b.borrowed
}

// ceiling returns the most that the accounts can come to. That is the limit,
// unless a store has overfilled its half.
func (b *budget) ceiling() int64 {
	kept, _ := b.used()
	return max(b.limit, kept+b.limit/2)
}

// take adds to the account, or refuses. If others have the memory it first takes
// back what is spare, and then cuts off stalled clients. It waits for nothing else.
func (a *account) take(bytes int64) (err error) {
	defer func() {
		if err != nil {
			a.refusal.Store(new(err))
		}
	}()
	if err = a.try(bytes); !errors.Is(err, errBusy) {
		return err
	}
	for _, drop := range a.budget.drops() {
		drop()
		if err = a.try(bytes); err == nil {
			return nil
		}
	}
	freeing := a.cutOffStalled(bytes)
	late := time.After(stallTime)
	for _, freed := range freeing {
		select {
		case <-freed:
		case <-late:
			return err
		}
	}
	return a.try(bytes)
}

// reach takes what the account lacks of a size.
func (a *account) reach(bytes int64) error {
	a.budget.mu.Lock()
	bytes -= a.bytes
	a.budget.mu.Unlock()
	return a.take(max(0, bytes))
}

func (a *account) try(bytes int64) error {
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	switch lasting := a.total == &b.kept; {
	case bytes <= 0, a.closed, !lasting && a.bytes+bytes <= smallWork:
	case lasting && b.kept+bytes > b.limit/2:
		return b.tooMuchToKeep(bytes)
	case !lasting && a.bytes+bytes > b.forWork():
		return shortage(http.StatusRequestEntityTooLarge, "the request needs at least %s, and the models leave %s of --max-memory; send it in parts, or raise that", mebibytes(a.bytes+bytes), mebibytes(b.forWork()))
	case b.borrowed+bytes > b.forWork():
		return errBusy
	}
	if a.add(bytes); a.bytes >= largeWork && !a.large && a.total == &b.borrowed && b.spare[a] == nil {
		a.large = true
		collector.hasten()
	}
	return nil
}

func (b *budget) forWork() int64 { return b.limit - min(b.kept, b.limit/2) }

func (b *budget) drops() []func() {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Collect(maps.Values(b.spare))
}

// couldHold refuses a size that a model's account could not grow to.
func (a *account) couldHold(bytes int64) error {
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if more := bytes - a.bytes; more > 0 && b.kept+more > b.limit/2 {
		return b.tooMuchToKeep(more)
	}
	return nil
}

func (b *budget) tooMuchToKeep(more int64) error {
	return shortage(http.StatusInsufficientStorage, "models and bandits would take %s, and may have %s, which is half of --max-memory; delete one, or raise that", mebibytes(b.kept+more), mebibytes(b.limit/2))
}

var (
	// errNoMemory is wrapped in every refusal by a budget.
	errNoMemory = errors.New("not enough memory")
	errBusy     = shortage(http.StatusServiceUnavailable, "other requests have what this one needs; try again, or raise --max-memory")
)

func shortage(status int, format string, args ...any) error {
	return refuse(status, "%w: %s", errNoMemory, fmt.Sprintf(format, args...))
}

// cutOffStalled ends other requests whose clients have stalled, the largest first,
// until a could take so many bytes. If that would not be enough it spares them all.
func (a *account) cutOffStalled(bytes int64) (freeing []chan struct{}) {
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	lacking := b.borrowed + bytes - b.forWork()
	var stalled []*account
	for other, c := range b.clients {
		if other != a && c.stalled() {
			stalled = append(stalled, other)
		}
	}
	slices.SortFunc(stalled, func(x, y *account) int { return cmp.Compare(y.bytes, x.bytes) })
	n := 0
	for ; n < len(stalled) && lacking > 0; n++ {
		lacking -= stalled[n].bytes
	}
	if lacking > 0 {
		return nil
	}
	for _, other := range stalled[:n] {
		if b.clients[other].cutOff(); other.freed == nil {
			other.freed = make(chan struct{})
		}
		freeing = append(freeing, other.freed)
	}
	return freeing
}

func (a *account) add(bytes int64) {
	if !a.closed {
		a.bytes += bytes
		*a.total += bytes
	}
}

// give returns some of what was taken.
func (a *account) give(bytes int64) {
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	a.add(-bytes)
}

// settle makes the account agree with what is in memory, room or no room.
func (a *account) settle(bytes int64) {
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	a.add(bytes - a.bytes)
}

// close returns everything. Nothing that is taken later counts.
func (a *account) close() {
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	if a.large && !a.closed {
		collector.relax()
	}
	if a.add(-a.bytes); !a.closed && a.freed != nil {
		close(a.freed)
	}
	a.closed = true
	delete(a.budget.clients, a)
	delete(a.budget.spare, a)
}

func mebibytes(bytes int64) string { return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20)) }

// snapshot is the [journal.Freeze] of a state that takes so many bytes to copy
// and write. With no room there is no snapshot, and the log serves until the next.
func (b *budget) snapshot(bytes int64, freeze journal.Freeze) func(io.Writer) error {
	memory := b.borrow(nil)
	if err := memory.take(bytes + journal.SnapshotMemory); err != nil {
		return func(io.Writer) error { return err }
	}
	save := freeze()
	return func(w io.Writer) error {
		defer memory.close()
		return save(w)
	}
}
