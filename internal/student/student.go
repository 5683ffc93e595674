// Package student evaluates the standard Student-t distribution for any positive
// degrees of freedom, +Inf included, to about 13 digits and far into the tails.
//
// Throughout, ν is the degrees of freedom, a = ν/2, b = a − 1/4 and s = log(1 + t²/ν).
// In those terms
//
//	P(T > t) = Γ(a+½)/(2√π·Γ(a)) · ∫ₛ^∞ e^(−av)·(1 − e^(−v))^(−½) dv.
package student

import "math"

const (
	// normalDF is where the tails equal the normal's in float64: they differ by a share t⁴/4ν, and
	// underflow from t = 39.
	normalDF = 1e22
	// largeA is where the expansions in 1/b reach full precision.
	largeA = 10

	epsilon    = 0x1p-54 // a term this much smaller than a sum does not change it
	logSqrt2Pi = 0.918938533204672741780329736406
)

// Tail returns P(T > t).
func Tail(t, df float64) float64 {
	switch {
	case df > normalDF:
		return math.Erfc(t/math.Sqrt2) / 2
	case t < 0:
		return 1 - Tail(-t, df)
	}
	p, _ := tail(logSpread(t, df), df/2)
	return p
}

// LogDensity returns the log of the density at t.
func LogDensity(t, df float64) float64 {
	if math.IsInf(df, 1) {
		return -t*t/2 - logSqrt2Pi
	}
	a := df / 2
	return logPeak(a) - logSqrt2Pi - (a+0.5)*logSpread(t, df)
}

// logPeak returns the log of Γ(a+½)/(√a·Γ(a)). Streams ask for it on every row, at large a.
func logPeak(a float64) float64 {
	if a < 100 {
		return math.Log(gammaRatio(a) / math.Sqrt(a))
	}
	r := 1 / a // Stirling's series; the first term left out is below 1e-16
	return r * (-1.0/8 + r*r*(1.0/192-r*r*(1.0/640)))
}

// logSpread returns s, even where t²/ν overflows.
func logSpread(t, df float64) float64 {
	if r := t * t / df; r < 1e300 {
		return math.Log1p(r)
	}
	return 2*math.Log(math.Abs(t)) - math.Log(df)
}

// gammaRatio returns Γ(a+½)/Γ(a). A difference of log gammas would cancel at large a.
func gammaRatio(a float64) float64 {
	num, den := 1.0, 1.0
	for ; a < largeA; a++ {
		num *= a
		den *= a + 0.5
	}
	b := a - 0.25
	r := 1 / (b * b)
	series := 1 + r*(1.0/64+r*(-19.0/8192+r*(631.0/524288+r*(-174317.0/134217728+
		r*(20491783.0/8589934592+r*(-7334801895.0/1099511627776))))))
	return math.Sqrt(b) * series * num / den
}

// tail returns P(T > t) for t ≥ 0, and the density of √s there.
func tail(s, a float64) (p, density float64) {
	switch {
	case s == 0:
		return 0.5, gammaRatio(a) / math.SqrtPi
	case math.IsInf(s, 1):
		return 0, 0
	}
	ratio := gammaRatio(a)
	gap := -math.Expm1(-s)
	front := ratio * math.Exp(-a*s) / math.SqrtPi
	density = front * math.Sqrt(s/gap)

	// The tails at a and at a+1 differ by one positive term. Beyond s = 1 the terms
	// fall fast enough to sum them all; nearer in, they carry a up to the expansion.
	term := front * math.Sqrt(gap) / (2 * a)
	for x := 1 - gap; s > 1 && term > epsilon*p || s <= 1 && a < largeA; a++ {
		p += term
		term *= x * ((a + 0.5) / (a + 1))
		ratio *= (a + 0.5) / a
	}
	if s <= 1 {
		b := a - 0.25
		p += ratio / (2 * math.Sqrt(b)) * expansion(s, b)
	}
	return p, density
}

// expansion returns √(b/π)·∫ₛ^∞ e^(−bv)·(2·sinh(v/2))^(−½) dv as a sum of incomplete
// gamma functions (DiDonato and Morris, 1992), for large b and s ≤ 1.
func expansion(s, b float64) float64 {
	u := b * s
	root := math.Sqrt(u)
	gamma := math.Erfc(root)                  // Γ(k, u)/(√π·b^(k−½))
	edge := root * math.Exp(-u) / math.SqrtPi // uᵏe⁻ᵘ, in the same units
	sum, k, step := gamma, 0.5, 1/b
	for _, c := range sinhSeries[1:] {
		for range 2 {
			gamma = (k*gamma + edge) * step
			edge *= s
			k++
		}
		sum += c * gamma
		if math.Abs(c*gamma) <= epsilon*sum {
			break
		}
	}
	return sum
}

// sinhSeries holds the coefficients of v⁰, v², v⁴, … in (sinh(v/2)/(v/2))^(−½).
var sinhSeries = func() (c [16]float64) {
	var base [len(c)]float64
	base[0], c[0] = 1, 1
	for n := 1; n < len(c); n++ {
		base[n] = base[n-1] / float64(8*n*(2*n+1))
		for k := 1; k <= n; k++ {
			c[n] += (float64(k)/2 - float64(n)) * base[k] * c[n-k] / float64(n)
		}
	}
	return c
}()
