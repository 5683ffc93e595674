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

	"github.com/blr-go/blr/internal/server/journal"
	"github.com/cespare/xxhash/v2"
)

const (
	// A body above smallBody is large. Only so many are read at once, which
	// bounds the memory; the others wait.
	smallBody       = 64 << 10
	mostLargeBodies = 8

	maxJSONBody = 16 << 20 // of settings, features and rewards
)

// A body is what a request sent. Its start is in memory, and the rest, if there
// is any, arrives as it is read.
type body struct {
	server  *server
	request *http.Request
	key     string // the Idempotency-Key, if any
	head    []byte
	whole   bool     // head is all of it
	large   bool     // it holds one of the server's places for large bodies
	spooled *os.File // all of it, if not nil

	mu     sync.Mutex // a scan that fails may leave a read in progress
	rest   io.Reader
	digest *xxhash.Digest // nil without an Idempotency-Key
	err    error          // that ended the reading
}

// readBody reads all of a small body, or the start of a large one. The caller
// closes it.
func (s *server) readBody(w http.ResponseWriter, r *http.Request, limit int64) (*body, error) {
	if limit = min(limit, s.MaxBody); r.ContentLength > limit {
		return nil, explainRead(&http.MaxBytesError{Limit: limit})
	}
	b := &body{server: s, request: r, rest: r.Body}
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
	if err := b.buffer(smallBody); err != nil || b.whole {
		return b, err
	}
	ctx, cancel := b.context()
	defer cancel()
	select {
	case s.large <- struct{}{}:
		b.large = true
		return b, nil
	case <-ctx.Done():
		return nil, refuse(http.StatusServiceUnavailable, "other large requests kept the server busy; try again")
	}
}

// context ends with the request, or with the time that its work may take.
func (b *body) context() (context.Context, context.CancelFunc) {
	return context.WithTimeout(b.request.Context(), b.server.Timeout)
}

// close takes what is left, since most clients read no reply until they have sent it all.
func (b *body) close() {
	if b.large {
		<-b.server.large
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
		n, err = b.rest.Read(p)
		b.err = explainRead(err)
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

// buffer extends the head until it is whole, or longer than limit.
func (b *body) buffer(limit int64) error {
	if b.whole {
		return nil
	}
	if size := b.request.ContentLength; size >= 0 && size <= smallBody {
		b.head, b.whole = make([]byte, size), true
		_, err := io.ReadFull(b, b.head)
		return err
	}
	head := bytes.NewBuffer(b.head)
	_, err := head.ReadFrom(io.LimitReader(b, limit+1-int64(len(b.head))))
	b.head, b.whole = head.Bytes(), int64(head.Len()) <= limit
	return err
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
	return io.MultiReader(bytes.NewReader(b.head), readAhead(b.request.Context(), b))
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
		return cmp.Or(b.drain(), journal.DiskError(err))
	}
	return nil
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
