package journal

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"go.etcd.io/bbolt"
)

const (
	// stepBytes is the most of a snapshot that one transaction writes, so that other
	// writes never wait long behind it.
	stepBytes = 1 << 20
	// A part is small because bbolt needs adjacent free pages for each, and copies
	// a value whenever its neighbour changes.
	partBytes = 64 << 10
)

// An id names an object or a snapshot. It is random, so that an object inherits
// no receipts from a deleted one of the same name.
type id [8]byte

func newID() (i id) {
	_, _ = rand.Read(i[:]) // never fails
	return i
}

// at returns the key of the nth part of a snapshot, or record of a log.
func (i id) at(n uint64) []byte { return binary.BigEndian.AppendUint64(i[:], n) }

// A head says where an object's state is.
type head struct {
	Kind     string `json:"kind"`
	Name     string `json:"name"`
	Snapshot []byte `json:"snapshot"`
	Through  uint64 `json:"through"` // the last record of the log that the snapshot holds
}

func (l *Log) head(tx *bbolt.Tx) (h head, found bool) {
	return h, json.Unmarshal(tx.Bucket(objectBucket).Get(l.id[:]), &h) == nil
}

// seal appends a checksum, which bbolt has only for its own root.
func seal(value []byte) []byte {
	return binary.BigEndian.AppendUint32(value, crc32.ChecksumIEEE(value))
}

// each visits, in order, the values under an id. They must be numbered from first on.
func each(bucket *bbolt.Bucket, owner []byte, first uint64, visit func(value []byte) error) error {
	cursor := bucket.Cursor()
	for key, value := cursor.Seek(owner); bytes.HasPrefix(key, owner); key, value = cursor.Next() {
		end := len(value) - crc32.Size
		if len(owner) != len(id{}) || !bytes.Equal(key, id(owner).at(first)) {
			return errors.New("the store is damaged: a record is missing")
		}
		if end < 0 || crc32.ChecksumIEEE(value[:end]) != binary.BigEndian.Uint32(value[end:]) {
			return errors.New("the store is damaged: a record fails its checksum")
		}
		if err := visit(value[:end]); err != nil {
			return err
		}
		first++
	}
	return nil
}

// drop removes the values under an id, up to and including number last.
func drop(bucket *bbolt.Bucket, owner []byte, last uint64) error {
	var keys [][]byte
	cursor := bucket.Cursor()
	for key, _ := cursor.Seek(owner); bytes.HasPrefix(key, owner) && binary.BigEndian.Uint64(key[len(id{}):]) <= last; key, _ = cursor.Next() {
		keys = append(keys, key)
	}
	for _, key := range keys {
		if err := bucket.Delete(key); err != nil {
			return err
		}
	}
	return nil
}

// all is past the number of any part or record.
const all = 1<<64 - 1

// A snapshot stores what is written to it, in parts. It counts for nothing until
// a head names it.
type snapshot struct {
	store   *Store
	id      id
	parts   uint64
	pending []byte
	bytes   int64
}

func (s *snapshot) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if len(s.pending) == stepBytes {
			if err := s.store.closing.Err(); err != nil {
				return 0, err
			}
			if err := s.store.update(s.putPending); err != nil {
				return 0, err
			}
			s.parts, s.pending = s.parts+stepBytes/partBytes, s.pending[:0]
		}
		n := min(len(rest), stepBytes-len(s.pending))
		s.pending, rest = append(s.pending, rest[:n]...), rest[n:]
	}
	s.bytes += int64(len(p))
	return len(p), nil
}

func (s *snapshot) putPending(tx *bbolt.Tx) error {
	n := s.parts
	for part := range slices.Chunk(s.pending, partBytes) {
		if err := tx.Bucket(snapshotBucket).Put(s.id.at(n), seal(part)); err != nil {
			return err
		}
		n++
	}
	return nil
}

func (s *snapshot) discard(tx *bbolt.Tx) error { return drop(tx.Bucket(snapshotBucket), s.id[:], all) }

// writeSnapshot makes what save writes the object's state as of a record of its
// log, unless a later snapshot or a deletion has got there first. Through 0 it
// creates the object.
func (l *Log) writeSnapshot(save func(io.Writer) error, through uint64, receipt *Receipt) error {
	s := &snapshot{store: l.store, id: newID()}
	err := save(s)
	if err == nil {
		err = l.store.update(func(tx *bbolt.Tx) error {
			old, found := l.head(tx)
			if through > 0 && (!found || old.Through >= through) {
				return s.discard(tx)
			}
			value, err := json.Marshal(head{l.Kind, l.Name, s.id[:], through})
			if found {
				err = errors.Join(err, drop(tx.Bucket(snapshotBucket), old.Snapshot, all), drop(tx.Bucket(logBucket), l.id[:], through))
			}
			return errors.Join(err, s.putPending(tx), tx.Bucket(objectBucket).Put(l.id[:], value), l.keep(tx, receipt))
		})
	}
	if err == nil {
		l.snapshotBytes.Store(s.bytes)
	} else if s.parts > 0 {
		_ = l.store.remove(s.discard) // or else the next start does
	}
	return err
}

// dropOrphans removes the parts of snapshots that a crash cut short.
func (s *Store) dropOrphans() {
	var orphans []id
	err := s.db.View(func(tx *bbolt.Tx) error {
		named := map[string]bool{}
		err := tx.Bucket(objectBucket).ForEach(func(_, value []byte) error {
			var h head
			err := json.Unmarshal(value, &h)
			named[string(h.Snapshot)] = true
			return err
		})
		cursor := tx.Bucket(snapshotBucket).Cursor()
		for key, _ := cursor.First(); len(key) >= len(id{}); key, _ = cursor.Seek(id(key).at(all)) {
			if !named[string(key[:len(id{})])] {
				orphans = append(orphans, id(key))
			}
		}
		return err
	})
	for i := 0; i < len(orphans) && err == nil; i++ {
		err = s.remove((&snapshot{id: orphans[i]}).discard)
	}
	if err != nil {
		s.options.Logger.Warn("unfinished snapshots stay in the store", "error", err)
	}
}
