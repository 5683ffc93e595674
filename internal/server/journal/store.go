// Package journal keeps named objects on disk, each as a snapshot and a log of
// the changes since. A change is stored before it is applied, so what readers
// see is never lost and never taken back. docs/service.md specifies the file.
package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const (
	fileName = "blr.db"
	version  = 1

	lockTimeout = 3 * time.Second // for a server that is stopping to let go of the file
)

// The buckets of the file.
var (
	metaBucket     = []byte("blr-service")
	objectBucket   = []byte("objects")
	snapshotBucket = []byte("snapshots")
	logBucket      = []byte("log")
	receiptBucket  = []byte("receipts")
	expiryBucket   = []byte("expiry")
)

var (
	// ErrFull is wrapped in the error for a write that found no room.
	ErrFull = errors.New("the disk is full")
	// ErrDisk is wrapped in the error for any other failure to read or write.
	ErrDisk = errors.New("the store failed")
	// ErrInDoubt is wrapped in the error for a write that may be on disk though
	// it failed, and for every write after it.
	ErrInDoubt = fmt.Errorf("%w, and takes no more writes until blr is restarted", ErrDisk)
)

// Options are a Store's settings.
type Options struct {
	Horizon  time.Duration // how long a receipt is kept, at the least
	MaxBytes int64         // of the file; 0 is no limit
	Logger   *slog.Logger

	// Committed is told of each transaction: how long it took, and its error.
	Committed func(time.Duration, error)
}

// A Store is the file. Only one process at a time can open it.
type Store struct {
	options Options
	db      *bbolt.DB
	writes  *queue[*write]

	lastTx  int                   // the latest that is known to be on disk
	failure atomic.Pointer[error] // of the latest transaction

	closing     context.Context
	stop        context.CancelFunc
	compactions sync.WaitGroup
}

// A write is one share of a transaction.
type write struct {
	put func(*bbolt.Tx) error
	err error
}

// Open opens the store in dir, and creates both if need be.
func Open(dir string, options Options) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, fileName)
	db, err := openFile(path)
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, fmt.Errorf("another blr is serving %s; stop it, or use another directory", dir)
	} else if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", path, err)
	}
	s := &Store{options: options, db: db}
	s.writes = newQueue(s.commitWithinLimit)
	if options.MaxBytes > 0 {
		db.AllocSize = min(db.AllocSize, int(options.MaxBytes/growthSteps))
	}
	s.closing, s.stop = context.WithCancel(context.Background())
	if err := s.prepare(); err != nil {
		s.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	// A new file, or directory, lasts only once the directory above it is synced.
	for _, name := range []string{dir, filepath.Dir(filepath.Clean(dir))} {
		if f, err := os.Open(name); err == nil {
			_ = f.Sync() // not every system can
			f.Close()
		}
	}
	return s, nil
}

func openFile(path string) (*bbolt.DB, error) {
	if err := inspect(path); err != nil {
		return nil, err
	}
	return bbolt.Open(path, 0o600, &bbolt.Options{
		Timeout: lockTimeout,
		// A list of free pages would be written whole by every transaction.
		NoFreelistSync: true, FreelistType: bbolt.FreelistMapType,
	})
}

// prepare lays out a new file, or checks an old one. It needs no room in an old
// one, so that a server whose disk is full still starts and predicts.
func (s *Store) prepare() error {
	fresh := false
	err := s.db.View(func(tx *bbolt.Tx) error {
		s.lastTx = tx.ID()
		meta := tx.Bucket(metaBucket)
		if first, _ := tx.Cursor().First(); first == nil {
			fresh = true
			return nil
		} else if meta == nil {
			return errors.New("this is not a store of blr serve")
		}
		if found := string(meta.Get([]byte("version"))); found != strconv.Itoa(version) {
			return fmt.Errorf("the store is of version %q, and this blr reads up to version %d: upgrade blr", found, version)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if !fresh {
		s.dropOrphans()
		return nil
	}
	return s.update(func(tx *bbolt.Tx) error {
		for _, name := range [][]byte{metaBucket, objectBucket, snapshotBucket, logBucket, receiptBucket, expiryBucket} {
			if _, err := tx.CreateBucket(name); err != nil {
				return err
			}
		}
		return tx.Bucket(metaBucket).Put([]byte("version"), []byte(strconv.Itoa(version)))
	})
}

// Close abandons the snapshots in progress, which loses nothing, and closes the file.
func (s *Store) Close() error {
	s.stop()
	s.compactions.Wait()
	return s.db.Close()
}

// Health returns the error of the latest transaction.
func (s *Store) Health() error {
	if err := s.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Size returns the bytes of the file that are or have been in use.
func (s *Store) Size() (bytes int64) {
	_ = s.db.View(func(tx *bbolt.Tx) error { // fails only once closed
		bytes = tx.Size()
		return nil
	})
	return bytes
}

// Logs returns the stored objects, which are ready for use after [Log.Load].
func (s *Store) Logs() (logs []*Log, err error) {
	err = s.db.View(func(tx *bbolt.Tx) error {
		return tx.Bucket(objectBucket).ForEach(func(key, value []byte) error {
			var h head
			if err := json.Unmarshal(value, &h); err != nil || len(key) != len(id{}) {
				return fmt.Errorf("the store is damaged: the object %x is unreadable", key)
			}
			logs = append(logs, s.newLog(id(key), h.Kind, h.Name))
			return nil
		})
	})
	return logs, err
}

// update runs put in a transaction that it may share with others, and returns
// once that is on disk.
func (s *Store) update(put func(*bbolt.Tx) error) error {
	w := &write{put: put}
	s.writes.submit(w)
	return w.err
}

// commit stores the writes together, in a file of at most limit bytes; 0 is no limit.
func (s *Store) commit(limit int64, writes ...*write) error {
	err := s.Health()
	if !errors.Is(err, ErrInDoubt) {
		start := time.Now()
		err = s.transact(limit, writes)
		s.failure.Store(&err)
		s.options.Committed(time.Since(start), err)
	}
	return err
}

func (s *Store) transact(limit int64, writes []*write) error {
	var txID int
	err := s.db.Update(func(tx *bbolt.Tx) error {
		txID = tx.ID()
		if err := s.confine(tx, limit); err != nil {
			return err
		}
		for _, w := range writes {
			if err := w.put(tx); err != nil {
				return err
			}
		}
		return s.expire(tx, spareExpiries)
	})
	if err == nil {
		s.lastTx = txID
		return nil
	}
	// If only the last sync failed, the file shows a transaction that memory lacks.
	inDoubt := s.db.View(func(tx *bbolt.Tx) error {
		txID = tx.ID()
		return nil
	}) != nil || txID != s.lastTx
	if inDoubt {
		return fmt.Errorf("%w: %w", ErrInDoubt, err)
	}
	return DiskError(err)
}
