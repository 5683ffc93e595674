package number

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	no := math.NaN()
	for _, test := range []struct {
		text               string
		point, comma, none float64
	}{
		{"12", 12, 12, 12},
		{"+1e3", 1000, 1000, 1000},
		{"−2E−1", -0.2, -0.2, -0.2},
		{"-Inf", math.Inf(-1), math.Inf(-1), math.Inf(-1)},
		{"1.5", 1.5, no, no},
		{"3504.", 3504, no, no},
		{",5", no, 0.5, no},
		{"1.234", 1.234, 1234, no},
		{"0.234", 0.234, no, no},
		{"1,234,567", 1234567, no, no},
		{"12,34,567.5", 1234567.5, no, no},
		{"1.234,5", no, 1234.5, no},
		{"1\u00a0234,5", no, 1234.5, no},
		{"1'234", 1234, 1234, 1234},
		{"1234,567", no, 1234.567, no},
		{"1,23", no, 1.23, no},
		{"1 23", no, no, no},
		{"1.2.3", no, no, no},
		{"1_000", no, no, no},
		{"0x10", no, no, no},
		{"1e", no, no, no},
		{"-.", no, no, no},
		{"nan", no, no, no},
		{"", no, no, no},
	} {
		for mark, want := range map[byte]float64{'.': test.point, ',': test.comma, NoMark: test.none} {
			if got, ok := Parse([]byte(test.text), mark); ok == math.IsNaN(want) || ok && got != want {
				t.Errorf("Parse(%q, %q) = %v, %v; want %v", test.text, mark, got, ok, want)
			}
		}
	}
}

var plainNumber = regexp.MustCompile(`^ ?(?:"(-?[\d.]+(?:[eE][-+]?\d+)?)"|(-?[\d.]+(?:[eE][-+]?\d+)?))\r?$`)

// checkCell reads a cell between two neighbours on every path. Whatever a path
// takes must be what strconv makes of it. It returns how many paths declined.
func checkCell(t *testing.T, before, cell, after string) (declined int) {
	t.Helper()
	want, valid := math.NaN(), cell == "" || cell == "\r"
	if parts := plainNumber.FindStringSubmatch(cell); parts != nil {
		x, err := strconv.ParseFloat(parts[1]+parts[2], 64)
		want, valid = x, err == nil
		if got, ok := Parse([]byte(parts[1]+parts[2]), '.'); valid && (!ok || got != want) {
			t.Fatalf("Parse(%q) = %v, %v; want %v", cell, got, ok, want)
		}
	}
	head := strings.Repeat("9", Margin) + before
	text := []byte(head + ";" + cell + ";" + after + strings.Repeat("9", Margin))
	bounds := []uint32{uint32(len(head)), uint32(len(head) + 1 + len(cell))}
	for name, read := range map[string]func([]float64, []byte, []uint32, int, byte) int{"native": Column, "portable": columnPortable} {
		dst := []float64{7, 7}
		if read(dst[:1], text, bounds, 1, '.') == 0 {
			declined++
		} else if !valid || math.Float64bits(dst[0]) != math.Float64bits(want) || dst[1] != 7 {
			t.Fatalf("%s: %q gave %v; want %v (valid: %v)", name, cell, dst, want, valid)
		}
		if read(dst[:1], text, bounds, 1, NoMark) == 1 && (!valid || strings.Contains(cell, ".")) {
			t.Fatalf("%s: %q was read with no mark", name, cell)
		}
	}
	return declined
}

func TestColumnTakesWhatProgramsWrite(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, format := range []string{"%.0f", "%.3f", "%.9f", "%v", "%.17g", "%.18e", "%E", `"%.2f"`, " %.6g", "%.4f\r", "\"%v\"\r"} {
		const n = 4000
		declined := 0
		for range n {
			declined += checkCell(t, "e", fmt.Sprintf(format, rng.NormFloat64()*math.Pow10(rng.IntN(12)-6)), "")
		}
		if declined > n/50 {
			t.Errorf("%q: %d of %d were left to the slow path", format, declined, 2*n)
		}
	}
}

func TestColumnRoundsNearTies(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 20_000 {
		x := math.Ldexp(1+rng.Float64(), rng.IntN(400)-200)
		if rng.IntN(8) == 0 {
			x = math.Nextafter(math.Ldexp(1, rng.IntN(130)-60), 0)
		}
		tie := new(big.Float).SetPrec(60).SetFloat64(x)
		tie.Add(tie, big.NewFloat(math.Nextafter(x, math.Inf(1)))).Quo(tie, big.NewFloat(2))
		checkCell(t, "", tie.Text("eg"[rng.IntN(2)], 15+rng.IntN(6)), "")
	}
}

func TestColumnOnJumbles(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	jumble := func(most int) string {
		const alphabet = "00000001234567899999..--+eE\" \r,x\x00\xff"
		s := make([]byte, rng.IntN(most))
		size := 20 + rng.IntN(len(alphabet)-19)
		for i := range s {
			s[i] = alphabet[rng.IntN(size)]
		}
		return string(s)
	}
	for range 100_000 {
		checkCell(t, jumble(5), jumble(1+rng.IntN(40)), jumble(5))
	}
}

func FuzzColumn(f *testing.F) {
	for _, cell := range []string{"-0", "1.5", "9007199254740993", "18446744073709551616", "0.000000000000000000000123", `"1e-7"`, "1.25E+64\r", "."} {
		f.Add("e", cell, "1")
	}
	f.Fuzz(func(t *testing.T, before, cell, after string) { checkCell(t, before, cell, after) })
}
