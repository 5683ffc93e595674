package ledger

import (
	"bytes"
	"math"
	"slices"
	"strconv"
)

// Evidence measures how unlikely it is that other rows equal some given ones by
// chance, in points of about two bits or more. A row that has not come before
// has 2, and 2 more for each of up to maxDigits digits. One that has has 1, or
// none if it follows the same row as it did last time, so constant and periodic
// rows never add up.
//
// Predictors may be a fixed plan, such as the hours of a day, so the responses
// must vary too: 4 points for a new value, and 1 for any other change.
type evidence struct {
	rows      int
	last      uint64
	successor map[uint64]uint64

	responses    int
	lastResponse float64
	seen         []float64
}

const (
	maxDigits = 3 // so that no fewer than four rows are ever telling

	enough = 32 // points: about 64 bits
	varied = 10 // points of the responses: three values, or three changes between two
)

// telling reports whether the same rows found elsewhere are reason to stop.
func (e *evidence) telling() bool { return e.rows >= enough && e.responses >= varied }

// proof reports whether the same rows found again can be skipped.
func (e *evidence) proof() bool { return e.rows >= enough && e.responses >= enough }

// add takes a row. It asks for its digits only if they count.
func (e *evidence) add(hash uint64, response float64, digits func() int) {
	if e.responses < enough && (response != e.lastResponse || e.seen == nil) {
		if e.lastResponse = response; slices.Contains(e.seen, response) {
			e.responses++
		} else {
			e.responses, e.seen = e.responses+4, append(e.seen, response)
		}
	}
	if e.rows >= enough {
		return
	}
	if e.successor == nil {
		e.successor = make(map[uint64]uint64)
	}
	if e.successor[e.last] != hash {
		e.successor[e.last] = hash
		if _, before := e.successor[hash]; before {
			e.rows++
		} else {
			e.rows += 2 + 2*digits()
		}
	}
	e.last = hash
}

// extraDigits counts the significant digits of v after the first.
func extraDigits(v float64) int {
	var buf [32]byte
	text := strconv.AppendFloat(buf[:0], math.Abs(v), 'e', -1, 64)
	return max(0, bytes.IndexByte(text, 'e')-len("1."))
}
