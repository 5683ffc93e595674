package source

import (
	"errors"
	"fmt"
	"io"
)

// Guard runs a step in reading a binary format. Such code follows the offsets
// that a file states, so a panic in it means that the file is damaged.
func Guard(format string, step func() error) error {
	err := Recovered(step)
	if err != nil && err != io.EOF { //nolint:errorlint // a wrapped EOF is a file cut short
		return fmt.Errorf("cannot read this %s file, which may be damaged or incomplete: %w", format, err)
	}
	return err
}

// Recovered turns a panic into an error.
func Recovered(step func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("its sizes and offsets do not agree with its content")
		}
	}()
	return step()
}
