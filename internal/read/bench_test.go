package read_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/blr-go/blr/internal/read"
	"github.com/blr-go/blr/internal/read/readtest"
)

// BenchmarkScan reads 17 columns, spelt in each of the usual ways.
func BenchmarkScan(b *testing.B) {
	for _, bench := range []struct{ name, cell, separator, end string }{
		{"short", "%.4f", ",", "\n"},
		{"full", "%v", ",", "\n"},
		{"exponent", "%.18e", " ", "\n"},
		{"quoted", `"%.4f"`, ",", "\r\n"},
		{"aligned", "%9.4f", " ", "\n"},
		{"missing", "", ",", "\n"},
		{"category", "g%.2f", ",", "\n"},
		{"date", "", ",", "\n"},
		{"json", "%.4f", ",", "}\n"},
	} {
		b.Run(bench.name, func(b *testing.B) {
			const columns = 17
			rng := rand.New(rand.NewPCG(1, 2))
			var text []byte
			for row := 0; len(text) < 32<<20; row++ {
				for j := range columns {
					if j > 0 {
						text = append(text, bench.separator...)
					}
					switch x := rng.NormFloat64(); {
					case bench.name == "json":
						text = fmt.Appendf(text, `%s"x%d":%.4f`, "{"[:readtest.Truth(j == 0)], j, x)
					case row == 0:
						text = fmt.Append(text, "x", j)
					case bench.name == "date":
						text = fmt.Appendf(text, "2024-03-%02dT09:%02d:00Z", 1+rng.IntN(30), rng.IntN(60))
					case bench.name == "missing" && rng.IntN(20) == 0:
						text = append(text, "NA"...)
					case bench.name == "missing":
						text = fmt.Appendf(text, "%.4f", x)
					default:
						text = fmt.Appendf(text, bench.cell, x)
					}
				}
				text = append(text, bench.end...)
			}
			cells := columns * bytes.Count(text, []byte("\n"))
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				r, err := read.Open("in", bytes.NewReader(text), read.Options{})
				if err != nil {
					b.Fatal(err)
				}
				err = read.Scan(context.Background(), r, readtest.FieldsOf(r), read.Parallel(func(c *read.Chunk, _ *struct{}) error {
					if len(c.Bad) > 0 {
						return c.Bad[0]
					}
					return nil
				}))
				if err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*cells), "ns/cell")
		})
	}
}
