//go:build !windows

package follow

import (
	"io/fs"
	"os"
	"syscall"
)

func openShared(path string) (*os.File, error) { return os.Open(path) }

func inode(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }
