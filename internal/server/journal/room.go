package journal

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const (
	// A limited file grows in so many steps, since bbolt refuses a step that would pass the limit.
	growthSteps = 128
	// A removal first copies the pages that it changes, so this part of a limit is kept for removals.
	removalShare = 32
	// expiriesWhenFull is how many old receipts one removal clears.
	expiriesWhenFull = 1024
)

// commitWithinLimit is how writes that add to the store are committed.
func (s *Store) commitWithinLimit(writes []*write) {
	limit := s.options.MaxBytes - s.options.MaxBytes/removalShare
	err := s.commit(limit, writes...)
	// Receipts expire along with other writes, so they could keep a store full for good.
	if errors.Is(err, ErrFull) && s.anyExpired() &&
		s.commit(0, &write{put: func(tx *bbolt.Tx) error { return s.expire(tx, expiriesWhenFull) }}) == nil {
		err = s.commit(limit, writes...)
	}
	for _, w := range writes {
		w.err = err
	}
}

// remove is update for what only frees room. No limit holds it back, and it
// shares its transaction with no write that one might.
func (s *Store) remove(put func(*bbolt.Tx) error) (err error) {
	s.writes.alone(func() { err = s.commit(0, &write{put: put}) })
	return err
}

// confine holds a transaction to a limit. Once removals have taken the file past
// that, an eighth stays free for the next, or each would take it further.
func (s *Store) confine(tx *bbolt.Tx, limit int64) error {
	s.db.MaxSize = int(limit)
	if size := tx.Size(); limit > 0 && size > limit && size-int64(s.db.Stats().FreeAlloc) > limit-limit/8 {
		return bolterrors.ErrMaxSizeReached
	}
	return nil
}

// DiskError wraps the failure of a write that left nothing behind in [ErrFull] or [ErrDisk].
func DiskError(err error) error {
	kind := ErrDisk
	switch {
	case errors.Is(err, bolterrors.ErrMaxSizeReached):
		kind, err = ErrFull, errors.New("the store has reached --max-disk; raise that, or delete a model")
	case noRoom(err):
		kind = ErrFull
	}
	return fmt.Errorf("%w, so nothing of this request was kept: %w", kind, err)
}

// noRoom goes by the text, which is all that bbolt keeps of a failure to grow its file.
func noRoom(err error) bool {
	causes := []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG}
	if runtime.GOOS == "windows" {
		causes = append(causes, 39, 112, 1295) // ERROR_HANDLE_DISK_FULL, ERROR_DISK_FULL, ERROR_DISK_QUOTA_EXCEEDED
	}
	return slices.ContainsFunc(causes, func(cause syscall.Errno) bool { return strings.HasSuffix(err.Error(), cause.Error()) })
}
