package lines

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/blr-go/blr/internal/read/source"
)

// Decoded returns the text of in as UTF-8, if the options name its encoding.
// It leaves in them the name that a model should remember.
func Decoded(in *bufio.Reader, o *source.Options) (*bufio.Reader, error) {
	if o.Encoding == "" {
		return in, nil
	}
	encoding, err := htmlindex.Get(o.Encoding)
	if err != nil {
		return nil, fmt.Errorf("Options.Encoding must be a name such as windows-1252, iso-8859-2 or shift_jis, not %q", o.Encoding)
	}
	o.Encoding, _ = htmlindex.Name(encoding) // cannot fail for one that Get returns
	if o.Encoding == "utf-8" {
		return in, nil // the decoder would hide bad bytes
	}
	return bufio.NewReader(encoding.NewDecoder().Reader(in)), nil
}

// Respelt returns delimited text with the quotes of RFC 4180 in place of
// backslashes, and with a remembered encoding undone. That applies only to lines
// that are not UTF-8, since a later file may well be.
func Respelt(text io.Reader, o source.Options) io.Reader {
	name := o.Remembered.Encoding
	if encoding, err := htmlindex.Get(name); err == nil && o.Encoding == "" && !strings.HasPrefix(name, "utf-") {
		decoder := encoding.NewDecoder()
		text = newRewriter(text, func(dst, line []byte) []byte {
			if !utf8.Valid(line) {
				line, _ = decoder.Bytes(line) // it replaces what it cannot decode
			}
			return append(dst, line...)
		})
	}
	if !o.BackslashQuotes {
		return text
	}
	quoted := false
	return newRewriter(text, func(dst, line []byte) []byte {
		for i := 0; i < len(line); i++ {
			switch rest := string(line[i:min(i+2, len(line))]); {
			case quoted && rest == `\"`:
				dst, i = append(dst, '"'), i+1
			case quoted && rest == `\\`:
				i++
			case line[i] == '"':
				quoted = !quoted
			}
			dst = append(dst, line[i])
		}
		return dst
	})
}

// A rewriter changes text a line at a time.
type rewriter struct {
	lines   *bufio.Scanner
	rewrite func(dst, line []byte) []byte
	ready   bytes.Buffer
}

func newRewriter(src io.Reader, rewrite func(dst, line []byte) []byte) *rewriter {
	lines := bufio.NewScanner(src)
	lines.Buffer(nil, source.MaxRowBytes)
	lines.Split(func(text []byte, last bool) (int, []byte, error) {
		if !last {
			text = wholeLines(text)
		}
		if len(text) == 0 {
			return 0, nil, nil
		}
		return len(text), text, nil
	})
	return &rewriter{lines: lines, rewrite: rewrite}
}

func (r *rewriter) Read(p []byte) (int, error) {
	if r.ready.Len() == 0 {
		if !r.lines.Scan() {
			if errors.Is(r.lines.Err(), bufio.ErrTooLong) {
				return 0, source.ErrLongRow
			}
			return 0, cmp.Or(r.lines.Err(), io.EOF)
		}
		for line := range bytes.Lines(r.lines.Bytes()) {
			r.ready.Write(r.rewrite(r.ready.AvailableBuffer(), line))
		}
	}
	return r.ready.Read(p)
}
