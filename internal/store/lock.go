package store

import (
	"context"
	"errors"
	"fmt"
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
		lock := flock.New(filepath.Join(dir, "."+name+".lock"), flock.SetPermissions(0o666))
		if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
			return nil, fmt.Errorf("another blr is writing %s; stop it or let it finish, and try again", path)
		} else if err != nil {
			return nil, fmt.Errorf("cannot write %s: %w", path, cause(err))
		}
		// The last holder removes the file, and a lock on a removed one guards nothing.
		if held, err := lock.Stat(); err == nil && is(lock.Path(), held) {
			return func() {
				os.Remove(lock.Path())
				lock.Close()
			}, nil
		}
		lock.Close()
	}
}
