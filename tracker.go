package blr

import (
	"math"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/kernel"
)

// tracker is a float64 copy of a factor that follows the rows, in O(d²) each, between rebuilds.
// It keeps the same rule of rank: an aliased column wakes at the first row that tells it apart.
type tracker struct {
	kernel.Factor
	originY float64 // as Origin, for y
	squares float64 // the sum of squares of the fit; it may fall behind if the noise is not learned from it
	aliased []int
	reach   []float64 // of each aliased column, as last computed; zero only for a column of zeros
	scratch []float64 // two numbers a column

	// An origin helps only if column 0 is an intercept; otherwise it could dwarf the rows.
	intercept bool
	// doubtful says that a column woke by so little that the rows in which it was aliased may matter.
	doubtful bool
}

func newTracker(dim int) tracker {
	space := make([]float64, 3*dim)
	return tracker{Factor: kernel.NewFactor(dim), reach: space[:dim], scratch: space[dim:], intercept: dim > 0}
}

func (t *tracker) dim() int  { return len(t.Origin) }
func (t *tracker) rank() int { return t.dim() - len(t.aliased) }

// load makes t a copy of f.
func (t *tracker) load(f *factor) {
	dim := t.dim()
	t.aliased, t.squares, t.doubtful, t.originY = t.aliased[:0], f.pivot(dim), false, 0
	t.Reset()
	copy(t.Inverse, f.inverse.Hi)
	copy(t.reach, f.reach)
	for k := range dim {
		if f.aliased(k) {
			t.aliased = append(t.aliased, k)
		}
		row, inverse := f.upper.row(k), f.inverse.At(k)
		for j := k + 1; j <= dim; j++ {
			u := row.At(j - k).Mul(inverse)
			if k == 0 && t.intercept {
				*t.origin(j), u.Hi = u.Hi, u.Lo
			}
			*t.entry(k, j) = u.Hi
		}
	}
}

// entry returns the address of U's entry (k, j), where column dim is y.
func (t *tracker) entry(k, j int) *float64 {
	if j == t.dim() {
		return &t.Target[k]
	}
	return t.U(k, j)
}

func (t *tracker) origin(j int) *float64 {
	if j == t.dim() {
		return &t.originY
	}
	return &t.Origin[j]
}

// recenter moves the origin to the columns' means, without rounding.
func (t *tracker) recenter() {
	for j := 1; t.intercept && j <= t.dim(); j++ {
		origin, u := t.origin(j), t.entry(0, j)
		sum := dd.Sum(*origin, *u)
		*origin, *u = sum.Hi, sum.Lo
	}
}

// dropOrigin moves the origin to zero for good.
func (t *tracker) dropOrigin() {
	t.intercept = false
	for j := 1; j <= t.dim(); j++ {
		*t.entry(0, j) += *t.origin(j)
		*t.origin(j) = 0
	}
}

// offset returns what the origin takes from the response of a row.
func (t *tracker) offset(x []float64) float64 {
	if t.intercept {
		return x[0] * t.originY
	}
	return 0
}

// predict returns the mean at x and its leverage, which is +Inf if x is undetermined.
func (t *tracker) predict(x []float64) (mean, leverage float64) {
	mean, leverage = t.Solve(x)
	if n, _ := t.firstToWake(); n >= 0 {
		leverage = math.Inf(1)
	}
	return mean + t.offset(x), leverage
}

// learn returns what predict would, and takes in the row with the weight 1/variance.
func (t *tracker) learn(x []float64, y, variance float64) (mean, leverage float64) {
	woke := len(t.aliased) > 0 && t.wake(x, variance)
	offset := t.offset(x)
	y -= offset
	mean, leverage = t.Rotate(x, y, variance)
	if woke {
		leverage = math.Inf(1)
	} else {
		t.addResidual(y-mean, variance+leverage)
	}
	if leverage > variance {
		t.recenter()
	}
	return mean + offset, leverage
}

func (t *tracker) addResidual(residual, variance float64) {
	t.squares += residual / variance * residual
}

// wake prepares the first aliased column that x tells apart, if any, to take the whole row.
// That is the limit of a rotation as the column's D goes to zero, so it gets a negligible D.
func (t *tracker) wake(x []float64, variance float64) bool {
	if t.stillZero(x) {
		return false
	}
	t.Solve(x)
	n, leverage := t.firstToWake()
	for _, k := range t.aliased {
		if x[k] != 0 { // the column is no longer all zero, even if it stays aliased
			t.reach[k] = max(t.reach[k], leastProduct)
		}
	}
	if n < 0 {
		return false
	}
	k := t.aliased[n]
	t.aliased = append(t.aliased[:n], t.aliased[n+1:]...)
	p := t.Residual[k]
	_, above := math.Frexp(variance + leverage)
	_, below := math.Frexp(p)
	t.Inverse[k] = math.Ldexp(1, min(110+above-2*below, 1020))
	t.doubtful = t.doubtful || !undetermined(p, 1e6*t.reach[k], leverage)
	return true
}

// healthy reports whether nothing has overflowed.
func (t *tracker) healthy() bool {
	for k, inverse := range t.Inverse {
		if !finite(inverse) || !finite(t.Target[k]) {
			return false
		}
	}
	return finite(t.squares)
}

// responseUnderflowed is that of [Stats], given that the fit has no sum of squares left.
func (t *tracker) responseUnderflowed() bool {
	explained, nonzero := 0.0, false
	for k, inverse := range t.Inverse {
		if target := t.unshifted(k, t.dim()); inverse != 0 && target != 0 {
			explained, nonzero = explained+target/inverse*target, true
		}
	}
	return nonzero && explained < leastProduct
}

// stillZero reports whether every aliased column has been zero in all rows, and is in x.
func (t *tracker) stillZero(x []float64) bool {
	for _, k := range t.aliased {
		if x[k] != 0 || t.reach[k] != 0 {
			return false
		}
	}
	return true
}

// firstToWake returns the place in aliased of the first column that the row just solved tells
// apart, or −1, and the row's leverage on the columns before it.
func (t *tracker) firstToWake() (n int, leverage float64) {
	j := 0
	for n, k := range t.aliased {
		p := t.Residual[k]
		if p == 0 {
			continue
		}
		for ; j < k; j++ {
			leverage += t.Residual[j] * t.Inverse[j] * t.Residual[j]
		}
		if t.reach[k] != 0 && undetermined(p, t.reach[k], leverage) {
			t.updateReach(k)
		}
		if t.reach[k] == 0 || undetermined(p, t.reach[k], leverage) {
			return n, leverage
		}
	}
	return -1, 0
}

// updateReach computes the reach of the aliased column k from the factor, in O(k²).
func (t *tracker) updateReach(k int) {
	coefficients, squares := t.scratch[:k+1], t.scratch[t.dim():][:k+1]
	clear(coefficients)
	clear(squares)
	coefficients[k] = -1
	for i := k - 1; i >= 0; i-- {
		if t.Inverse[i] == 0 {
			continue
		}
		d, sum := 1/t.Inverse[i], 0.0
		squares[i] += d
		for j := i + 1; j <= k; j++ {
			u := t.unshifted(i, j)
			squares[j] += u * d * u
			sum += u * coefficients[j]
		}
		coefficients[i] = -sum
	}
	t.reach[k] = leastProduct
	for j, c := range coefficients {
		t.reach[k] += math.Abs(c) * math.Sqrt(squares[j])
	}
}

// unshifted returns the entry that U would have with no origin.
func (t *tracker) unshifted(k, j int) float64 {
	if k == 0 {
		return *t.entry(0, j) + *t.origin(j)
	}
	return *t.entry(k, j)
}

// draw turns independent draws z of the noise into the weights U⁻¹(Target + D^(−½)z).
func (t *tracker) draw(z []float64) {
	dim := t.dim()
	for k := dim - 1; k >= 0; k-- {
		w := t.unshifted(k, dim) + z[k]*math.Sqrt(t.Inverse[k])
		for j := k + 1; j < dim; j++ {
			w -= t.unshifted(k, j) * z[j]
		}
		z[k] = w
	}
}
