package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/read"
)

// findFields is the method Fields of a [formula.Model] or a [formula.Shared].
type findFields func(header []string, use formula.Use) ([]formula.Field, error)

// A piece is some of a request's rows on their way through a model.
type piece struct {
	batch *formula.Batch
	rows  formula.Rows
	dists []blr.Dist
	text  []byte
}

// A rowBody is a body that holds a table.
type rowBody struct {
	*body
	options *read.Options // nil for the usual
}

// openTable reads the header. The model hints at which line that is.
func (b rowBody) openTable(m *formula.Model) (*read.Reader, error) {
	var options read.Options
	if b.options != nil {
		options = *b.options
	}
	if err := b.checkNoForm(len(options.Columns) > 0); err != nil {
		return nil, err
	}
	options.Wanted = m.Columns()
	return read.Open("body", b.open(), options)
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

// scan encodes the table on all cores, and stops at the first bad row. Each piece
// then goes to prepare, on any core, and to take, in order.
func (b rowBody) scan(t *read.Reader, find findFields, use formula.Use, prepare func(*read.Chunk, *piece) error, take func(*piece) error) error {
	fields, err := find(t.Names(), use)
	if err != nil {
		return err
	}
	ctx, cancel := b.context()
	defer cancel()
	before := 0
	err = read.Scan(ctx, t, fields,
		read.Parallel(func(c *read.Chunk, p *piece) error {
			p.batch = &c.Batch
			return prepare(c, p)
		}),
		read.InOrder(func(c *read.Chunk, p *piece) error {
			if err := firstBadRow(c, &p.rows, before); err != nil {
				return err
			}
			before += c.Len
			return take(p)
		}))
	if err != nil && !errors.Is(err, context.Canceled) {
		return err
	}
	return cmp.Or(b.drain(), err) // a read that fails cancels the request, and says why
}

// firstBadRow returns the error of the first row that could not be read or that
// the model refused, given how many rows came before the chunk.
func firstBadRow(c *read.Chunk, rows *formula.Rows, before int) error {
	switch unread, refused := c.Bad, rows.Bad; {
	case len(unread) > 0 && (len(refused) == 0 || unread[0].Row < refused[0].Row):
		return &problem{error: unread[0], row: before + unread[0].Row + 1, field: unread[0].Column}
	case len(refused) > 0:
		return inRow(before+refused[0].Row+1, fmt.Errorf("%s: %w", c.Where(refused[0].Row), refused[0].Err))
	}
	return nil
}

// A loneRow reads the commonest request, which is one JSON object.
type loneRow struct {
	piece
	reader *read.Lone
}

// withLoneRow calls take if the body is one JSON object with a good value in
// every column. Any other body, and so every error, is left to scan.
func (v *version) withLoneRow(b rowBody, use formula.Use, take func(*piece) error) (taken bool, err error) {
	if !b.whole || len(b.head) > smallBody || b.options != nil || !v.Settled() {
		return false, nil
	}
	row, ok := v.lone[use].Get().(*loneRow)
	if !ok {
		fields, err := v.Fields(v.blank.Columns(), use)
		if err != nil {
			return false, err
		}
		row = &loneRow{reader: read.NewLone(fields, columnar.Reading{})}
	}
	defer v.lone[use].Put(row)
	if row.batch = row.reader.Read(b.head); row.batch == nil || v.Encode(&row.rows, row.batch, use) != nil || len(row.rows.Bad) > 0 {
		return false, nil //nolint:nilerr // scan reports it
	}
	return true, take(&row.piece)
}
