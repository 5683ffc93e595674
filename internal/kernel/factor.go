package kernel

import (
	"math"
	"math/bits"
)

// A Factor is a regression in the form that takes in a row in O(d²): the precision matrix as
// UᵀDU, with U unit upper triangular, and the mean as U⁻¹·Target.
//
// A row x is read as x − x₀·Origin. With an intercept in column 0, an Origin near the columns'
// means keeps large offsets, such as those of timestamps, from costing digits.
type Factor struct {
	// These and u are consecutive parts of one array, each padded with zeros to whole vectors.
	Origin   []float64 // Origin[0] is zero
	Inverse  []float64 // 1/D; zero for a column that takes no part, whose row of U is zero
	Target   []float64
	Residual []float64 // U⁻ᵀx for the latest row: what the earlier columns leave of each

	// u holds U above its diagonal, and zeros elsewhere, in square tiles of one vector a side:
	// row by row within a tile, and the tiles from the diagonal on row by row.
	u      []float64
	padded int
	path   Path
}

// NewFactor returns the factor of no rows.
func NewFactor(dim int) Factor {
	// For a few columns, wide vectors cost more in latency and calls than they save.
	path := active
	switch {
	case dim < 3, path == NEON && dim < 8:
		path = Portable
	case dim <= int(AVX2):
		path = min(path, AVX2)
	}
	f := Factor{padded: roundUp(dim, int(path)), path: path}
	f.place(aligned(nil, 4*f.padded+f.padded*(f.padded+int(path))/2), dim)
	return f
}

func (f *Factor) place(memory []float64, dim int) {
	for _, part := range [...]*[]float64{&f.Origin, &f.Inverse, &f.Target, &f.Residual} {
		*part, memory = memory[:dim], memory[f.padded:]
	}
	f.u = memory
}

// Reset makes f the factor of no rows.
func (f *Factor) Reset() {
	clear(f.Origin[:4*f.padded+len(f.u)])
}

// U returns the address of U's entry in row k and column j > k.
func (f *Factor) U(k, j int) *float64 {
	lanes := int(f.path)
	shift := bits.TrailingZeros(uint(lanes))
	row, column := k>>shift, j>>shift
	tile := row*(f.padded>>shift) - row*(row+1)/2 + column
	return &f.u[(tile*lanes+k&(lanes-1))*lanes+j&(lanes-1)]
}

// Solve returns the mean at x and the leverage xᵀ(UᵀDU)⁻¹x, and sets Residual.
func (f *Factor) Solve(x []float64) (mean, leverage float64) {
	return solve(f, x[:len(f.Origin)])
}

// Rotate does what Solve does and, in the same pass, takes in the row with the weight
// 1/variance by square-root-free Givens rotations.
//
// With p the Residual and tₖ = variance + Σ pᵢ²/Dᵢ over i ≤ k, rotation k has c = tₖ₋₁/tₖ and
// s = pₖ/(Dₖtₖ). It divides Dₖ by c, and makes row k of U into c·row + s·(what is left of x).
// That form stays accurate however great the row's leverage, and p never waits for a division.
func (f *Factor) Rotate(x []float64, y, variance float64) (mean, leverage float64) {
	return f.RotateAndKeep(f.Residual[:f.padded], x, y, variance, math.Inf(1))
}

// Slack is how far past a row RotateAndKeep may write.
const Slack = line - 1

// RotateAndKeep is Rotate with what else a new row needs, while it is in the registers: it copies
// x to keep, and checks it. A row with a NaN, or a square above limit, changes nothing and gets a
// negative leverage. So may any row whose sum of squares is above limit.
func (f *Factor) RotateAndKeep(keep, x []float64, y, variance, limit float64) (mean, leverage float64) {
	return rotate(f, keep, x, y, variance, limit)
}

// shift copies x to keep, starts Residual, and returns x's sum of squares.
func (f *Factor) shift(keep, x []float64) (squares float64) {
	keep, rest, origin := keep[:len(x)], f.Residual[:len(x)], f.Origin[:len(x)]
	for j, v := range x {
		keep[j] = v
		rest[j] = v - x[0]*origin[j]
		squares += v * v
	}
	return squares
}

func solveGo(f *Factor, x []float64) (mean, leverage float64) {
	rest, u := f.Residual, f.u
	f.shift(rest, x)
	for k, p := range rest {
		leverage += p * (p * f.Inverse[k])
		mean += p * f.Target[k]
		later := rest[k+1:]
		for j, v := range u[1:][:len(later)] {
			later[j] -= p * v
		}
		u = u[1+len(later):]
	}
	return mean, leverage
}

// A turn is one rotation, with the residual that it removes.
type turn struct{ p, c, s float64 }

// newTurn returns a column's rotation and the leverage after it, given the leverage before.
func newTurn(p, inverse, variance, before float64) (turn, float64) {
	v := p * inverse
	after := before + p*v
	return turn{p, (variance + before) / (variance + after), v / (variance + after)}, after
}

func rotateGo(f *Factor, keep, x []float64, y, variance, limit float64) (mean, leverage float64) {
	rest, u := f.Residual, f.u
	if len(rest) == 2 {
		return rotateLine(f, (*[2]float64)(keep), (*[2]float64)(x), y, variance, limit)
	}
	if !(f.shift(keep, x[:len(rest)]) <= limit) {
		return -1, -1
	}
	inverse, target := f.Inverse[:len(rest)], f.Target[:len(rest)]
	for k, p := range rest {
		var t turn
		t, leverage = newTurn(p, inverse[k], variance, leverage)
		inverse[k] *= t.c
		target[k], mean = t.c*target[k]+t.s*(y-mean), mean+p*target[k]
		later := rest[k+1:]
		row := u[1:][:len(later)]
		for j, old := range row {
			row[j] = t.c*old + t.s*later[j]
			later[j] -= p * old
		}
		u = u[1+len(later):]
	}
	return mean, leverage
}

// rotateLine is rotateGo for two columns, where its loops would take longer than its arithmetic.
func rotateLine(f *Factor, keep, x *[2]float64, y, variance, limit float64) (mean, leverage float64) {
	p, x1 := x[0], x[1]
	if keep[0], keep[1] = p, x1; !(p*p+x1*x1 <= limit) {
		return -1, -1
	}
	inverse, target, u := (*[2]float64)(f.Inverse), (*[2]float64)(f.Target), &f.u[1]
	shifted := x1 - p*f.Origin[1]
	q := shifted - p**u
	f.Residual[0], f.Residual[1] = p, q
	first, leverage := newTurn(p, inverse[0], variance, 0)
	second, leverage := newTurn(q, inverse[1], variance, leverage)
	partial := p * target[0]
	mean = partial + q*target[1]
	inverse[0], target[0], *u = inverse[0]*first.c, first.c*target[0]+first.s*y, first.c**u+first.s*shifted
	inverse[1], target[1] = inverse[1]*second.c, second.c*target[1]+second.s*(y-partial)
	return mean, leverage
}
