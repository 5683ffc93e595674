//go:build unix

package store

import (
	"io/fs"
	"os"
	"syscall"
)

// shareAs gives f the owner and group of like, as far as the system allows, and
// then perm. A group that is not like's gets no more than everybody does.
func shareAs(f *os.File, like fs.FileInfo, perm fs.FileMode) {
	owner := like.Sys().(*syscall.Stat_t)
	if f.Chown(int(owner.Uid), int(owner.Gid)) != nil && f.Chown(-1, int(owner.Gid)) != nil {
		perm &= 0o707 | perm<<3
	}
	_ = f.Chmod(perm) // some file systems have no permissions
}
