package delimited

import (
	"math"

	"github.com/blr-go/blr/internal/kernel"
)

// A sum adds up a column's numbers.
type sum struct {
	n, total, squares float64
	partial           bool // it leaves out the later rows
}

var ones = func() (v [512]float64) {
	for i := range v {
		v[i] = 1
	}
	return v
}()

// add adds the values that are not missing.
func (s *sum) add(values ...float64) {
	for ; len(values) > 0; values = values[min(len(values), len(ones)):] {
		part := values[:min(len(values), len(ones))]
		if total := kernel.Dot(ones[:], part); !math.IsNaN(total) {
			s.n, s.total, s.squares = s.n+float64(len(part)), s.total+total, s.squares+kernel.Dot(part, part)
			continue
		}
		for _, x := range part {
			if !math.IsNaN(x) {
				s.n, s.total, s.squares = s.n+1, s.total+x, s.squares+x*x
			}
		}
	}
}

// A verdict says what a row is to the other rows of its table.
type verdict int

const (
	observation verdict = iota
	summary             // of those rows
	covering            // totals, it seems, but not of just those
)

// How a row is labelled. The number is how many columns must bear the label out.
const (
	unlabelled  = iota
	byWord      // such as Total
	byGap       // its first cell is empty
	byStatistic // such as Average or Max, which are ordinary levels as well
)

// leastRows is the fewest that prove a total with no word for a label. In fewer, sums match by chance.
const leastRows = 5

// judge sets a row's numbers beside the sums of the other rows.
func judge(row []float64, sums []sum, label int) verdict {
	const (
		arithmetic = 1e-9 // the relative error of adding floats
		rounding   = 1e-3 // and of a total that was rounded to be shown
		manyParts  = 10   // the sum of so many like values is not met by chance
	)
	var numbers, equal, telling, near, striking, beyond, means int
	for j, x := range row {
		s := sums[j]
		if math.IsNaN(x) || s.n < 2 || s.n < leastRows && label != byWord {
			continue
		}
		// Only a sum of like signs is greater than all its parts together, in squares.
		isLarge := x*x > s.squares && s.total != 0
		// Totals fall short of the sum where rows overlap, as visitors do.
		beyond += truth(isLarge && (x/s.total >= 1 || x*x >= manyParts*s.squares) && s.n > 2)
		if s.partial {
			continue
		}
		numbers++
		if isLarge && math.Abs(x/s.total-1) <= rounding {
			near, striking = near+1, striking+truth(x*x >= manyParts*s.squares)
		}
		if math.Abs(x-s.total) <= arithmetic*math.Sqrt(s.n*s.squares) {
			// A series that doubles is its own sum, and stays below three times its squares.
			equal, telling = equal+1, telling+truth(isLarge && x*x >= 3*s.squares)
		}
		mean := s.total / s.n
		means += truth(s.n >= leastRows && math.Abs(x-mean) < 0.01*math.Sqrt(s.squares/s.n-mean*mean))
	}
	switch {
	case striking > 0, telling >= 2 && 2*equal >= numbers:
		return summary
	case label == unlabelled:
		return observation
	case near >= label, label != byGap && numbers > 0 && max(equal, means) == numbers:
		return summary
	case beyond >= label:
		return covering
	}
	return observation
}
