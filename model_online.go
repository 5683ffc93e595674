package blr

import (
	"math"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/kernel"
	"github.com/blr-go/blr/internal/ldl"
)

// onlineFactor is a float64 copy of an [ldl.Factor] that takes in rows, at O(dim²) each, between
// rebuilds. It keeps the same rule of rank: an aliased column wakes, or stops being aliased, at the
// first row that tells it apart from the earlier columns.
type onlineFactor struct {
	kernel.Factor
	originY float64   // as Origin, for y
	squares float64   // the fit's residual sum of squares; it may fall behind if the noise is given
	aliased []int     // the aliased columns, in order
	reach   []float64 // of each aliased column, as last computed; zero only for a column of zeros
	scratch []float64 // two numbers a column

	// intercept says that column 0 has been 1 in every row. Only then are rows taken relative to an
	// origin: the origin is scaled by column 0, and could otherwise dwarf the rows.
	intercept bool
	// doubtful says that a column woke by so little that the rows in which it was aliased may matter.
	doubtful bool
}

func newOnlineFactor(dim int) onlineFactor {
	space := make([]float64, 3*dim)
	return onlineFactor{Factor: kernel.NewFactor(dim), reach: space[:dim], scratch: space[dim:], intercept: dim > 0}
}

func (o *onlineFactor) dim() int  { return len(o.Origin) }
func (o *onlineFactor) rank() int { return o.dim() - len(o.aliased) }

// load makes o a copy of f.
func (o *onlineFactor) load(f *ldl.Factor) {
	dim := o.dim()
	o.aliased, o.squares, o.doubtful, o.originY = o.aliased[:0], f.Pivot(dim), false, 0
	o.Reset()
	copy(o.Inverse, f.Inverse.Hi)
	copy(o.reach, f.Reach)
	for k := range dim {
		if f.Aliased(k) {
			o.aliased = append(o.aliased, k)
		}
		row, inverse := f.Upper.Row(k), f.Inverse.At(k)
		for j := k + 1; j <= dim; j++ {
			u := row.At(j - k).Mul(inverse)
			if k == 0 && o.intercept {
				*o.origin(j), u.Hi = u.Hi, u.Lo
			}
			*o.entry(k, j) = u.Hi
		}
	}
}

// entry returns the address of U's entry (k, j), where column dim is y.
func (o *onlineFactor) entry(k, j int) *float64 {
	if j == o.dim() {
		return &o.Target[k]
	}
	return o.U(k, j)
}

// origin returns the address of column j's origin, where column dim is y.
func (o *onlineFactor) origin(j int) *float64 {
	if j == o.dim() {
		return &o.originY
	}
	return &o.Origin[j]
}

// recenter moves the origin to the columns' means, without rounding. Beside an intercept, row 0 of U
// holds how far each mean is from its origin.
func (o *onlineFactor) recenter() {
	for j := 1; o.intercept && j <= o.dim(); j++ {
		origin, u := o.origin(j), o.entry(0, j)
		sum := dd.Sum(*origin, *u)
		*origin, *u = sum.Hi, sum.Lo
	}
}

// dropOrigin moves the origin to zero for good.
func (o *onlineFactor) dropOrigin() {
	o.intercept = false
	for j := 1; j <= o.dim(); j++ {
		*o.entry(0, j) += *o.origin(j)
		*o.origin(j) = 0
	}
}

// offset returns what the origin takes from the response of a row.
func (o *onlineFactor) offset(x []float64) float64 {
	if o.intercept {
		return x[0] * o.originY
	}
	return 0
}

// predict returns the mean at x and its leverage, which is +Inf if x is undetermined.
func (o *onlineFactor) predict(x []float64) (mean, leverage float64) {
	mean, leverage = o.Solve(x)
	if n, _ := o.firstToWake(); n >= 0 {
		leverage = math.Inf(1)
	}
	return mean + o.offset(x), leverage
}

// learn returns what predict would, and takes in the row with the weight 1/variance.
func (o *onlineFactor) learn(x []float64, y, variance float64) (mean, leverage float64) {
	woke := len(o.aliased) > 0 && o.wake(x, variance)
	offset := o.offset(x)
	y -= offset
	mean, leverage = o.Rotate(x, y, variance)
	if woke {
		leverage = math.Inf(1)
	} else {
		o.addResidual(y-mean, variance+leverage)
	}
	if leverage > variance {
		o.recenter()
	}
	return mean + offset, leverage
}

// addResidual adds to the sum of squares a row's error of prediction, which has the given variance.
func (o *onlineFactor) addResidual(residual, variance float64) {
	o.squares += residual / variance * residual
}

// wake prepares the first aliased column that x tells apart, if any, to fit the row exactly. That is
// the limit of a rotation as the column's D goes to zero, so it gets a D that is negligible.
func (o *onlineFactor) wake(x []float64, variance float64) bool {
	if o.stillZero(x) {
		return false
	}
	o.Solve(x)
	n, leverage := o.firstToWake()
	for _, k := range o.aliased {
		if x[k] != 0 { // the column is no longer all zero, even if it stays aliased
			o.reach[k] = max(o.reach[k], leastProduct)
		}
	}
	if n < 0 {
		return false
	}
	k := o.aliased[n]
	o.aliased = append(o.aliased[:n], o.aliased[n+1:]...)
	p := o.Residual[k]
	// With p²/D about 2¹¹⁰ times the row's variance so far, the other columns get a share of the row
	// that is below 2⁻¹⁰⁶, the square of float64's precision; four more bits allow for using exponents
	// alone. The cap keeps 1/D finite.
	_, above := math.Frexp(variance + leverage)
	_, below := math.Frexp(p)
	o.Inverse[k] = math.Ldexp(1, min(110+above-2*below, 1020))
	// The column's residuals in earlier rows, up to 1e-12 of its reach, were taken as zero. That is
	// harmless if this row's is a million times larger, since they add to D as squares.
	o.doubtful = o.doubtful || !ldl.Undetermined(p, 1e6*o.reach[k], leverage)
	return true
}

// healthy reports whether nothing has overflowed.
func (o *onlineFactor) healthy() bool {
	for k, inverse := range o.Inverse {
		if !finite(inverse) || !finite(o.Target[k]) {
			return false
		}
	}
	return finite(o.squares)
}

// responseUnderflowed reports whether y is too small to square, given that the residual sum of
// squares is nil: the explained sum of squares is nil too, though the fit is not zero.
func (o *onlineFactor) responseUnderflowed() bool {
	explained, nonzero := 0.0, false
	for k, inverse := range o.Inverse {
		if target := o.unshifted(k, o.dim()); inverse != 0 && target != 0 {
			explained, nonzero = explained+target/inverse*target, true
		}
	}
	return nonzero && explained < leastProduct
}

// stillZero reports whether every aliased column has been zero in all rows, and is in x.
func (o *onlineFactor) stillZero(x []float64) bool {
	for _, k := range o.aliased {
		if x[k] != 0 || o.reach[k] != 0 {
			return false
		}
	}
	return true
}

// firstToWake returns the place in aliased of the first column that the row just solved tells
// apart, or −1, and the row's leverage on the columns before it.
func (o *onlineFactor) firstToWake() (n int, leverage float64) {
	j := 0
	for n, k := range o.aliased {
		p := o.Residual[k]
		if p == 0 {
			continue
		}
		for ; j < k; j++ {
			leverage += o.Residual[j] * o.Inverse[j] * o.Residual[j]
		}
		if o.reach[k] != 0 && ldl.Undetermined(p, o.reach[k], leverage) {
			o.updateReach(k)
		}
		if o.reach[k] == 0 || ldl.Undetermined(p, o.reach[k], leverage) {
			return n, leverage
		}
	}
	return -1, 0
}

// updateReach computes the reach of the aliased column k from the factor, in O(k²). Back
// substitution gives its regression on the earlier columns, and UᵀDU gives their norms.
func (o *onlineFactor) updateReach(k int) {
	coefficients, squares := o.scratch[:k+1], o.scratch[o.dim():][:k+1]
	clear(coefficients)
	clear(squares)
	coefficients[k] = -1
	for i := k - 1; i >= 0; i-- {
		if o.Inverse[i] == 0 {
			continue
		}
		d, sum := 1/o.Inverse[i], 0.0
		squares[i] += d
		for j := i + 1; j <= k; j++ {
			u := o.unshifted(i, j)
			squares[j] += u * d * u
			sum += u * coefficients[j]
		}
		coefficients[i] = -sum
	}
	o.reach[k] = leastProduct
	for j, c := range coefficients {
		o.reach[k] += math.Abs(c) * math.Sqrt(squares[j])
	}
}

// unshifted returns the entry that U would have with no origin.
func (o *onlineFactor) unshifted(k, j int) float64 {
	if k == 0 {
		return *o.entry(0, j) + *o.origin(j)
	}
	return *o.entry(k, j)
}

// draw turns independent draws z of the noise into the weights U⁻¹(Target + D^(−½)z).
func (o *onlineFactor) draw(z []float64) {
	dim := o.dim()
	for k := dim - 1; k >= 0; k-- {
		w := o.unshifted(k, dim) + z[k]*math.Sqrt(o.Inverse[k])
		for j := k + 1; j < dim; j++ {
			w -= o.unshifted(k, j) * z[j]
		}
		z[k] = w
	}
}
