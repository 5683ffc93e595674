// Command forgetting measures what forgetting costs Model.Learn, and checks that a model that has
// forgotten for a very long time is still right and no larger.
//
//	go run ./bench/kernels/forgetting [-rows N]
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/blr-go/blr"
)

func main() {
	log.SetFlags(0)
	rows := flag.Int("rows", 100_000_000, "the rows of the long run")
	flag.Parse()
	fmt.Println("| d | Half-life | Mean, not forgetting | Mean | Added | Median | 99.9th percentile |\n|---|---|---|---|---|---|---|")
	for _, dim := range []int{2, 8, 32, 128, 512} {
		timeSteps(dim, float64(max(35, 10*dim)))
	}
	fmt.Println("\nTimes are in ns a step.")
	longRun(*rows)
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func newModel(dim int, halfLife float64) *blr.Model {
	m := must(blr.New(dim, blr.Flat{}))
	return must(m, m.SetHalfLife(halfLife))
}

// fill makes row a random x with an intercept, followed by its y.
func fill(row []float64, slope float64, rng *rand.Rand) {
	dim := len(row) - 1
	row[0], row[dim] = 1, 10+rng.NormFloat64()
	for j := 1; j < dim; j++ {
		row[j] = rng.NormFloat64()
		row[dim] += slope * row[j]
	}
}

func timeSteps(dim int, halfLife float64) {
	const distinct = 4096
	rng, rows := rand.New(rand.NewPCG(1, 2)), mat.NewDense(distinct, dim+1, nil)
	for r := range distinct {
		fill(rows.RawRowView(r), 1, rng)
	}
	learn := func(m *blr.Model, r int) {
		row := rows.RawRowView(r % distinct)
		must(m.Learn(row[:dim], row[dim]))
	}

	// The two models take turns, each long enough to include rebuilds. The first turn is a warm-up.
	steps := max(64*dim, 1<<21/dim)
	models, means := [2]*blr.Model{newModel(dim, math.Inf(1)), newModel(dim, halfLife)}, [2]float64{math.Inf(1), math.Inf(1)}
	for turn := range 10 {
		m, start := models[turn%2], time.Now()
		for r := range steps {
			learn(m, r)
		}
		if turn >= 2 {
			means[turn%2] = min(means[turn%2], float64(time.Since(start))/float64(steps))
		}
	}

	// Reading the clock takes about as long as a small step, so that much is taken off.
	times, idle, epoch := make([]time.Duration, steps), make([]time.Duration, steps), time.Now()
	for r := range times {
		start := time.Since(epoch)
		middle := time.Since(epoch)
		learn(models[1], r)
		idle[r], times[r] = middle-start, time.Since(epoch)-middle
	}
	slices.Sort(times)
	slices.Sort(idle)
	fmt.Printf("| %d | %g | %.0f | %.0f | %.0f%% | %d | %d |\n", dim, halfLife, means[0], means[1], 100*(means[1]/means[0]-1),
		times[steps/2]-idle[steps/2], times[steps*999/1000]-idle[steps/2])
}

func heapBytes() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools of scratch space
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

// longRun learns drifting rows, and compares the model with a QR fit of those that still count.
func longRun(rows int) {
	const dim, halfLife = 8, 500
	const recent = 60 * halfLife
	rows = max(rows, 2*recent)
	m, rng, kept := newModel(dim, halfLife), rand.New(rand.NewPCG(3, 4)), mat.NewDense(recent, dim+1, nil)
	var early uint64
	for r := range rows {
		row := kept.RawRowView(r % recent)
		fill(row, 1+float64(r%1_000_000)/1e6, rng)
		must(m.Learn(row[:dim], row[dim]))
		if r == recent {
			early = heapBytes()
		}
	}
	late := heapBytes()

	count, countSquares := 0.0, 0.0
	for age := range recent {
		discount, row := math.Exp2(-float64(age)/halfLife), kept.RowView((rows-1-age)%recent).(*mat.VecDense)
		row.ScaleVec(math.Sqrt(discount), row)
		count, countSquares = count+discount, countSquares+discount*discount
	}
	x, y := kept.Slice(0, recent, 0, dim), kept.ColView(dim)
	var weights, residuals mat.VecDense
	var cross, inverse mat.Dense
	must(0, weights.SolveVec(x, y))
	residuals.MulVec(x, &weights)
	residuals.SubVec(y, &residuals)
	cross.Mul(x.T(), x)
	must(0, inverse.Inverse(&cross))
	variance := mat.Dot(&residuals, &residuals) / (count - dim*countSquares/count)

	worst := 0.0
	for j := range dim {
		unit := make([]float64, dim)
		unit[j] = 1
		got := m.Linear(unit)
		worst = max(worst, math.Abs(got.Loc/weights.AtVec(j)-1), math.Abs(got.Scale/math.Sqrt(variance*inverse.At(j, j))-1))
	}
	fmt.Printf("\nAfter %d rows at d = %d with a half-life of %d, the online weights and their errors match a direct weighted fit to %.1f digits.\n",
		rows, dim, halfLife, -math.Log10(worst))
	fmt.Printf("The heap held %d kB after %d rows, and %d kB at the end.\n", early/1000, recent, late/1000)
	if !(worst <= 1e-9) || late > early+early/100 {
		log.Fatal("want 9 digits, in unchanged memory")
	}
}
