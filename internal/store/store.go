// Package store reads and replaces files so that no crash, full disk or second
// writer can damage them.
package store

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/blr-go/blr/formula"
	"github.com/google/renameio/v2/maybe"
)

// Load reads the model file at path.
func Load(path string) (*formula.Model, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	m, err := formula.Load(bufio.NewReaderSize(f, 1<<16))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Write puts at path what write produces: all of it, or after an error nothing.
// It follows a link, keeps a file's permissions, and writes straight to a
// device or pipe, which cannot be replaced.
func Write(path string, write func(io.Writer) error) error {
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	if special(path) {
		return os.WriteFile(path, content.Bytes(), 0o666)
	}
	path = resolve(path)
	if err := maybe.WriteFile(path, content.Bytes(), 0o666); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, cause(err))
	}
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync() // makes the rename last; not every system can
		dir.Close()
	}
	return nil
}

// cause strips an error of the temporary name that it happened to.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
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
