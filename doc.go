// Package blr is Bayesian linear regression that learns from a stream: one row at a time or in
// batches, with exact answers, honest intervals, and no old rows kept.
//
// # Getting started
//
// A [Model] predicts each row and then learns it. Put a 1 in x for an intercept.
//
//	m, err := blr.New(2, blr.Flat{})
//	...
//	for _, row := range rows {
//		before, err := m.Learn([]float64{1, row.X}, row.Y)
//		...
//	}
//	lo, hi := m.Predict([]float64{1, 6}).Interval(0.95)
//
// For a batch, add the rows to a [Stats] and ask it for a [Posterior].
//
//	s := blr.NewStats(2)
//	err := s.AddRows(xs, ys)
//	...
//	post, err := s.Posterior(blr.Flat{})
//	...
//	slope := post.Coef(1)
//
// # The pieces
//
//   - [Stats] summarizes rows and holds no prior. Summaries merge, forget, and save.
//   - A [Prior] is what was believed beforehand. [Flat] has nothing to tune, and agrees with
//     least squares. With about as many rows as weights, use [Auto].
//   - A summary and a prior give a [Posterior], which is immutable and safe to share.
//   - [Model] keeps the two together, at O(dim²) a row. [Model.SetHalfLife] makes it follow drift.
//   - [GLM] is a Model of yes/no outcomes, of counts, or of readings that are sometimes wild.
//   - [Window] and [Rolling] are models of the latest rows alone.
//   - Every belief about one number is a [Dist].
//
// # Conventions
//
// The model is y = x·weights + noise, and the noise is normal with sd σ/√w for a row of precision
// weight w. Predict describes a new y, and Linear its mean. What the rows do not determine is
// unbounded, never guessed.
//
// Spreads are standard deviations, and matrices are row-major. A slice of the wrong length
// panics. Bad data returns an error and changes nothing.
//
// Package [github.com/blr-go/blr/formula] adds named columns, categories and model files, and
// package [github.com/blr-go/blr/bandit] adds Thompson sampling.
package blr
