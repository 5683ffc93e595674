package source_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/blr-go/blr/internal/read/source"
)

func TestOnlyLibrariesPanicForDamage(t *testing.T) {
	var none []byte
	for name, c := range map[string]struct {
		step         func() error
		bug, damaged bool
	}{
		"our index":              {step: func() error { none[len(none)] = 0; return nil }, bug: true},
		"our use of the library": {step: func() error { _ = slices.Grow(none, -1); return nil }, bug: true},
		"a library's index":      {step: func() error { flatbuffers.GetUint32(none); return nil }, damaged: true},
		"an error":               {step: func() error { return io.ErrUnexpectedEOF }, damaged: true},
		"a limit":                {step: func() error { return source.Refuse("too large") }},
		"a limit, as a panic":    {step: func() error { panic(source.Abort{Err: source.Refuse("too large")}) }},
	} {
		err := source.Guard("Arrow", c.step)
		if err == nil || errors.Is(err, source.ErrBug) != c.bug || strings.Contains(err.Error(), "damaged") != c.damaged ||
			c.bug && !strings.Contains(err.Error(), "guard_test.go:") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
