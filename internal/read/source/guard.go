package source

import (
	"errors"
	"fmt"
	"io"
	"path"
	"reflect"
	"runtime"
	"strings"
)

// ErrBug is a panic in blr's own code. No input excuses one.
var ErrBug = errors.New("this is a bug in blr, and no fault of the file")

// ErrOffsets stands for a panic in a library.
var ErrOffsets = errors.New("its sizes and offsets do not agree with its content")

// A refusal turns away a file that may well be valid.
type refusal struct{ error }

// Refuse returns an error that Guard does not call damage: a limit, or a feature that blr lacks.
func Refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// An Abort is a panic by which our code fails where a library that called it takes no error.
type Abort struct{ Err error }

func (a Abort) Error() string { return a.Err.Error() }
func (a Abort) Unwrap() error { return a.Err }

// Guard runs a step in reading a binary format, and says of its errors that the
// file may be damaged. Libraries follow the offsets that a file states, so that
// goes for their panics too.
func Guard(format string, step func() error) error {
	err := Recovered(step)
	if err == nil || err == io.EOF || errors.Is(err, ErrBug) || errors.As(err, new(refusal)) { //nolint:errorlint // a wrapped EOF is a file cut short
		return err
	}
	return fmt.Errorf("cannot read this %s file, which may be damaged or incomplete: %w", format, err)
}

// Recovered turns a panic into an error, which is ErrBug unless a library panicked.
func Recovered(step func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case Abort:
			err = cause.Err
		default:
			if at, ours := culprit(); ours {
				err = fmt.Errorf("%w: %v, at %s:%d", ErrBug, cause, path.Base(at.File), at.Line)
			} else {
				err = ErrOffsets
			}
		}
	}()
	return step()
}

// culprit finds, for a deferred function, the innermost call that led to its
// panic. The standard library is passed over: it panics only when misused.
func culprit() (at runtime.Frame, ours bool) {
	const ownCalls = 3 // runtime.Callers, culprit and the deferred function
	module, _, _ := strings.Cut(reflect.TypeFor[refusal]().PkgPath(), "internal/")
	var calls [64]uintptr
	frames := runtime.CallersFrames(calls[:runtime.Callers(ownCalls, calls[:])])
	for more := true; more; {
		at, more = frames.Next()
		if host, _, ok := strings.Cut(at.Function, "/"); ok && strings.Contains(host, ".") {
			return at, strings.HasPrefix(at.Function, module)
		}
	}
	return at, true
}
