// Package dd is double-double arithmetic: about 32 digits from a pair of float64.
//
// The error of a sum is bounded relative to its operands, not to its result, which is all that a
// backward-stable factorization asks. Products are wrapped in float64(...) wherever the compiler
// must not fuse them with an addition.
package dd

import "math"

// Float is the unevaluated sum Hi + Lo, where Hi is that sum rounded to float64.
type Float struct{ Hi, Lo float64 }

// From returns x as a Float.
func From(x float64) Float { return Float{Hi: x} }

// Sum returns a + b exactly.
func Sum(a, b float64) Float {
	s := a + b
	v := s - a
	return Float{s, (a - (s - v)) + (b - v)}
}

// Product returns a × b exactly, barring underflow.
func Product(a, b float64) Float {
	p := float64(a * b)
	return Float{p, math.FMA(a, b, -p)}
}

// normal returns hi + lo, given that hi is the larger.
func normal(hi, lo float64) Float {
	s := hi + lo
	return Float{s, lo - (s - hi)}
}

// Neg returns −a.
func (a Float) Neg() Float { return Float{-a.Hi, -a.Lo} }

// Add returns a + b.
func (a Float) Add(b Float) Float {
	s := Sum(a.Hi, b.Hi)
	return normal(s.Hi, s.Lo+(a.Lo+b.Lo))
}

// Sub returns a − b.
func (a Float) Sub(b Float) Float { return a.Add(b.Neg()) }

// Mul returns a × b.
func (a Float) Mul(b Float) Float {
	p := Product(a.Hi, b.Hi)
	return normal(p.Hi, math.FMA(a.Lo, b.Hi, math.FMA(a.Hi, b.Lo, p.Lo)))
}

// Scale returns a × b.
func (a Float) Scale(b float64) Float {
	p := Product(a.Hi, b)
	return normal(p.Hi, math.FMA(a.Lo, b, p.Lo))
}

// AddProduct returns a + b × c.
func (a Float) AddProduct(b, c Float) Float {
	p := Product(b.Hi, c.Hi)
	e := math.FMA(b.Lo, c.Hi, math.FMA(b.Hi, c.Lo, p.Lo))
	s := Sum(a.Hi, p.Hi)
	return normal(s.Hi, s.Lo+(a.Lo+e))
}

// Div returns a / b.
func (a Float) Div(b Float) Float {
	q := a.Hi / b.Hi
	return normal(q, a.AddProduct(From(-q), b).Hi/b.Hi)
}
