package pool

import "github.com/blr-go/blr/internal/ldl"

// A Tally counts discounted rows. Typical is how much of them a weight uses up that only they have.
type Tally struct {
	Rows    float64 `json:"rows"`    // Σλ
	Typical float64 `json:"typical"` // Σλ²/Σλ
}

// Add adds the rows of another tally.
func (t *Tally) Add(o Tally) {
	if t.Rows += o.Rows; t.Rows > 0 {
		t.Typical += (o.Typical - t.Typical) * (o.Rows / t.Rows)
	}
}

// Discount makes the rows count for factor of what they did.
func (t *Tally) Discount(factor float64) {
	if t.Rows, t.Typical = t.Rows*factor, t.Typical*factor; t.Rows < ldl.LeastProduct {
		*t = Tally{}
	}
}

// Erased reports whether forgetting has left so little of a level's rows that it is dropped.
func (t Tally) Erased() bool { return t.Rows < erased }

// Tally returns that of one level of category c.
func (s *Summary) Tally(c int, level int32) Tally {
	record := s.Categories[c].record(level)
	if record[0] == 0 {
		return Tally{}
	}
	return Tally{record[0] * s.unit, record[1] / record[0] * s.unit}
}

// SetTally replaces what [Summary.SetStats] has guessed of a level.
func (s *Summary) SetTally(c int, level int32, t Tally) {
	record := s.Categories[c].record(level)
	record[0], record[1] = t.Rows/s.unit, t.Rows/s.unit*t.Typical/s.unit
}

// Total returns the tally of all rows.
func (s *Summary) Total() Tally { return Tally{s.Count(), s.typicalDiscount()} }
