package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/blr-go/blr/internal/server/journal"
	"github.com/cespare/xxhash/v2"
)

const (
	smallBody   = 64 << 10 // is read whole before anything looks at it
	maxJSONBody = 16 << 20 // of settings, features and rewards
	// jsonGrowth is the most bytes that one of JSON becomes: a short member of an
	// object takes a name, a value and a slot in a map.
	jsonGrowth = 16
)

// A body is what a request sent. Its start is in memory, and the rest, if there
// is any, arrives as it is read.
type body struct {
	server  *server
	request *http.Request
	client  *client
	memory  *account
	key     string // the Idempotency-Key, if any
	head    []byte
	whole   bool     // head is all of it
	spooled *os.File // all of it, if not nil
	ahead   *ahead

	mu     sync.Mutex // a scan that fails may leave a read in progress
	rest   io.Reader
	digest *xxhash.Digest // nil without an Idempotency-Key
	err    error          // that ended the reading
	ended  atomic.Bool    // err is set
}

// readBody reads all of a small body, or the start of a large one. The caller
// closes it.
func (s *server) readBody(w http.ResponseWriter, r *http.Request, limit int64) (*body, error) {
	if limit = min(limit, s.MaxBody); r.ContentLength > limit {
		return nil, explainRead(&http.MaxBytesError{Limit: limit})
	}
	b := &body{server: s, request: r, client: &w.(*observed).client, memory: memoryOf(w), rest: r.Body}
	if r.ContentLength < 0 {
		b.rest = http.MaxBytesReader(w, r.Body, limit)
	}
	var err error
	if b.key, err = readKey(r.Header); err != nil {
		return nil, err
	} else if b.key != "" {
		b.digest = xxhash.New()
		_, _ = b.digest.WriteString(r.URL.Path + "?" + r.URL.RawQuery + "\n") // never fails
	}
	if err := b.buffer(smallBody); err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

// context ends with the request, or with the time that its work may take.
func (b *body) context() (context.Context, context.CancelFunc) {
	return context.WithTimeout(b.request.Context(), b.server.Timeout)
}

// close takes what is left, since most clients read no reply until they have sent
// it all. Something is left only of a request that has failed, and that needs no memory.
func (b *body) close() {
	if b.ahead != nil {
		b.ahead.close()
		b.ahead = nil
	}
	if !b.whole && !b.ended.Load() {
		b.head = nil
		b.memory.close()
		_ = b.drain()
	}
	if b.spooled != nil {
		b.spooled.Close()
		os.Remove(b.spooled.Name())
	}
}

// Read reads on from the head.
func (b *body) Read(p []byte) (n int, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err == nil {
		n, err = b.client.read(b.rest, p)
		b.err = explainRead(err)
		b.ended.Store(err != nil)
	}
	if b.digest != nil {
		_, _ = b.digest.Write(p[:n]) // never fails
	}
	return n, b.err
}

func explainRead(err error) error {
	if err == nil || err == io.EOF { //nolint:errorlint // readers compare it so
		return err
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refuse(http.StatusRequestEntityTooLarge, "the body passes the limit of %d bytes; send it in parts", tooLarge.Limit)
	}
	return fmt.Errorf("the body did not arrive whole: %w", err)
}

// buffer extends the head until it is whole, or longer than limit. It takes
// memory as bytes arrive, and not on the word of Content-Length.
func (b *body) buffer(limit int64) error {
	for !b.whole && int64(len(b.head)) <= limit {
		size := min(max(4*int64(len(b.head)), smallBody), limit) + 1
		if promised := b.request.ContentLength; promised >= 0 {
			size = min(size, promised+1) // the last byte finds the end
		}
		if err := b.memory.take(size); err != nil {
			return err
		}
		head := append(make([]byte, 0, size), b.head...)
		b.memory.give(int64(cap(b.head)))
		n, err := fill(b, head[len(head):size])
		b.head, b.whole = head[:len(head)+n], err == io.EOF //nolint:errorlint // readers compare it so
		if err != nil && !b.whole {
			return err
		}
	}
	return nil
}

// open returns a reader of the body from its start. Unless the body is whole
// there can be only one.
func (b *body) open() io.Reader {
	switch {
	case b.spooled != nil:
		return b.spooled
	case b.whole:
		return bytes.NewReader(b.head)
	}
	b.ahead = readAhead(b, b.memory)
	return io.MultiReader(bytes.NewReader(b.head), b.ahead)
}

// drain reads to the end, and so completes the digest.
func (b *body) drain() error {
	if b.whole {
		return nil
	}
	_, err := io.Copy(io.Discard, b)
	return err
}

// spool moves a body that is still arriving to a temporary file, so that no lock
// is held while a client is slow.
func (b *body) spool() (err error) {
	if b.whole {
		return nil
	}
	from := b.open()
	if b.spooled, err = os.CreateTemp(b.server.Data, "upload-"); err != nil {
		return journal.DiskError(err)
	}
	os.Remove(b.spooled.Name()) // where an open file can be removed, it then goes even after a crash
	if _, err = io.Copy(b.spooled, from); err == nil {
		_, err = b.spooled.Seek(0, io.SeekStart)
	}
	if err != nil {
		return b.explain(journal.DiskError(err))
	}
	return nil
}

// explain returns why a reader of the body failed: for lack of memory, if there was
// one, or because the body did. A reader may take either for damage.
func (b *body) explain(err error) error {
	if refusal := b.memory.refusal.Load(); refusal != nil {
		return *refusal
	}
	if b.ended.Load() && b.err != io.EOF { //nolint:errorlint // readers compare it so
		return b.err
	}
	return err
}

// receipt identifies the request, once all of its body has been read.
func (b *body) receipt() *journal.Receipt {
	if b.digest == nil {
		return &journal.Receipt{}
	}
	return &journal.Receipt{Key: b.key, Alias: quoteKey(b.key), Digest: b.digest.Sum64()}
}

// opening returns the body without any leading space or byte order mark.
func (b *body) opening() []byte {
	return bytes.TrimLeft(bytes.TrimPrefix(b.head, []byte("\uFEFF")), " \t\r\n")
}

// noRows reports whether the body is an empty JSON array.
func (b *body) noRows() bool {
	rest, isArray := bytes.CutPrefix(b.opening(), []byte("["))
	return b.whole && isArray && string(bytes.TrimSpace(rest)) == "]"
}

// readJSON reads a body that is one JSON value, or is empty for {}.
func (s *server) readJSON(w http.ResponseWriter, r *http.Request) (text []byte, receipt *journal.Receipt, err error) {
	b, err := s.readBody(w, r, maxJSONBody)
	if err != nil {
		return nil, nil, err
	}
	defer b.close()
	if err := b.buffer(maxJSONBody); err != nil {
		return nil, nil, err
	}
	if err := b.memory.take(jsonGrowth * int64(len(b.head))); err != nil {
		return nil, nil, err
	}
	if text = b.opening(); len(text) == 0 {
		text = []byte("{}")
	}
	return text, b.receipt(), nil
}

// decodeJSON is json.Unmarshal that refuses unknown fields, and names the field at fault.
func decodeJSON(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil && len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0 {
		err = errors.New("more follows the first value")
	}
	if err == nil {
		return nil
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:]
		return badField(field, "%s cannot take a JSON %s; /openapi.json says what it takes", cmp.Or(field, "the body"), wrong.Value)
	}
	if name, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		return badField(strings.Trim(name, `"`), "there is no field %s; /openapi.json lists those that there are", name)
	}
	return fmt.Errorf("the body is not valid JSON: %w", err)
}
