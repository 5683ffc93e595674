//go:build !purego

package kernel

import "github.com/blr-go/blr/internal/dd"

//go:noescape
func addScaledNEON(hi, lo, xHi, xLo *float64, vectors int, aHi, aLo float64)

// mulAddNEON moves on through a by aStep bytes for each vector.
//
//go:noescape
func mulAddNEON(dst, a, x *float64, vectors, aStep int)

//go:noescape
func dotNEON(a, x *float64, lines int) (sum float64)

// crossNEON writes a 4×4 tile of the strip. The stride is in bytes.
//
//go:noescape
func crossNEON(hi, lo, left, leftLo, right, leftNorms, rightNorms *float64, rows, stride int)

//go:noescape
func solveTilesNEON(u, rest *float64, tiles int, p *float64)

//go:noescape
func rotateTilesNEON(u, rest *float64, tiles int, turns *[2]turn)

// Paths returns the paths that this processor runs, the fastest first.
func Paths() []Path { return []Path{NEON, Portable} }

// whole returns how many of n elements the assembly takes, in groups of a given size.
func whole(n, group int) int {
	if active == Portable {
		return 0
	}
	return n - n%group
}

func addScaled(hi, lo, xHi, xLo []float64, a dd.Float) {
	n := whole(len(xHi), 2)
	if n > 0 {
		addScaledNEON(data(hi), data(lo), data(xHi), data(xLo), n/2, a.Hi, a.Lo)
	}
	addScaledGo(Vector{hi[n:], lo[n:]}, Vector{xHi, xLo}.Slice(n, len(xHi)), a)
}

func axpy(dst, x []float64, a float64) {
	n := whole(len(x), 2)
	if both := [2]float64{a, a}; n > 0 {
		mulAddNEON(data(dst), &both[0], data(x), n/2, 0)
	}
	axpyGo(dst[n:], x[n:], a)
}

func mulAdd(dst, a, x []float64) {
	n := whole(len(x), 2)
	if n > 0 {
		mulAddNEON(data(dst), data(a), data(x), n/2, 16)
	}
	mulAddGo(dst[n:], a[n:], x[n:])
}

func dot(a, x []float64) (sum float64) {
	n := whole(len(x), line)
	if n > 0 {
		sum = dotNEON(data(a), data(x), n/line)
	}
	return sum + dotGo(a[n:], x[n:])
}

func crossStrip(b *block, left, right Vector, rows, first, end int) {
	if active == Portable {
		crossStripGo(b, left, right.Hi, rows, first, end)
		return
	}
	for i := first &^ 3; i < end; i += 4 {
		l := left.Slice(i, i+4)
		for j := i; j < b.padded; j += 4 {
			at := i%line*b.stride + j
			crossNEON(&b.strip.Hi[at], &b.strip.Lo[at], data(l.Hi), data(l.Lo), &right.Hi[j], &b.norms[i], &b.norms[j], rows, 8*b.stride)
		}
	}
}

// A Factor's tiles are 2×2. Go does the one on the diagonal, whose only entry is u[1].

func solve(f *Factor, x []float64) (mean, leverage float64) {
	if f.path == Portable {
		return solveGo(f, x)
	}
	rest, u := f.Residual[:f.padded], f.u
	rest[f.padded-1] = 0 // a NaN in an earlier row may have reached the padding
	f.shift(rest, x)
	for k := 0; k < f.padded; k += 2 {
		rest[k+1] -= rest[k] * u[1]
		if k+2 < f.padded {
			solveTilesNEON(&u[4], &rest[k+2], (f.padded-k)/2-1, &rest[k])
		}
		u = u[2*(f.padded-k):]
	}
	for k, p := range f.Residual {
		mean, leverage = mean+p*f.Target[k], leverage+p*(p*f.Inverse[k])
	}
	return mean, leverage
}

func rotate(f *Factor, keep, x []float64, y, variance, limit float64) (mean, leverage float64) {
	if f.path == Portable {
		return rotateGo(f, keep, x, y, variance, limit)
	}
	rest, inverse, target, u := f.Residual[:f.padded], f.Inverse[:f.padded], f.Target[:f.padded], f.u
	rest[f.padded-1] = 0
	if !(f.shift(keep, x[:len(f.Origin)]) <= limit) {
		return -1, -1
	}
	var turns [2]turn
	for k := range rest {
		t := &turns[k%2]
		*t, leverage = newTurn(rest[k], inverse[k], variance, leverage)
		inverse[k] *= t.c
		target[k], mean = t.c*target[k]+t.s*(y-mean), mean+t.p*target[k]
		switch {
		case k%2 == 0:
			u[1], rest[k+1] = t.c*u[1]+t.s*rest[k+1], rest[k+1]-t.p*u[1]
		case k+1 < f.padded:
			rotateTilesNEON(&u[4], &rest[k+1], (f.padded-k)/2, &turns)
			u = u[2*(f.padded-k+1):]
		}
	}
	return mean, leverage
}
