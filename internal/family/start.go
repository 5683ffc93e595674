package family

// LearnsScale reports whether a kind's stand-ins depend on a scale that is learned from the rows.
// One by one, the first rows cannot find it: a wild one among them would pass for ordinary, and a few
// counts for Poisson's. So a model keeps them, and fits them anew by passes as they grow.
func (k Kind) LearnsScale() bool { return k == Student || k == NegativeBinomial }

// Bounds on such a start.
const (
	MostFirstRows   = 8192
	MostFirstPasses = 200
	FirstTolerance  = 0.01
)

// NextFit returns how many first rows are fitted next, after so many.
func NextFit(rows int) int { return max(4, rows+1, rows+rows/4) }

// Started reports whether a fit of so many rows, of some rank, is enough to go on from one by one.
func Started(rows, rank int) bool { return rows >= min(max(128, 16*rank), MostFirstRows) }
