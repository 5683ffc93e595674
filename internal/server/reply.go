package server

import (
	"bufio"
	"io"
	"net/http"

	"github.com/blr-go/blr/internal/server/journal"
)

// marshalCopies is how many times its text json.Marshal may hold: a buffer that doubles, and a copy.
const marshalCopies = 3

// The media types of replies, as a header holds them.
var (
	jsonType  = []string{"application/json"}
	linesType = []string{"application/x-ndjson"}
	csvType   = []string{"text/csv; charset=utf-8"}
)

func answer(w http.ResponseWriter, mediaType []string, parts ...[]byte) error {
	w.Header()["Content-Type"] = mediaType
	for _, part := range parts {
		_, _ = w.Write(part) // fails only if the client has gone
	}
	return nil
}

// acknowledge answers a write that is on disk.
func acknowledge(w http.ResponseWriter, receipt *journal.Receipt) error {
	if receipt.Replayed {
		w.Header().Set("Idempotent-Replayed", "true")
	}
	return answer(w, jsonType, receipt.Reply)
}

// stream answers with what write produces. An error past the first part
// breaks the connection, so that the client cannot take a part for the whole.
func stream(w http.ResponseWriter, mediaType []string, write func(io.Writer) error) error {
	w.Header()["Content-Type"] = mediaType
	held := bufio.NewWriterSize(w, smallBody)
	err := write(held)
	if err == nil {
		err = held.Flush()
	}
	if o, ok := w.(*observed); ok && err != nil && o.status != 0 {
		o.err = err
		panic(http.ErrAbortHandler)
	}
	return err
}
