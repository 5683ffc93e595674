package table

import (
	"context"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/feed"
)

// Learn teaches m the rows of the tables: all of them or, after an error, none. Rows with
// a missing value are skipped and counted. Meanwhile m predicts as it did before.
func Learn(ctx context.Context, m *formula.Model, o Options, sources ...Source) error {
	return (*engine.Model)(m).Update(func(draft *engine.Model) error {
		for _, src := range sources {
			if err := learn(ctx, draft, o, src); err != nil {
				return err
			}
		}
		return nil
	})
}

func learn(ctx context.Context, m *engine.Model, o Options, src Source) error {
	t, err := feed.Open(src.from, feed.Options(o), m)
	if err != nil {
		return err
	}
	defer t.Close()
	return feed.Run(ctx, t, m, encode.Learning, feed.InOrder(func(p *feed.Piece[struct{}]) error { return t.Blame(m.Commit(&p.Rows)) }))
}
