package engine

import "github.com/blr-go/blr"

// Linear returns the belief about x·weights, in the columns of Names. It is for a solution
// without a pooling.
func (s *Solution) Linear(x []float64) blr.Dist { return s.Posterior.Linear(x) }

// Cov returns the matrix that goes with Coef, as [blr.Posterior.Cov] does.
func (s *Solution) Cov() []float64 { return s.Posterior.Cov() }
