// Package figure draws what a model learns from a table. A [Plot] takes the
// rows in one pass, keeps a sample of them and the model at chosen moments, and
// then writes a still or an animation. Package scene works out what is drawn.
//
// A track follows each group through the table. The kinds of figure make panels
// of its moments: a plane for two weights, a section for the rows. Package chart
// lays panels out on a page, and package canvas writes that in each format.
package figure

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/scene"
	"github.com/blr-go/blr/internal/terms"
)

// A Plot is a figure in the making.
type Plot struct {
	Options
	kind   Kind
	model  *formula.Model
	sequel *engine.Sequel
	fit    *formula.Model // nil unless it gives the final moments

	columns    []string // of the batches
	stops      []int64  // the counts of rows after which the model is kept
	tracks     []*track
	keptBytes  int64
	axesDiffer bool // from group to group
	outOfOrder bool // some row came after one with a later time
	notes      []string
}

// New starts a figure. The model learns nothing: the plot works on copies.
func New(kind Kind, m *formula.Model, o Options) (*Plot, error) {
	o, err := o.complete(kind)
	if err != nil {
		return nil, err
	}
	if o.Group != nil && len(m.Options().By) == 0 {
		return nil, fmt.Errorf("there are no groups to pick %q from: name their column with Options.By", o.Group[0])
	}
	p := &Plot{Options: o, kind: kind, model: m}
	if kind == Forecast {
		p.X = cmp.Or(o.X, m.Options().Time)
	}
	p.stops = p.schedule()
	if err := p.checkFamily(); err != nil {
		return nil, err
	}
	return p, nil
}

// Read takes the rows of a table.
func (p *Plot) Read(ctx context.Context, t *feed.Table) error {
	m := (*engine.Model)(p.model)
	fields, err := m.Fields(t.Names(), p.use())
	if err != nil {
		return t.Blame(err)
	}
	at := scene.Find(t.Names(), p.X)
	if p.kind == Forecast && p.X != "" && !slices.ContainsFunc(fields, func(f formula.Field) bool { return f.Index == at }) {
		if at < 0 {
			return t.Blame(fmt.Errorf("there is no column %q for the horizontal axis", p.X))
		}
		t.Extra = []formula.Field{{Name: p.X, Index: at}}
	}
	return p.fitting(ctx, func() error {
		return feed.Run(ctx, t, m, p.use(), feed.InOrder(func(piece *feed.Piece[struct{}]) error { return t.Blame(p.take(piece.Cells, &piece.Rows)) }))
	})
}

// Add takes a batch of rows. All batches must have the same columns.
func (p *Plot) Add(b *formula.Batch) error {
	if _, err := (*engine.Model)(p.model).Fields(b.Names(), p.use()); err != nil {
		return err
	}
	var rows encode.Rows
	if err := (*engine.Model)(p.model).Encoder().Encode(&rows, b, p.use()); err != nil {
		return err
	}
	if len(rows.Bad) > 0 {
		return rows.Bad[0]
	}
	return p.take(b, &rows)
}

func (p *Plot) use() encode.Use {
	if p.Learn {
		return encode.Streaming
	}
	return encode.Scoring
}

// take hands each group that is shown its complete rows.
func (p *Plot) take(b *formula.Batch, rows *encode.Rows) error {
	if p.sequel == nil {
		p.sequel = (*engine.Model)(p.model).Sequel()
	}
	rows, err := p.sequel.Fill(rows)
	if err != nil {
		return err
	} else if rows.Extended != nil { // so that a lag is a predictor like any other
		b = rows.Extended
	}
	p.columns = b.Names()
	for group, places := range rows.Complete() {
		t, err := p.trackOf(group)
		if t != nil {
			own := gather(b, places)
			err = cmp.Or(t.take(own, pick(rows.Observed, places)), p.learnForFit(own))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// trackOf returns a group's track, or nil if the group is not shown.
func (p *Plot) trackOf(group []string) (*track, error) {
	if i := slices.IndexFunc(p.tracks, func(t *track) bool { return slices.Equal(t.group, group) }); i >= 0 {
		return p.tracks[i], nil
	}
	if p.Group != nil && !slices.ContainsFunc(p.Group, func(name string) bool { return terms.NamesGroup(name, group) }) {
		return nil, nil
	}
	if len(p.tracks) == maxGroups {
		return nil, fmt.Errorf("there are more than %d groups, too many for one figure: pick some, as with Options.Group %q", maxGroups, strings.Join(group, ","))
	}
	t := newTrack(p, group)
	p.tracks = append(p.tracks, t)
	return t, nil
}

// finish ends the reading: it adds the groups that only the model knows, and
// solves each group as it now stands.
func (p *Plot) finish() error {
	if learned, _ := p.model.Rows(); learned > 0 && !p.kind.NeedsRows() {
		for _, group := range p.model.Fit().Groups() {
			if _, err := p.trackOf(group); err != nil {
				return err
			}
		}
	}
	for _, group := range p.Group {
		if !slices.ContainsFunc(p.tracks, func(t *track) bool { return terms.NamesGroup(group, t.group) }) {
			return fmt.Errorf("no complete row has %s = %q", strings.Join(p.model.Options().By, ","), group)
		}
	}
	if len(p.tracks) == 0 {
		// A prior can be drawn before any row, if that is all that was asked for.
		if len(p.model.Options().By) > 0 || !slices.Equal(p.At, []int64{0}) {
			return fmt.Errorf("there is nothing to draw: no row has all of %s", strings.Join(p.model.Columns(), ", "))
		}
		p.tracks = []*track{newTrack(p, nil)}
	}
	slices.SortFunc(p.tracks, func(a, b *track) int { return slices.CompareFunc(a.group, b.group, terms.CompareLevels) })
	for _, t := range p.tracks {
		if err := t.finish(); err != nil {
			return err
		}
	}
	p.noteFamily()
	return nil
}

// Notes returns what the user should be told of the figure that was written.
func (p *Plot) Notes() []string { return p.notes }

func (p *Plot) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(p.notes, note) {
		p.notes = append(p.notes, note)
	}
}
