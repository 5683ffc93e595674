package number

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func checkAppend(t *testing.T, x float64) {
	format := byte('f')
	if size := math.Abs(x); size != 0 && size < 1e-5 || size >= 1e16 {
		format = 'e'
	}
	want := string(strconv.AppendFloat([]byte("a"), x, format, -1, 64))
	// Each lane of a vector gets its turn, and so does the remainder.
	xs, place := []float64{0.1, 0.2, 0.3, 0.4, 0.5}, math.Float64bits(x)%5
	xs[place] = x
	var decimals [5]Decimal
	Decimals(decimals[:], xs)
	if alone, among := Append([]byte("a"), x), decimals[place].Append([]byte("a")); string(alone) != want || string(among) != want {
		t.Fatalf("got %s alone and %s among others, want %s", alone, among, want)
	}
}

func TestAppendSpellsAsStrconv(t *testing.T) {
	for _, x := range []float64{0, math.NaN(), math.Inf(-1), math.MaxFloat64} {
		checkAppend(t, x)
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		// Few bits make ties, and few digits make trailing zeros.
		for _, x := range []float64{
			math.Ldexp(float64(rng.Uint64()>>11>>rng.IntN(53)), rng.IntN(80)-75),
			-float64(rng.Uint64()>>11>>rng.IntN(53)) / math.Pow10(rng.IntN(22)),
			math.Pow10(rng.IntN(24) - 6),
			math.Float64frombits(rng.Uint64()),
			math.Exp(50*rng.Float64() - 12),
		} {
			checkAppend(t, x)
			checkAppend(t, math.Nextafter(x, rng.NormFloat64()*1e300))
		}
	}
}

func FuzzAppend(f *testing.F) {
	f.Add(0.3)
	f.Fuzz(checkAppend)
}

func BenchmarkAppend(b *testing.B) {
	values := make([]float64, 1<<14)
	for i := range values {
		values[i] = 5 * rand.NormFloat64()
	}
	dst := make([]byte, 0, 64)
	var decimals [64]Decimal
	for i := 0; b.Loop(); i++ {
		if i%len(decimals) == 0 {
			Decimals(decimals[:], values[i%len(values):][:len(decimals)])
		}
		decimals[i%len(decimals)].Append(dst)
	}
}
