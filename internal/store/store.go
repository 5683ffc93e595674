// Package store replaces files so that no crash, full disk or second
// writer can damage them.
package store

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/rogpeppe/go-internal/robustio"
)

// Write puts at path what write produces: all of it, or after an error nothing.
// It follows a link, keeps a file's permissions and group, and writes straight
// to a device or pipe, which cannot be replaced.
func Write(path string, write func(io.Writer) error) error {
	var content pieces
	if err := write(&content); err != nil {
		return err
	}
	if special(path) {
		return os.WriteFile(path, slices.Concat(content...), 0o666)
	}
	if err := replace(resolve(path), content); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, cause(err))
	}
	return nil
}

// pieces holds what is written to it. Unlike a buffer that doubles, it copies nothing twice.
type pieces [][]byte

func (list *pieces) Write(p []byte) (int, error) {
	const least = 32 << 10
	if last := len(*list) - 1; last >= 0 && len((*list)[last]) < least {
		(*list)[last] = append((*list)[last], p...)
	} else {
		*list = append(*list, slices.Clone(p))
	}
	return len(p), nil
}

// replace renames a new file over path. The new file starts in path's folder,
// so that it inherits what the folder hands down: a group, or access rules.
func replace(path string, content pieces) error {
	dir := filepath.Dir(path)
	perm := fs.FileMode(0o666)
	old, err := os.Stat(path)
	exists := err == nil
	if exists {
		perm = 0o600 // nobody may open it before it has the old file's permissions
	}
	f, err := os.OpenFile(filepath.Join(dir, ".blr-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	if exists {
		shareAs(f, old, old.Mode().Perm())
	}
	for i := 0; i < len(content) && err == nil; i++ {
		_, err = f.Write(content[i])
	}
	if err = cmp.Or(err, f.Sync(), f.Close()); err == nil {
		err = robustio.Rename(f.Name(), path) // on Windows, this waits for a reader to finish
	}
	if err != nil {
		os.Remove(f.Name())
		return err
	}
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync() // makes the rename last; not every system can
		folder.Close()
	}
	return nil
}

// cause strips an error of the temporary name that it happened to.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}

func special(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}

func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// Same reports whether two paths lead to one regular file.
func Same(a, b string) bool {
	info, err := os.Stat(b)
	return err == nil && is(a, info)
}

func is(path string, other fs.FileInfo) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && os.SameFile(info, other)
}

// NotAnInput returns an error if output is one of the inputs, or the file that
// standard input comes from.
func NotAnInput(output string, inputs []string, stdin io.Reader) error {
	clash := false
	if f, ok := stdin.(*os.File); ok {
		info, err := f.Stat()
		clash = err == nil && is(output, info)
	}
	for _, input := range inputs {
		clash = clash || Same(output, input)
	}
	if clash {
		return fmt.Errorf("%s is also an input, and would be lost; write to another file", output)
	}
	return nil
}

// OnlyAModel returns an error if writing a model to path would destroy
// something else, as a slip such as "-o *.csv" would.
func OnlyAModel(path string) error {
	if special(path) {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil //nolint:nilerr // there is nothing to lose, or Write will say what is wrong
	}
	defer f.Close()
	start, err := io.ReadAll(io.LimitReader(f, 256))
	if err == nil && len(start) > 0 && !bytes.Contains(start, []byte(`"blr-model"`)) {
		return fmt.Errorf("%s is not a blr model, and would be lost; remove it, or write to another file", path)
	}
	return err
}
