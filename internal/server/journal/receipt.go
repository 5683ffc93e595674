package journal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.etcd.io/bbolt"
)

// ErrKeyReused is the error for a key that came before with another request.
var ErrKeyReused = errors.New("this Idempotency-Key came before with another request; give each request its own")

// A Receipt makes a write count once, however often it is tried.
type Receipt struct {
	Key    string // if empty, every try counts
	Alias  string // another spelling, under which an earlier release may have kept the key
	Digest uint64 // of the request
	Reply  []byte // kept with the write

	// Replayed is set, and Reply replaced by the first, if the write was made before.
	Replayed bool
}

// spareExpiries is how many old receipts any transaction clears, beside those
// that make room for new ones. It lets the file catch up after a busy day.
const spareExpiries = 16

// recall looks for earlier writes with the receipts' keys.
func (l *Log) recall(receipts []*Receipt) (reused []bool, err error) {
	reused = make([]bool, len(receipts))
	if !slices.ContainsFunc(receipts, func(r *Receipt) bool { return r.Key != "" }) {
		return reused, nil
	}
	err = l.store.db.View(func(tx *bbolt.Tx) error {
		bucket := tx.Bucket(receiptBucket)
		for i, r := range receipts {
			for _, key := range []string{r.Key, r.Alias} {
				if kept := bucket.Get(append(l.id[:], key...)); len(kept) >= 8 && (!r.Replayed || reused[i]) {
					reused[i] = binary.BigEndian.Uint64(kept) != r.Digest
					r.Reply, r.Replayed = bytes.Clone(kept[8:]), true
				}
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDisk, err)
	}
	return reused, nil
}

// keep stores the receipts that have keys.
func (l *Log) keep(tx *bbolt.Tx, receipts ...*Receipt) error {
	bucket, expiry, kept := tx.Bucket(receiptBucket), tx.Bucket(expiryBucket), 0
	expiry.FillPercent = 1 // it only ever grows at its end
	now := binary.BigEndian.AppendUint64(nil, uint64(time.Now().UnixNano()))
	for _, r := range receipts {
		if r.Key == "" {
			continue
		}
		key := append(l.id[:], r.Key...)
		value := append(binary.BigEndian.AppendUint64(nil, r.Digest), r.Reply...)
		if err := errors.Join(bucket.Put(key, value), expiry.Put(slices.Concat(now, key), nil)); err != nil {
			return err
		}
		kept++
	}
	return l.store.expire(tx, 2*kept)
}

// expired returns up to so many keys of expiry that have passed the horizon.
func (s *Store) expired(tx *bbolt.Tx, most int) (due [][]byte) {
	oldest := time.Now().Add(-s.options.Horizon).UnixNano()
	cursor := tx.Bucket(expiryBucket).Cursor()
	for key, _ := cursor.First(); len(due) < most && len(key) > 8 && int64(binary.BigEndian.Uint64(key)) < oldest; key, _ = cursor.Next() {
		due = append(due, key)
	}
	return due
}

func (s *Store) anyExpired() (found bool) {
	_ = s.db.View(func(tx *bbolt.Tx) error { // fails only once closed
		found = tx.Bucket(expiryBucket) != nil && len(s.expired(tx, 1)) > 0
		return nil
	})
	return found
}

// expire removes up to so many receipts that have passed the horizon.
func (s *Store) expire(tx *bbolt.Tx, most int) error {
	for _, key := range s.expired(tx, most) {
		if err := errors.Join(tx.Bucket(receiptBucket).Delete(key[8:]), tx.Bucket(expiryBucket).Delete(key)); err != nil {
			return err
		}
	}
	return nil
}
