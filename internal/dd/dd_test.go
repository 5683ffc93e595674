package dd

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func exact(a Float) *big.Rat {
	hi, lo := new(big.Rat).SetFloat64(a.Hi), new(big.Rat).SetFloat64(a.Lo)
	return hi.Add(hi, lo)
}

func TestAgainstExactArithmetic(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	random := func() Float {
		hi := math.Ldexp(rng.NormFloat64(), rng.IntN(80)-40)
		return Sum(hi, hi*0x1p-53*rng.NormFloat64())
	}
	r := func() *big.Rat { return new(big.Rat) }
	for i := range 3000 {
		a, b, c := random(), random(), random()
		if i%3 == 0 {
			b = Sum(-a.Hi, a.Lo*rng.Float64()) // the high halves cancel
		}
		sum, product := math.Abs(a.Hi)+math.Abs(b.Hi), math.Abs(a.Hi*b.Hi)
		for _, test := range []struct {
			name string
			got  Float
			want *big.Rat
			size float64 // what the error is relative to; 0 for an exact operation
		}{
			{"Sum", Sum(a.Hi, b.Hi), r().Add(exact(From(a.Hi)), exact(From(b.Hi))), 0},
			{"Product", Product(a.Hi, b.Hi), r().Mul(exact(From(a.Hi)), exact(From(b.Hi))), 0},
			{"Add", a.Add(b), r().Add(exact(a), exact(b)), sum},
			{"Sub", a.Sub(b), r().Sub(exact(a), exact(b)), sum},
			{"Mul", a.Mul(b), r().Mul(exact(a), exact(b)), product},
			{"Scale", a.Scale(b.Hi), r().Mul(exact(a), exact(From(b.Hi))), product},
			{"AddProduct", c.AddProduct(a, b), r().Add(exact(c), r().Mul(exact(a), exact(b))), product + math.Abs(c.Hi)},
			{"Div", a.Div(b), r().Quo(exact(a), exact(b)), math.Abs(a.Hi / b.Hi)},
		} {
			miss, _ := r().Sub(exact(test.got), test.want).Float64()
			if math.Abs(miss) > 0x1p-102*test.size || test.got.Hi+test.got.Lo != test.got.Hi {
				t.Fatalf("%s of %v, %v, %v = %v, off by %g", test.name, a, b, c, test.got, miss)
			}
		}
	}
}
