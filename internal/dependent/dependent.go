// Package dependent simulates tables whose rows do and do not fit the model, and counts how the
// textbook's and the robust intervals fare on them. It serves the tests and the table of accuracy.
package dependent

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/blr-go/blr/formula"
)

// A row's Y has x, or the arm B, times the design's truth.
type row struct {
	y, x        float64
	user, level int
}

// A Design is a way to make a table, and the model of it.
type Design struct {
	Name, Formula string
	Options       formula.Options
	Truth         float64 // of the last weight
	rows          func(rng *rand.Rand) []row
}

// A Result holds shares of the simulated tables.
type Result struct {
	Textbook, Robust float64 // whose 95% interval held the truth
	Alarms           float64 // whose summary called the textbook's too narrow
}

const tableRows = 4000

// line makes rows of y = 1 + x/2 + noise.
func line(n int, next func(i int) (x, noise float64)) []row {
	rows := make([]row, n)
	for i := range rows {
		x, noise := next(i)
		rows[i] = row{y: 1 + x/2 + noise, x: x}
	}
	return rows
}

func independent(rng *rand.Rand) []row {
	return line(tableRows, func(int) (_, _ float64) { return rng.NormFloat64(), rng.NormFloat64() })
}

func growingNoise(rng *rand.Rand) []row {
	return line(tableRows, func(int) (x, noise float64) {
		x = rng.NormFloat64()
		return x, x * x * rng.NormFloat64()
	})
}

// autocorrelated gives x and the noise the same correlation from one row to the next.
func autocorrelated(ρ float64) func(*rand.Rand) []row {
	return func(rng *rand.Rand) []row {
		x, noise, fresh := rng.NormFloat64(), rng.NormFloat64(), math.Sqrt(1-ρ*ρ)
		return line(tableRows, func(int) (_, _ float64) {
			x, noise = ρ*x+fresh*rng.NormFloat64(), ρ*noise+fresh*rng.NormFloat64()
			return x, noise
		})
	}
}

// users gives each user one x, a share of the noise, and rows that lie together.
func users(count int, visits func(*rand.Rand) int, x func(rng *rand.Rand, user int) float64, y func(rng *rand.Rand, x, own float64) float64) func(*rand.Rand) []row {
	return func(rng *rand.Rand) (rows []row) {
		for user := range count {
			x, own := x(rng, user), rng.NormFloat64()
			for range visits(rng) {
				rows = append(rows, row{y: y(rng, x, own), x: x, user: user})
			}
		}
		return rows
	}
}

func twenty(*rand.Rand) int                         { return 20 }
func skewed(rng *rand.Rand) int                     { return 1 + int(4*rng.ExpFloat64()) }
func normalX(rng *rand.Rand, _ int) float64         { return rng.NormFloat64() }
func coin(rng *rand.Rand, _ int) float64            { return float64(rng.IntN(2)) }
func firstTwo(_ *rand.Rand, user int) float64       { return float64(1 - min(user/2, 1)) }
func sloped(rng *rand.Rand, x, own float64) float64 { return 1 + x/2 + 0.8*own + rng.NormFloat64() }
func level(rng *rand.Rand, _, own float64) float64  { return 10 + 0.8*own + rng.NormFloat64() }

func bought(rng *rand.Rand, _, own float64) float64 {
	if rng.Float64() < 1/(1+math.Exp(1.5-1.5*own)) {
		return 1
	}
	return 0
}

func shuffled(rows func(*rand.Rand) []row) func(*rand.Rand) []row {
	return func(rng *rand.Rand) []row {
		list := rows(rng)
		rng.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
		return list
	}
}

// sound makes n rows that fit the model, with levels of very different sizes, in some order.
func sound(n, levels int, x func(*rand.Rand) float64, order func(a, b row) int) func(*rand.Rand) []row {
	return func(rng *rand.Rand) []row {
		rows := line(n, func(int) (_, _ float64) { return x(rng), rng.NormFloat64() })
		for i := range rows {
			rows[i].level = int(float64(levels) * math.Pow(rng.Float64(), 3))
			rows[i].y += float64(rows[i].level)
		}
		slices.SortStableFunc(rows, order)
		return rows
	}
}

func unsorted(_, _ row) int            { return 0 }
func byX(a, b row) int                 { return cmp.Compare(a.x, b.x) }
func byLevel(a, b row) int             { return cmp.Or(a.level-b.level, byX(a, b)) }
func lognormal(rng *rand.Rand) float64 { return math.Exp(rng.NormFloat64()) }

var (
	byUser = formula.Options{Cluster: "user"}
	normal = (*rand.Rand).NormFloat64
)

// Slopes are designs in which the robust interval should cover 95%.
var Slopes = []Design{
	{"Independent rows", "y ~ x", formula.Options{}, 0.5, independent},
	{"Noise that grows with x²", "y ~ x", formula.Options{}, 0.5, growingNoise},
	{"Autocorrelation of 0.9", "y ~ x", formula.Options{}, 0.5, autocorrelated(0.9)},
	{"Autocorrelation of 0.98", "y ~ x", formula.Options{}, 0.5, autocorrelated(0.98)},
	{"200 users, each one's rows together", "y ~ x", formula.Options{}, 0.5, users(200, twenty, normalX, sloped)},
	{"200 users, shuffled, `--cluster`", "y ~ x", byUser, 0.5, shuffled(users(200, twenty, normalX, sloped))},
	{"The same under `--prior auto`", "y ~ x", formula.Options{Cluster: "user", Priors: []string{"auto"}}, 0.5, shuffled(users(200, twenty, normalX, sloped))},
	{"The same under `--family student`", "y ~ x", formula.Options{Cluster: "user", Family: "student"}, 0.5, shuffled(users(200, twenty, normalX, sloped))},
}

// Placebos are A/A tests, with users who come back: the arms do not differ.
var Placebos = []Design{
	{"A/A, 900 users together", "y ~ x", formula.Options{}, 0, users(900, skewed, coin, level)},
	{"A/A, 900 users shuffled, `--cluster`", "y ~ x", byUser, 0, shuffled(users(900, skewed, coin, level))},
	{"A/A, 3,000 users, `--cluster`", "y ~ x", byUser, 0, shuffled(users(3000, skewed, coin, level))},
	{"A/A, yes or no, `--family binomial --cluster`", "y ~ x", formula.Options{Cluster: "user", Family: "binomial"}, 0, shuffled(users(900, skewed, coin, bought))},
}

// Scarce are designs with too few clusters, in which the robust interval should cover at least 95%.
var Scarce = []Design{
	{"5 users, `--cluster`", "y ~ x", byUser, 0.5, users(5, twenty, normalX, sloped)},
	{"2 of 50 users treated, `--cluster`", "y ~ x", byUser, 0.5, users(50, twenty, firstTwo, sloped)},
}

// Sound are designs that fit the model, in which an alarm is false.
var Sound = []Design{
	{"Sorted by x", "y ~ x", formula.Options{}, 0.5, sound(tableRows, 1, normal, byX)},
	{"Sorted by a lognormal x", "y ~ x", formula.Options{}, 0.5, sound(tableRows, 1, lognormal, byX)},
	{"Sorted by x, 400 rows", "y ~ x", formula.Options{}, 0.5, sound(400, 1, normal, byX)},
	{"Sorted by a category of 3 levels", "y ~ factor(level) + x", formula.Options{}, 0.5, sound(tableRows, 3, normal, byLevel)},
	{"Sorted by a category of 20 levels", "y ~ factor(level) + x", formula.Options{}, 0.5, sound(tableRows, 20, normal, byLevel)},
	{"A category of 20 levels, unsorted", "y ~ factor(level) + x", formula.Options{}, 0.5, sound(tableRows, 20, normal, unsorted)},
}

// Simulate fits so many tables.
func (d Design) Simulate(rng *rand.Rand, tables int) (r Result, _ error) {
	count := func(share *float64, happened bool) {
		if happened {
			*share += 1 / float64(tables)
		}
	}
	holds := func(lower, upper formula.Float) bool { return float64(lower) <= d.Truth && d.Truth <= float64(upper) }
	for range tables {
		m, err := formula.New(d.Formula, d.Options)
		if err == nil {
			err = m.Learn(batch(d.rows(rng)))
		}
		if err != nil {
			return r, err
		}
		s, err := m.Fit().Summary(0.95)
		if err != nil {
			return r, err
		}
		c := s.Coefficients[len(s.Coefficients)-1]
		count(&r.Textbook, holds(c.Lower, c.Upper))
		count(&r.Robust, c.Robust != nil && holds(c.Robust.Lower, c.Robust.Upper))
		count(&r.Alarms, s.Validation != nil && s.TooNarrow)
	}
	return r, nil
}

func batch(rows []row) *formula.Batch {
	y, x, user, level := make([]float64, len(rows)), make([]float64, len(rows)), make([]string, len(rows)), make([]string, len(rows))
	for i, r := range rows {
		y[i], x[i], user[i], level[i] = r.y, r.x, strconv.Itoa(r.user), strconv.Itoa(r.level)
	}
	return formula.NewBatch(formula.Numbers("y", y...), formula.Numbers("x", x...), formula.Texts("user", user...), formula.Texts("level", level...))
}
