package formula

import (
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/terms"
)

// Options are a model's settings. The zero value gives R's lm: a flat prior,
// learned noise, one group and no forgetting.
type Options struct {
	// Family says how the response scatters: normal (the default), binomial for yes or no,
	// poisson or negative-binomial for counts, or student for readings that are sometimes wild.
	// A model's first tables from table.Learn give the answer of R's glm. All other rows are
	// taken once, as they come, which is nearly as good.
	Family string `json:"family,omitempty"`

	// Outcomes are the response's words for no and for yes, under binomial. Left empty they come
	// from the first rows: words such as "no" and "TRUE" go by their meaning, and of any other two
	// the later in the alphabet is yes.
	Outcomes []string `json:"outcomes,omitempty"`

	// Priors are written "[TERM=]SPEC", where SPEC is flat, normal(m,s), auto
	// or ard. One without a term covers all terms that have none of their own.
	Priors []string `json:"prior,omitempty"`

	// NoiseSD is the noise's known standard deviation. At 0 it is learned.
	NoiseSD float64 `json:"noise_sd,omitempty"`

	// Weights names a column of precision weights: a row of weight w has
	// noise of variance σ²/w. Under binomial it is the number of trials.
	Weights string `json:"weights,omitempty"`

	// By names the columns whose values pick a group. Each group is fitted
	// by itself.
	By []string `json:"by,omitempty"`

	// HalfLife is the age at which a row counts half. Without Time it is a
	// number of rows, such as "500". With Time it is a duration such as "7d",
	// or a plain number in the units of a numeric time column.
	HalfLife string `json:"half_life,omitempty"`

	// Time names the column that holds each row's time.
	Time string `json:"time,omitempty"`

	// MaxTime is the latest time that a row may have and be learned: a date, a
	// number in the time column's units, or "none". Left empty, it is a day past the
	// machine's clock for dates and seconds, and none for other numbers.
	MaxTime string `json:"max_time,omitempty"`

	// Window, if above 0, fits only each group's latest so many rows: by Time if
	// that is set, with any that tie with the earliest of them, and else as they came.
	Window int `json:"window,omitempty"`

	// WindowSpan is a window by the clock, written as HalfLife is. It fits the rows
	// less than so long before their group's latest.
	WindowSpan string `json:"window_span,omitempty"`

	// Textbook keeps the intervals that the model's assumptions give. Otherwise [Model.Step]
	// checks its predictions against what happened, and once they disagree the intervals
	// follow that record. A NoiseSD states the model, and so has the same effect.
	Textbook bool `json:"textbook,omitempty"`

	// Adapt learns how fast to forget, carries recent errors forward, and lets the noise
	// depend on the row. Rows must come in order.
	Adapt bool `json:"adapt,omitempty"`

	// Horizon makes [Model.Step] predict each row from what was known so long before, and
	// calibrates the intervals for that distance. It is a number of its group's rows, such
	// as "24", or with Time a duration such as "1d".
	Horizon string `json:"horizon,omitempty"`

	// ID names a column of integers or text that tells rows apart. A row is learned once
	// for each id, and one that comes again is left out, with no prediction. A row without
	// its response does not use up its id, so its label can come later.
	ID string `json:"id,omitempty"`

	// Errors is "robust" or "textbook". Robust errors come from leaving out one fold of the rows
	// at a time, and so hold where neighbouring rows are alike or the noise varies. Unasked, a
	// [Summary] has them beside the textbook's for up to 64 weights and enough rows. "robust" keeps folds
	// for wider models and fewer rows too, and has probabilities, contrasts and draws use them.
	// "textbook" starts no folds, unless there is a Cluster.
	Errors string `json:"errors,omitempty"`

	// Cluster names a column, such as a user or a school, whose rows may be alike. Each of its values
	// is then a fold, and Errors is "robust" unless it is set. A row that lacks a value is skipped.
	Cluster string `json:"cluster,omitempty"`
}

// Limits past which a model refuses to grow.
const (
	MaxWeights = engine.MaxWeights // 4,000, with one for each level of a category
	MaxGroups  = engine.MaxGroups  // 1,000,000
	MaxWindow  = engine.MaxWindow  // 10,000,000 rows
)

type (
	// A SyntaxError is a fault in a formula: a Reason, at the byte Offset of the
	// Formula. Its message draws a caret.
	SyntaxError = terms.SyntaxError

	// A ColumnError is an Err that one Column is to blame for.
	ColumnError = terms.ColumnError
)
