package table

import (
	"context"
	"errors"
	"fmt"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/ledger"
)

// Learn teaches m the rows of the tables: all of them or, after an error, none. Rows with
// a missing value are skipped and counted. Meanwhile m predicts as it did before.
//
// The first tables of a model with a [formula.Options.Family] are gone over until it has R's answer.
// They are kept meanwhile in up to 192 MiB of memory, and past that in a temporary file.
//
// Each row counts once. A model with [formula.Options.ID] leaves out the ids that it has
// learned. Any other skips a table as far as it repeats an earlier one from its start,
// and refuses one that overlaps in another way with a [*RepeatError].
func Learn(ctx context.Context, m *formula.Model, o Options, sources ...Source) error {
	if o.Follow {
		return errors.New("Options.Follow is for a stream") //nolint:staticcheck // it starts with a name
	}
	return (*engine.Model)(m).Update(func(draft *engine.Model) error {
		return draft.Fit(ctx, func() error {
			var extremes encode.Extremes
			for _, src := range sources {
				pile := encode.Pile{Take: draft.Commit}
				known, err := sift(ctx, draft, encode.Learning, o, src, pile.Add, &extremes)
				if err != nil {
					return err
				}
				if err := pile.Flush(); err != nil {
					return fmt.Errorf("%s: %w", src.from.Name, err)
				}
				draft.SetInputs(known)
			}
			return draft.Judge(&extremes)
		})
	})
}

// sift hands take the rows of a table that are new to m, and returns m's inputs with it. Unless
// extremes is nil, it gets those of the table.
func sift(ctx context.Context, m *engine.Model, use encode.Use, o Options, src Source, take func(*encode.Rows) error, extremes *encode.Extremes) (known ledger.Ledger, err error) {
	t, err := feed.Open(src.from, feed.Options(o), m)
	if err != nil {
		return known, err
	}
	defer t.Close()
	sieve := feed.NewSieve(t, m, use)
	takeAll := func(lots []feed.Lot, err error) error {
		for i := 0; i < len(lots) && err == nil; i++ {
			err = t.Blame(take(lots[i].Rows))
			sieve.Repeats += int64(len(lots[i].Rows.Repeats))
		}
		return err
	}
	findSpans := feed.Parallel(func(p *feed.Piece[[]float64]) error {
		if p.Own = p.Own[:0]; extremes != nil && m.JudgesRows(&p.Rows) {
			p.Own = p.Rows.AppendSpans(p.Own)
		}
		return nil
	})
	err = feed.Run(ctx, t, m, use, findSpans, feed.InOrder(func(p *feed.Piece[[]float64]) error {
		err := takeAll(feed.Sift(nil, sieve, p))
		if err == nil && len(p.Own) > 0 {
			extremes.Add(&p.Rows, p.Own, p.Where)
		}
		return err
	}))
	if err == nil {
		err = takeAll(sieve.Close())
	}
	if err != nil {
		return known, err
	}
	sieve.NoteRepeats()
	return sieve.Ledger(), nil
}
