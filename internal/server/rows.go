package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/read"
)

// A piece is some of a request's rows on their way through a model.
type piece = feed.Piece[predicted]

type predicted struct {
	dists []blr.Dist
	text  []byte
}

// A rowBody is a body that holds a table.
type rowBody struct {
	*body
	options *feed.Options // nil for the usual
}

// openTable reads the header. The model hints at which line that is.
func (b rowBody) openTable(m *engine.Model) (*feed.Table, error) {
	var options feed.Options
	if b.options != nil {
		options = *b.options
	}
	if err := b.checkNoForm(len(options.Columns) > 0); err != nil {
		return nil, err
	}
	return feed.Open(feed.Source{Name: "body", Reader: b.open()}, options, m)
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
func (b rowBody) run(t *feed.Table, m *engine.Model, use encode.Use, stages ...feed.Stage[predicted]) error {
	ctx, cancel := b.context()
	defer cancel()
	err := feed.Run(ctx, t, m, use, stages...)
	if bad, ok := errors.AsType[*feed.BadRow](err); ok {
		return &problem{error: bad.Err, row: int(bad.Row) + 1, field: bad.Column}
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		return err
	}
	return cmp.Or(b.drain(), err) // a read that fails cancels the request, and says why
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
		if err != nil {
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
