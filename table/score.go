package table

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/family"
	"github.com/blr-go/blr/internal/feed"
)

// Scoring says how to score.
type Scoring struct {
	// Scale, from [formula.Model.ResponseScale], puts the records in the response's own units.
	Scale *formula.Scale

	Level float64 // of the intervals whose coverage is counted; 0 means 0.95
	Learn bool    // learn each row after predicting it, as a stream does

	// By names a column by whose levels to break the records down. Each then gets every
	// level, in order, with the models' records on its rows. "" stands for a missing value.
	By   string
	Each func(level string, records []formula.Record)
}

// scored is a piece's scratch, by model. The first model's rows are the piece's own.
type scored struct {
	rows  []encode.Rows
	dists [][]blr.Dist
}

// Score returns each model's record on a table, and changes none of them. The models
// must read the same columns. So that the records compare, a row that one model leaves
// unbounded is scored for none, and one is an outlier only if it is so for all.
func Score(ctx context.Context, models []*formula.Model, o Options, src Source, how Scoring) ([]formula.Record, error) {
	if len(models) == 0 {
		return nil, errors.New("there is no model to score")
	}
	records := slices.Repeat([]formula.Record{Output{Level: how.Level, Scale: how.Scale}.record((*engine.Model)(models[0]))}, len(models))
	if err := formula.CheckLevel(records[0].Level); err != nil {
		return nil, err
	}
	use, copies := encode.Scoring, make([]*engine.Model, len(models))
	if how.Learn {
		use = encode.Streaming
	}
	t, err := feed.Open(src.from, feed.Options(o), (*engine.Model)(models[0]))
	if err != nil {
		return nil, err
	}
	defer t.Close()
	for i, m := range models {
		copies[i] = (*engine.Model)(m.Clone())
		if _, err := copies[i].Fields(t.Names(), use); err != nil {
			return nil, t.Blame(err)
		}
	}
	parts, err := newBreakdown(t, how.By, records)
	if err != nil {
		return nil, t.Blame(err)
	}
	stages, times := forecastStages(t, copies, use)
	stages = append(stages, feed.InOrder(func(p *feed.Piece[scored]) error {
		for row, y := range p.Rows.Observed {
			addToRecords(records, p.Own.dists, row, y)
		}
		return t.Blame(parts.add(p))
	}))
	if err := cmp.Or(feed.Run(ctx, t, copies[0], use, stages...), t.Blame(times.End())); err != nil {
		return nil, err
	}
	said := false
	for _, m := range copies {
		if noteForgetting(t, m); !how.Learn {
			noteNextRow(t, m)
		}
		said = said || noteRecord(t, m)
	}
	if how.Each != nil {
		parts.each(how.Each)
	}
	return records, nil
}

// forecastStages returns the stages that have every model predict a piece, and what
// follows the times for the first of them.
func forecastStages(t *feed.Table, models []*engine.Model, use encode.Use) ([]feed.Stage[scored], *engine.TimeCheck) {
	rowsOf := func(p *feed.Piece[scored], i int) *encode.Rows {
		if i == 0 {
			return &p.Rows
		}
		return &p.Own.rows[i]
	}
	stages := []feed.Stage[scored]{feed.Parallel(func(p *feed.Piece[scored]) (err error) {
		if p.Own.rows == nil {
			p.Own = scored{make([]encode.Rows, len(models)), make([][]blr.Dist, len(models))}
		}
		for i := 0; i < len(models) && err == nil; i++ {
			if i > 0 {
				models[i].HearFrom(models[0])
				err = models[i].Encoder().Encode(rowsOf(p, i), &p.Batch, use)
			}
			if err == nil && use == encode.Scoring && !rowsOf(p, i).Waiting() {
				p.Own.dists[i], err = models[i].Predict(p.Own.dists[i], rowsOf(p, i), engine.Observation)
			}
		}
		return t.Blame(err)
	})}
	for i := 1; use == encode.Scoring && i < len(models); i++ { // the first model's rows come with their lags
		if sequel := models[i].Sequel(); models[i].Formula().Lagged != nil {
			stages = append(stages, feed.InOrder(func(p *feed.Piece[scored]) error {
				rows, err := sequel.Fill(rowsOf(p, i))
				if err == nil {
					p.Own.dists[i], err = models[i].Predict(p.Own.dists[i], rows, engine.Observation)
				}
				return t.Blame(err)
			}))
		}
	}
	// A stage for each model lets them work on successive pieces side by side.
	times := slices.Repeat([]engine.TimeCheck{{Forecasts: true}}, len(models))
	for i := 0; use == encode.Streaming && i < len(models); i++ {
		stages = append(stages, feed.InOrder(func(p *feed.Piece[scored]) (err error) {
			if err = models[i].CheckTimes(&times[i], rowsOf(p, i)); err == nil {
				p.Own.dists[i], err = models[i].Step(p.Own.dists[i], rowsOf(p, i), engine.Observation)
			}
			return t.Blame(err)
		}))
	}
	return stages, &times[0]
}

func addToRecords(records []formula.Record, byModel [][]blr.Dist, row int, y float64) {
	unbounded := slices.IndexFunc(byModel, func(dists []blr.Dist) bool { return !engine.Scorable(dists[row]) })
	robust := records[0].Robust
	outlier := robust && !slices.ContainsFunc(byModel, func(dists []blr.Dist) bool { return !family.IsOutlier(family.Belief(dists[row]), y) })
	for i := range records {
		if records[i].Robust = outlier; unbounded >= 0 {
			records[i].Add(byModel[unbounded][row], y)
		} else {
			records[i].Add(byModel[i][row], y)
		}
		records[i].Robust = robust
	}
}

func noteForgetting(t *feed.Table, m *engine.Model) {
	for _, warning := range m.ForgettingWarnings() {
		t.Note("warning: %s", warning.Text)
	}
}

// noteNextRow says so if a model that learns no more rows will be too sure of all but the first.
func noteNextRow(t *feed.Table, m *engine.Model) {
	if options := m.Options(); options.Adapt && options.Horizon == "" {
		t.Note("each row is predicted as if it came next; a model with Options.Horizon has intervals for rows further ahead")
	}
}

// noteRecord says so if a model's intervals follow its record, and reports whether it did.
// One that adapts was asked to do just that.
func noteRecord(t *feed.Table, m *engine.Model) bool {
	follows := m.FollowsRecord()
	if follows && !m.Options().Adapt {
		t.Note("the outcomes have not agreed with the model's own intervals, so these now follow its record of errors (Options.Textbook would keep them)")
	}
	return follows
}
