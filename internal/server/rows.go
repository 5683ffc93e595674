package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/read"
	"github.com/blr-go/blr/internal/read/source"
)

// A piece is some of a request's rows on their way through a model.
type piece = feed.Piece[predicted]

type predicted struct {
	dists []blr.Dist
	text  []byte
	room  *source.Room // of the whole piece
}

// A rowBody is a body that holds a table.
type rowBody struct {
	*body
	options *feed.Options // nil for the usual
}

// A bodyTable is a body that is being read.
type bodyTable struct {
	*feed.Table
	body     *body
	reserved atomic.Int64 // bytes, until it is closed
}

// openTable reads the header. The model hints at which line that is.
func (b rowBody) openTable(m *engine.Model) (_ *bodyTable, err error) {
	var options feed.Options
	if b.options != nil {
		options = *b.options
	}
	if err := b.checkNoForm(len(options.Columns) > 0); err != nil {
		return nil, err
	}
	t := &bodyTable{body: b.body}
	if t.Table, err = feed.Open(feed.Source{Name: "body", Reader: b.open(), Reserve: t.reserve}, options, m); err != nil {
		return nil, b.explain(err)
	}
	t.Unhinted = true
	return t, nil
}

func (t *bodyTable) reserve(bytes int64) error {
	err := t.body.memory.take(bytes)
	if err == nil {
		t.reserved.Add(bytes)
	}
	return err
}

func (t *bodyTable) close() {
	t.Close()
	t.body.memory.give(t.reserved.Swap(0))
}

// fit charges for a piece's columns, as read and as encoded, and for its predictions.
func (t *bodyTable) fit(p *piece) error {
	const rowBytes = 160
	columns := len(p.Columns)
	for _, term := range p.Rows.Terms {
		columns += len(term.Columns)
	}
	if p.Own.room == nil {
		p.Own.room = new(source.NewRoom(t.reserve))
	}
	return p.Own.room.Fit(int64(p.Len) * int64(rowBytes+8*columns))
}

// checkNoForm refuses what curl makes of a file under -F or -d. The latter would
// pass for a header, and so be acknowledged with none of its rows learned.
func (b *body) checkNoForm(headless bool) error {
	switch mediaType := b.request.Header.Get("Content-Type"); {
	case strings.HasPrefix(mediaType, "multipart/"):
		return errors.New("the body must be the table itself, and not a form; with curl, use --data-binary @FILE")
	case mediaType == "application/x-www-form-urlencoded" && !headless && b.form() == asCSV && len(b.head) > 0 &&
		!bytes.ContainsAny(b.head, "\r\n") && strings.HasPrefix(http.DetectContentType(b.head), "text/"):
		return errors.New("the body is one line that is not JSON, so it has no rows; with curl, use --data-binary @FILE, since -d strips line ends")
	}
	return nil
}

// run sends the table through the stages, and stops at the first bad row.
func (t *bodyTable) run(m *engine.Model, use encode.Use, stages ...feed.Stage[predicted]) error {
	ctx, cancel := t.body.context()
	defer cancel()
	err := feed.Run(ctx, t.Table, m, use, append([]feed.Stage[predicted]{feed.Parallel(t.fit)}, stages...)...)
	if bad, ok := errors.AsType[*feed.BadRow](err); ok {
		return &problem{error: bad.Err, row: int(bad.Row) + 1, field: bad.Column}
	}
	if err == nil || errors.Is(err, context.Canceled) {
		return cmp.Or(t.body.drain(), err) // a read that fails cancels the request, and says why
	}
	return t.body.explain(err)
}

// A loneRow reads the commonest request, which is one JSON object.
type loneRow struct {
	encoded
	predicted
	reader  *read.Lone
	reading columnar.Reading // that the reader was made with
}

// encoded is a batch with its rows.
type encoded struct {
	batch *columnar.Batch
	rows  encode.Rows
}

// withLoneRow calls take if the body is one JSON object with a good value in
// every column. Any other body, and so every error, is left to run.
func (v *version) withLoneRow(b rowBody, use encode.Use, take func(*loneRow) error) (taken bool, err error) {
	if !b.whole || len(b.head) > smallBody || b.options != nil || !v.Settled() {
		return false, nil
	}
	row, ok := v.lone[use].Get().(*loneRow)
	if reading := v.Reading(); !ok || !row.reading.Equal(reading) {
		fields, err := v.Fields(v.Encoder().Columns(encode.Learning), use)
		if err != nil || len(fields) == 0 { // with no field, nothing would show that the body is a row
			return false, err
		}
		row = &loneRow{reader: read.NewLone(fields, reading), reading: reading}
	}
	defer v.lone[use].Put(row)
	if row.batch = row.reader.Read(b.head); row.batch == nil || v.Encoder().Encode(&row.rows, row.batch, use) != nil || len(row.rows.Bad) > 0 {
		return false, nil //nolint:nilerr // run reports it
	}
	return true, take(row)
}
