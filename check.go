package blr

import (
	"fmt"
	"math"
)

// maxValue bounds √w·|x|, so that sums of squares stay finite: it leaves room for 1e28 rows, or
// for 1e22 while a Model has them scaled up by maxGain.
const maxValue = 1e140

// CheckRow returns the error that adding the row with precision weight w would: for a NaN, an
// infinity, a negative weight, or a value whose size times √w is above 1e140.
// A weight of zero is allowed: such a row teaches nothing and is not counted.
func CheckRow(x []float64, y, w float64) error {
	if err := checkWeight(w); err != nil {
		return err
	}
	for j, v := range x {
		if !inRange(v, w) {
			return valueError(j, v)
		}
	}
	if !inRange(y, w) {
		return valueError(response, y)
	}
	return nil
}

// RowError is the error of a batch that was refused, whole, for one of its rows.
type RowError struct {
	Row int // counted from 0
	Err error
}

func (e *RowError) Error() string { return fmt.Sprintf("row %d: %v", e.Row, e.Err) }
func (e *RowError) Unwrap() error { return e.Err }

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

func inRange(v, w float64) bool { return w*v*v <= maxValue*maxValue }

func validWeight(w float64) bool { return w >= 0 && w <= math.MaxFloat64 }

func checkWeight(w float64) error {
	if !validWeight(w) {
		return fmt.Errorf("the weight is %g; it must be finite and not negative", w)
	}
	return nil
}

func checkDiscount(factor float64) error {
	if !(factor >= 0 && factor <= 1) {
		return fmt.Errorf("the discount is %g; it must be from 0 to 1", factor)
	}
	return nil
}

func checkAge(age float64) error {
	if !(age >= 0) {
		return fmt.Errorf("the age is %g half-lives; it must be 0 or more", age)
	}
	return nil
}

// roundingShare is the share of Σy² below which a residual sum of squares in float64 may be all
// rounding: each residual is then under 1e-14 of its y, or some fifty units in the last place.
const roundingShare = 1e-28

// response stands for y where a column of x is expected.
const response = -1

func valueError(column int, v float64) error {
	name := "y"
	if column != response {
		name = fmt.Sprintf("x[%d]", column)
	}
	if finite(v) {
		return fmt.Errorf("%s is %g; a value times the root of its weight must be within ±%g, so use larger units", name, v, maxValue)
	}
	return fmt.Errorf("%s is %g; it must be a finite number", name, v)
}

// mustHave panics if a slice has the wrong length.
func mustHave(name string, got, want int) {
	if got != want {
		panicLength(name, got, want)
	}
}

//go:noinline
func panicLength(name string, got, want int) {
	panic(fmt.Sprintf("blr: %s has length %d, want %d", name, got, want))
}
