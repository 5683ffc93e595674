package student

import "math"

// Central returns the t ≥ 0 with P(|T| ≤ t) = level, for a level in [0, 1].
func Central(level, df float64) float64 {
	var z float64
	// Streams ask for one of these on every row.
	switch level {
	case 0.95:
		z = 1.959963984540054
	case 0.9:
		z = 1.6448536269514729
	case 0.99:
		z = 2.5758293035489004
	default:
		z = math.Sqrt2 * math.Erfinv(level)
	}
	return fromNormal(z, (1-level)/2, df)
}

// InverseTail returns the t with P(T > t) = p, for p in [0, 1].
func InverseTail(p, df float64) float64 {
	if p > 0.5 {
		return -InverseTail(1-p, df)
	}
	return fromNormal(normalInverseTail(p), p, df)
}

// normalInverseTail is InverseTail for the normal, for p ≤ ½.
func normalInverseTail(p float64) float64 {
	if p > 1e-3 || p == 0 {
		return math.Sqrt2 * math.Erfinv(1-2*p)
	}
	// 1 − 2p has lost p's digits: start from the tail's asymptote and polish.
	l := -2 * (math.Log(p*0x1p64) - 64*math.Ln2) // math.Log is not exact for subnormal numbers everywhere
	z := math.Sqrt(l - math.Log(l) - 2*logSqrt2Pi)
	for range 2 {
		q := math.Erfc(z/math.Sqrt2) / 2
		if q == 0 {
			break
		}
		hazard := math.Exp(-z*z/2-logSqrt2Pi) / q
		z += halley(math.Log(q/p), hazard, -z)
	}
	return z
}

// halley returns Halley's step towards a root of the log of a tail's ratio to its target,
// given that log, the density over the tail, and the slope of the log density.
func halley(excess, hazard, slope float64) float64 {
	newton := excess / hazard
	return newton / max(0.5, 1+newton*(slope+hazard)/2)
}

// fromNormal returns the t whose tail is p ≤ ½, given the normal's quantile z for that tail.
func fromNormal(z, p, df float64) float64 {
	y := z * z
	if df < 250+100*y || p == 0 {
		return solve(z, p, df)
	}
	// Fisher's expansion; the first term left out is below 1e-14.
	r := 1 / df
	g1 := (y + 1) * (1.0 / 4)
	g2 := ((5*y+16)*y + 3) * (1.0 / 96)
	g3 := (((3*y+19)*y+17)*y - 15) * (1.0 / 384)
	g4 := ((((79*y+776)*y+1482)*y-1920)*y - 945) * (1.0 / 92160)
	return z + z*r*(g1+r*(g2+r*(g3+r*g4)))
}

// solve inverts the tail by iterating on √s, in which its log is nearly a parabola at any ν.
func solve(z, p, df float64) float64 {
	if z == 0 || p == 0 {
		return z
	}
	a := df / 2
	var root float64
	if twoB := df - 0.5; df >= 1 && z*z < 2*twoB {
		// Hill's (1970) normalising transformation.
		root = z * (1 - (z*z+3)/(48*twoB*twoB)) / math.Sqrt(twoB)
	} else {
		// The first term of the far tail.
		root = math.Sqrt(math.Log(gammaRatio(a)/(df*math.SqrtPi))-math.Log(p)) / math.Sqrt(a)
		if !(root > 1) {
			root = min(1, z/math.Sqrt(df))
		}
	}
	for range 50 { // a few steps suffice; the bound only guards against a cycle
		s := root * root
		q, density := tail(s, a)
		if q == 0 {
			break
		}
		slope := 1/root - root*(df+1/math.Expm1(s))
		step := halley(math.Log(q/p), density/q, slope)
		root = max(root+step, root/4)
		// The error that remains is about the cube of the step.
		if math.Abs(step) <= 1e-5*root/(1+s) {
			break
		}
	}
	s := root * root
	if s > 100 { // e^s − 1 is e^s, which may overflow though its root does not
		return math.Exp((s + math.Log(df)) / 2)
	}
	return math.Sqrt(df * math.Expm1(s))
}
