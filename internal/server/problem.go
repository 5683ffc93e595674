package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/option"
	"github.com/blr-go/blr/internal/server/journal"
	"github.com/blr-go/blr/internal/web"
)

// A problem is an error that says where in the request it lies, or which status
// it deserves.
type problem struct {
	error
	status int
	row    int // from 1; 0 if no row is to blame
	field  string
}

func (p *problem) Unwrap() error { return p.error }

func refuse(status int, format string, args ...any) error {
	return &problem{error: fmt.Errorf(format, args...), status: status}
}

// badField refuses a request for one of its fields or parameters.
func badField(field, format string, args ...any) error {
	return &problem{error: fmt.Errorf(format, args...), field: field}
}

// inRow says in which row of the request an error lies.
func inRow(row int, err error) error {
	p := &problem{error: err, row: row}
	if inner, ok := errors.AsType[*problem](err); ok {
		p.status, p.field = inner.status, inner.field
	}
	return p
}

// statusOf blames the request for any error that is not the disk's or a limit's,
// since all else that the server does is to compute on what it was sent.
func statusOf(err error) int {
	if p, ok := errors.AsType[*problem](err); ok && p.status != 0 {
		return p.status
	}
	switch {
	case errors.Is(err, journal.ErrFull):
		return http.StatusInsufficientStorage
	case errors.Is(err, journal.ErrDisk):
		return http.StatusInternalServerError
	case errors.Is(err, journal.ErrDeleted):
		return http.StatusNotFound
	case errors.Is(err, journal.ErrKeyReused):
		return http.StatusUnprocessableEntity
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, context.Canceled):
		return http.StatusRequestTimeout
	}
	return http.StatusBadRequest
}

func answerError(w http.ResponseWriter, err error) {
	reply := struct {
		Error string `json:"error"`
		Row   int    `json:"row,omitempty"`
		Field string `json:"field,omitempty"`
	}{Error: option.AsParameters(err.Error())}
	if p, ok := errors.AsType[*problem](err); ok {
		reply.Row, reply.Field = p.row, p.field
	}
	if column, ok := errors.AsType[*formula.ColumnError](err); ok {
		reply.Field = column.Column
	}
	if o, ok := w.(*observed); ok {
		o.err = err
	}
	status := statusOf(err)
	if status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	web.JSON(w, status, reply)
}
