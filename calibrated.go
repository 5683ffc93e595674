package blr

import "github.com/blr-go/blr/internal/forecast"

// Calibrated is a [Model] that checks its own record. While the outcomes agree with the
// model, its predictions are the model's, to the bit. Once they do not, as when rows drift
// or the noise has heavy tails, it gives the intervals that would have held. Their centres
// do not change.
//
// Like a Model it has one owner, and learning a row allocates nothing.
type Calibrated struct {
	model  *Model
	record forecast.Record
}

// Calibrate returns m with a record that is empty. Rows should from now on go through the result.
func Calibrate(m *Model) *Calibrated { return &Calibrated{model: m} }

// Model returns the model within, for its weights, its own intervals and its forgetting.
func (c *Calibrated) Model() *Model { return c.model }

// FollowsRecord reports whether the intervals have left the model's for the record's.
func (c *Calibrated) FollowsRecord() bool { return c.record.Overrules() }

// Predict is [Model.Predict], calibrated.
func (c *Calibrated) Predict(x []float64) Dist { return c.PredictWeighted(x, 1) }

// PredictWeighted is [Model.PredictWeighted], calibrated.
func (c *Calibrated) PredictWeighted(x []float64, w float64) Dist {
	return Dist(c.record.Calibrate(forecast.Belief(c.model.PredictWeighted(x, w))))
}

// Learn learns a row, and returns what Predict would have just before. It fails as [Model.Learn] does.
func (c *Calibrated) Learn(x []float64, y float64) (Dist, error) {
	before, err := c.model.Learn(x, y)
	return c.score(before, y, err)
}

// LearnRow is Learn for a [Row].
func (c *Calibrated) LearnRow(r Row) (Dist, error) {
	before, err := c.model.LearnRow(r)
	return c.score(before, r.Y, err)
}

func (c *Calibrated) score(before Dist, y float64, err error) (Dist, error) {
	if err != nil {
		return Dist{}, err
	}
	return Dist(c.record.Step(forecast.Belief(before), y)), nil
}

// MarshalBinary returns the model and its record, in a versioned and checksummed form.
func (c *Calibrated) MarshalBinary() ([]byte, error) {
	saved := c.model.saved()
	return marshal(calibratedTag, func(to *codec) {
		saved.fields(to)
		to.record(&c.record)
	})
}

// UnmarshalBinary replaces c, which may be a zero Calibrated, with what MarshalBinary saved.
func (c *Calibrated) UnmarshalBinary(data []byte) error {
	var saved savedModel
	var loaded Calibrated
	err := unmarshal(data, calibratedTag, "calibrated model", func(from *codec) {
		saved.fields(from)
		from.record(&loaded.record)
	})
	if err != nil {
		return err
	}
	if loaded.model, err = saved.model(); err == nil {
		*c = loaded
	}
	return err
}
