package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"go.etcd.io/bbolt"
)

// leastCompacted is the size below which a log is not worth a snapshot. Above it
// a log is compacted once it outgrows its snapshot, so that snapshots at most
// double what is written.
const leastCompacted = 4 << 20

// leastCompactedIfCrowded takes its place once a file has used a quarter of its
// limit, which logs that are too short to be compacted could otherwise fill for good.
const leastCompactedIfCrowded = 64 << 10

// Copies is how many more times an entry is in memory while it is stored: in its record, and in bbolt's pages.
const Copies = 2

// SnapshotMemory is what the writing of a snapshot takes, however long that is.
const SnapshotMemory = (1 + Copies) * stepBytes

// ErrDeleted is the error for a write to an object that has been deleted.
var ErrDeleted = errors.New("it has been deleted")

// Freeze copies an object's state, and returns what writes the copy. No change
// is applied while it runs.
type Freeze func() (save func(io.Writer) error)

// A Log is the way to change one object. It is safe for concurrent use.
type Log struct {
	Kind, Name string

	store   *Store
	id      id
	freeze  Freeze
	changes *queue[*Change]

	// These belong to whoever has the turn.
	last     uint64 // the number of the latest record
	logBytes int64  // since the latest snapshot was begun
	deleted  bool

	snapshotBytes atomic.Int64
	compacting    atomic.Bool
}

func (s *Store) newLog(i id, kind, name string) *Log {
	l := &Log{Kind: kind, Name: name, store: s, id: i}
	l.changes = newQueue(l.appendAll)
	return l
}

// Create stores a new object, whose state save writes.
func (s *Store) Create(kind, name string, save func(io.Writer) error, freeze Freeze) (*Log, error) {
	l := s.newLog(newID(), kind, name)
	l.freeze = freeze
	return l, l.writeSnapshot(save, 0, &Receipt{})
}

// Load hands the object's snapshot to restore, and each entry since to replay.
func (l *Log) Load(freeze Freeze, restore func(io.Reader) error, replay func(entry []byte) error) error {
	l.freeze = freeze
	return l.store.db.View(func(tx *bbolt.Tx) error {
		h, _ := l.head(tx)
		var parts []io.Reader
		err := each(tx.Bucket(snapshotBucket), h.Snapshot, 0, func(part []byte) error {
			parts = append(parts, bytes.NewReader(part))
			l.snapshotBytes.Add(int64(len(part)))
			return nil
		})
		if err == nil {
			err = restore(io.MultiReader(parts...))
		}
		if l.last = h.Through; err != nil {
			return err
		}
		return each(tx.Bucket(logBucket), l.id[:], h.Through+1, func(record []byte) error {
			l.last, l.logBytes = l.last+1, l.logBytes+int64(len(record))
			for entry := range bytes.Lines(record) {
				if err := replay(entry); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// SnapshotBytes returns the size of the object's latest snapshot.
func (l *Log) SnapshotBytes() int64 { return l.snapshotBytes.Load() }

// A Change is a write that costs only its own size. Changes that wait together
// are admitted in order, stored in one transaction, and finished in that order.
type Change struct {
	*Receipt
	Entry []byte // for replay: one line, without its end

	// Admit refuses the change unless it is sure to apply, after those admitted
	// before it. It must change nothing that readers see.
	Admit func() error
	// Finish follows each admission. It applies the change if that was stored.
	Finish func(stored bool) error
	// First keeps Admit until every earlier change has finished.
	First bool

	err error
}

// errUnfinished stays on a change whose round ended in a panic.
var errUnfinished = fmt.Errorf("%w: the write was interrupted", ErrDisk)

// Append returns once the change is on disk and applied, or has been refused.
func (l *Log) Append(c *Change) error {
	c.err = errUnfinished
	l.changes.submit(c)
	return c.err
}

func (l *Log) appendAll(changes []*Change) {
	for len(changes) > 0 {
		// A retry that overtakes its first try waits a round, and then finds its receipt.
		var now, later []*Change
		keys := map[string]bool{}
		for _, c := range changes {
			if keys[c.Key] || c.First && len(now) > 0 {
				later = append(later, c)
			} else {
				now, keys[c.Key] = append(now, c), c.Key != ""
			}
		}
		l.appendRound(l.admit(now))
		changes = later
	}
	if l.outgrown() && l.compacting.CompareAndSwap(false, true) {
		l.compact()
	}
}

// outgrown reports whether the log is worth replacing with a snapshot.
func (l *Log) outgrown() bool {
	if l.logBytes <= max(leastCompactedIfCrowded, l.snapshotBytes.Load()) {
		return false
	}
	limit := l.store.options.MaxBytes
	return l.logBytes > leastCompacted || limit > 0 && l.store.Size() > limit/4
}

// admit returns the changes that are to be stored, and settles the others.
func (l *Log) admit(changes []*Change) (admitted []*Change) {
	reused, err := l.recall(receiptsOf(changes))
	for i, c := range changes {
		switch {
		case l.deleted:
			c.err = ErrDeleted
		case err != nil:
			c.err = err
		case reused[i]:
			c.err = ErrKeyReused
		case c.Replayed:
			c.err = nil
		default:
			if refusal := c.Admit(); refusal != nil {
				c.err = refusal
			} else {
				admitted = append(admitted, c)
			}
		}
	}
	return admitted
}

func receiptsOf(changes []*Change) []*Receipt {
	receipts := make([]*Receipt, len(changes))
	for i, c := range changes {
		receipts[i] = c.Receipt
	}
	return receipts
}

func (l *Log) appendRound(changes []*Change) {
	if len(changes) == 0 {
		return
	}
	size := 0
	for _, c := range changes {
		size += len(c.Entry) + 1
	}
	record := make([]byte, 0, size+8)
	for _, c := range changes {
		record = append(append(record, c.Entry...), '\n')
	}
	record = seal(record)
	err := l.store.update(func(tx *bbolt.Tx) error {
		return errors.Join(tx.Bucket(logBucket).Put(l.id.at(l.last+1), record), l.keep(tx, receiptsOf(changes)...))
	})
	if err == nil {
		l.last, l.logBytes = l.last+1, l.logBytes+int64(size)
	}
	for _, c := range changes {
		c.err = errors.Join(err, c.Finish(err == nil))
	}
}

// compact replaces the log so far with a snapshot. Only the copy holds up writes.
func (l *Log) compact() {
	save, through := l.freeze(), l.last
	l.logBytes = 0
	l.store.compactions.Go(func() {
		defer l.compacting.Store(false)
		if err := l.writeSnapshot(save, through, &Receipt{}); err != nil && l.store.closing.Err() == nil {
			l.store.options.Logger.Warn("a snapshot failed, and the log stays", l.Kind, l.Name, "error", err)
		}
	})
}

// A Draft is a changed copy of an object.
type Draft struct {
	Save    func(io.Writer) error
	Install func() // shows it to readers
}

// Rewrite makes a write that is too large or too intricate for the log. It calls
// prepare while no other write runs, stores the draft whole, and installs it.
// Prepare may set the receipt's Reply, and may return no draft for no change.
func (l *Log) Rewrite(receipt *Receipt, prepare func() (*Draft, error)) (err error) {
	l.changes.alone(func() {
		var draft *Draft
		c := &Change{Receipt: receipt, Admit: func() (err error) {
			draft, err = prepare()
			return err
		}}
		l.admit([]*Change{c})
		if err = c.err; err != nil || draft == nil {
			return
		}
		if err = l.writeSnapshot(draft.Save, l.last+1, receipt); err == nil {
			l.last, l.logBytes = l.last+1, 0
			draft.Install()
		}
	})
	return err
}

// Delete removes the object. Its receipts stay until they expire.
func (l *Log) Delete() (err error) {
	l.changes.alone(func() {
		if l.deleted {
			err = ErrDeleted
			return
		}
		err = l.store.remove(func(tx *bbolt.Tx) error {
			h, _ := l.head(tx)
			return errors.Join(drop(tx.Bucket(snapshotBucket), h.Snapshot, all), drop(tx.Bucket(logBucket), l.id[:], all), tx.Bucket(objectBucket).Delete(l.id[:]))
		})
		l.deleted = err == nil
	})
	return err
}
