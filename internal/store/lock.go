package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Patience is how long a command waits for another writer of its file.
const Patience = 10 * time.Second

// Lock makes the caller the only writer of path until it calls unlock, or dies.
// It waits for another writer until ctx ends. The lock is on a file beside path,
// since each Write gives path a new one.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if special(path) {
		return func() {}, nil
	}
	dir, name := filepath.Split(resolve(path))
	for {
		lock, err := tryLock(filepath.Join(dir, "."+name+".lock"))
		if err != nil {
			return nil, fmt.Errorf("cannot write %s: %w", path, cause(err))
		} else if lock != nil {
			return func() {
				os.Remove(lock.Path())
				lock.Close()
			}, nil
		}
		select {
		case <-time.After(5 * time.Millisecond):
		case <-ctx.Done():
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				return nil, fmt.Errorf("another blr is writing %s; stop it or let it finish, and try again", path)
			}
			return nil, fmt.Errorf("cannot write %s: %w", path, ctx.Err())
		}
	}
}

// tryLock locks the file at path, or returns nil if another writer has it.
//
// NFS locks only a file that is open for writing, so the file is made writable
// by whoever may write in its folder. One that is not is still locked where the
// system allows, or a teammate's crash would bar everybody else.
func tryLock(path string) (*flock.Flock, error) {
	if f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err == nil {
		if folder, err := os.Stat(filepath.Dir(path)); err == nil {
			shareAs(f, folder, folder.Mode()&0o666|0o644)
		}
		f.Close()
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	lock := flock.New(path, flock.SetFlag(os.O_RDWR))
	locked, err := lock.TryLock()
	if errors.Is(err, fs.ErrPermission) {
		lock = flock.New(path, flock.SetFlag(os.O_RDONLY))
		locked, err = lock.TryLock()
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// The last holder removes the file, and a lock on a removed one guards nothing.
	if held, err := lock.Stat(); locked && err == nil && is(path, held) {
		return lock, nil
	}
	return nil, lock.Close()
}
