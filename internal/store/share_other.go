//go:build !unix

package store

import (
	"io/fs"
	"os"
)

// shareAs does nothing: here a new file has the access rules of its folder.
func shareAs(*os.File, fs.FileInfo, fs.FileMode) {}
