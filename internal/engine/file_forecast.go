package engine

import (
	"errors"

	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/forecast"
)

// forecastFile is a forecaster's part of a group in the model file.
type forecastFile struct {
	Record  forecast.Record `json:"record"`
	Blend   *forecast.Blend `json:"blend,omitempty"`
	Helpers []groupFile     `json:"helpers,omitempty"`
	Seen    float64         `json:"seen,omitempty"`
	Held    []encode.Kept   `json:"held,omitempty"`
	Notes   []note          `json:"notes,omitempty"`
	Awaited awaited         `json:"awaited,omitzero"`
}

func (f *forecaster) save(to *groupFile) {
	f.learner.save(to)
	to.Forecast = &forecastFile{Record: f.record, Seen: f.queue.seen, Held: f.queue.held, Notes: f.queue.notes, Awaited: f.queue.awaited}
	if f.adapter == nil {
		return
	}
	to.Forecast.Blend, to.Forecast.Helpers = &f.adapter.blend, make([]groupFile, helpers)
	for k, l := range f.adapter.helpers {
		// A helper's rows are not counted, so Rows only says whether it has had any.
		if l.save(&to.Forecast.Helpers[k]); l.bytes() > 0 {
			to.Forecast.Helpers[k].Rows = 1
		}
	}
}

func (f *forecaster) load(from *groupFile, s *settings) error {
	file := from.Forecast
	if file == nil || len(file.Held) != len(file.Notes) || int64(len(file.Held)) > from.Rows || len(file.Held) > 0 && s.forget.horizon == 0 ||
		(file.Blend != nil) != s.forget.adapt || s.forget.adapt && len(file.Helpers) != helpers {
		return errors.New("a group's forecasts do not fit the options")
	}
	if !file.Record.Valid() {
		return errors.New("a group's record is out of range")
	}
	for i, row := range file.Held {
		if err := row.Check(s.Design); err != nil {
			return err
		}
		f.queue.hold(row, file.Notes[i])
	}
	f.record, f.queue.seen, f.queue.awaited = file.Record, file.Seen, file.Awaited.clone() // which drops nulls
	for k := 0; f.adapter != nil && k < helpers; k++ {
		helper, err := file.Helpers[k].group(s.helpers[k])
		if err != nil {
			return err
		}
		f.adapter.blend, f.adapter.helpers[k] = *file.Blend, helper.learner
	}
	own := *from
	own.Rows -= int64(len(file.Held))
	return f.learner.load(&own, s)
}
