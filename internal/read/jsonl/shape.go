package jsonl

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/blr-go/blr/internal/read/lines"
	"github.com/blr-go/blr/internal/read/source"
)

// The shapes of JSON input.
const (
	notJSON       = iota
	objectPerLine // JSON Lines
	freeForm      // an array of objects, or objects spread over lines
)

func isJSONComment(line []byte) bool {
	return bytes.HasPrefix(line, []byte("#")) || lines.IsFence(line) || bytes.HasPrefix(line, []byte("//"))
}

// jsonShape returns the shape of the input, and the size of any comments above it.
func jsonShape(in *bufio.Reader) (shape, comments int) {
	var opening []byte
	shape = objectPerLine
	for n := 1; ; n++ {
		head, _ := in.Peek(n)
		if len(head) < n {
			return notJSON, 0
		}
		if line := head[comments:]; isJSONComment(line) || bytes.HasPrefix([]byte("``"), line) || string(line) == "/" {
			if head[n-1] == '\n' {
				comments = n
			}
			continue
		}
		if b := head[n-1]; b == '\n' && len(opening) > 0 {
			shape = freeForm
		} else if !isJSONSpace(b) {
			opening = append(opening, b)
		}
		switch string(opening) {
		case "", "[", "{":
		case `{"`, "{}":
			return shape, comments
		case "[{", "[]":
			return freeForm, comments
		default:
			return notJSON, 0
		}
	}
}

// objectLines rewrites free-form JSON with one object on each line.
type objectLines struct {
	limit   io.LimitedReader
	decoder *json.Decoder
	depth   int // 1 inside the outer array
	objects int
	lines   bytes.Buffer
}

func newObjectLines(src io.Reader) *objectLines {
	o := &objectLines{limit: io.LimitedReader{R: src}}
	o.decoder = json.NewDecoder(&o.limit)
	return o
}

func (o *objectLines) Read(p []byte) (int, error) {
	for o.lines.Len() == 0 {
		o.limit.N = source.MaxRowBytes
		switch err := o.advance(); {
		case err == nil:
		case o.limit.N == 0:
			return 0, source.ErrLongRow
		case errors.Is(err, io.EOF) && o.depth == 0:
			return 0, io.EOF
		case errors.Is(err, io.EOF):
			return 0, io.ErrUnexpectedEOF
		default:
			return 0, fmt.Errorf("object %d is not valid JSON: %w", o.objects+1, err)
		}
	}
	return o.lines.Read(p)
}

// advance takes a bracket of the outer array, or one object.
func (o *objectLines) advance() error {
	if more := o.decoder.More(); !more || o.depth == 0 && o.atArray() {
		_, err := o.decoder.Token()
		if err == nil {
			o.depth = truth(more)
		}
		return err
	}
	var object json.RawMessage
	if err := o.decoder.Decode(&object); err != nil {
		return err
	}
	o.objects++
	// A valid object has line ends only between its tokens.
	o.lines.Write(bytes.ReplaceAll(object, []byte("\n"), []byte(" ")))
	return o.lines.WriteByte('\n')
}

func (o *objectLines) atArray() bool {
	ahead, _ := io.ReadAll(o.decoder.Buffered()) // cannot fail: the bytes are in memory
	return bytes.HasPrefix(bytes.TrimSpace(ahead), []byte("["))
}
