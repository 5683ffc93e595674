package parquet

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/blr-go/blr/internal/read/source"
	"github.com/blr-go/blr/internal/read/typed"
)

// A pager unpacks a column's next page while the last is in use. That is most
// of the work, and so it is spread over the cores.
type pager struct {
	column int
	groups []parquet.RowGroup // not yet begun
	pages  parquet.Pages      // of the current group
	left   int64              // rows in it

	page  parquet.Page
	ready chan error // tells that page is; nil before the first
}

func (p *pager) begin() {
	if p.ready == nil {
		p.ready = make(chan error, 1)
		go p.unpack()
	}
}

func (p *pager) next() (parquet.Page, error) {
	if err := <-p.ready; err != nil {
		return nil, err
	}
	page := p.page
	go p.unpack()
	return page, nil
}

func (p *pager) unpack() {
	p.ready <- source.Recovered(func() (err error) {
		for p.left == 0 {
			if p.pages != nil {
				p.pages.Close()
			}
			if len(p.groups) == 0 {
				return typed.ErrUneven
			}
			p.pages, p.left = p.groups[0].ColumnChunks()[p.column].Pages(), p.groups[0].NumRows()
			p.groups = p.groups[1:]
		}
		if p.page, err = p.pages.ReadPage(); errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
		if p.left -= p.page.NumValues(); p.left < 0 {
			return typed.ErrUneven
		}
		return nil
	})
}
