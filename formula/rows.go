package formula

import (
	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
)

// A Use is what a model is about to do with some rows. It decides which
// columns are read, and which may be missing.
type Use uint8

// The uses of rows.
const (
	// Learning is for [Model.Commit]. A row that lacks anything is skipped.
	Learning = Use(encode.Learning)
	// Predicting is for [Fit.PredictRows]. It reads no response, and reads
	// weights if the table has them.
	Predicting = Use(encode.Predicting)
	// Scoring is Predicting with the response read too.
	Scoring = Use(encode.Scoring)
	// Streaming is for [Model.StepRows]. A row that lacks its response, weight
	// or time is only predicted.
	Streaming = Use(encode.Streaming)
)

// Rows are a batch turned into a model's numbers by [Model.Encode]. They may
// share the batch's memory. Reusing a Rows for batch after batch saves
// allocation; the zero value is ready.
type Rows struct {
	// Bad lists, in order, the rows with a value that the model cannot take,
	// such as the log of zero. They are treated as missing from then on.
	Bad []*blr.RowError

	// Observed holds each row's response, and NaN where it is missing. It is
	// nil when Predicting.
	Observed []float64

	encoded encode.Rows
}

// Fields finds in a table's header the columns that the model reads for a
// use, and says how to read them. The first header decides what "." stands for.
func (m *Model) Fields(header []string, use Use) ([]Field, error) {
	return m.engine().Fields(header, encode.Use(use))
}

// Encode does the work on a batch that does not depend on earlier batches, and so
// may run on many at once. The rows suit any model with the same formula and columns.
func (m *Model) Encode(dst *Rows, b *Batch, use Use) error {
	err := encodeBatch(m.engine(), &dst.encoded, b, encode.Use(use))
	dst.Bad, dst.Observed = dst.encoded.Bad, dst.encoded.Observed
	return err
}

// Commit learns rows that were encoded for [Learning], and counts the bad
// among those skipped. After an error nothing is learned.
func (m *Model) Commit(rows *Rows) error { return m.engine().Commit(&rows.encoded) }

// StepRows is Step for rows that were encoded for [Streaming]. It reuses the
// memory of dst.
func (m *Model) StepRows(dst []blr.Dist, rows *Rows, target Target) ([]blr.Dist, error) {
	return m.engine().Step(dst, &rows.encoded, engine.Target(target))
}

// PredictRows is Predict for rows that were encoded for [Predicting] or
// [Scoring]. It reuses the memory of dst.
func (f *Fit) PredictRows(dst []blr.Dist, rows *Rows, target Target) ([]blr.Dist, error) {
	return f.engine().Predict(dst, &rows.encoded, engine.Target(target))
}
