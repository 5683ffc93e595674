package formula_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/blr-go/blr/formula"
)

type place struct{ Region string }

type sale struct {
	*place
	Units   *float64 `blr:"y"`
	Price   float32
	Stock   uint8
	Promo   bool
	Day     time.Weekday
	When    time.Time
	Shelf   time.Duration
	Shop    int64
	Secret  string `blr:"-"`
	Remarks []string
	hidden  int
}

// sales returns the same rows as structs, as maps and as a batch that is built by hand.
func sales(n int) ([]sale, []map[string]any, *formula.Batch) {
	rng := rand.New(rand.NewPCG(3, 3))
	var structs []sale
	var maps []map[string]any
	numbers, texts, times := map[string][]float64{}, map[string][]string{}, []time.Time{}
	for i := range n {
		s := sale{
			&place{fmt.Sprint("r", rng.IntN(12))}, new(rng.NormFloat64()), rng.Float32(), uint8(rng.IntN(9)), rng.IntN(2) == 0, time.Weekday(rng.IntN(7)),
			time.Unix(1.7e9+rng.Int64N(1e7), 0), time.Duration(rng.IntN(1e6)) * time.Millisecond, 1<<60 + rng.Int64N(2), "s", nil, 0,
		}
		row := map[string]any{"region": s.Region, "y": *s.Units, "price": s.Price, "stock": json.Number(fmt.Sprint(s.Stock)), "promo": s.Promo, "day": s.Day, "when": s.When, "shelf": s.Shelf, "shop": s.Shop}
		y, region := *s.Units, s.Region
		switch i % 20 {
		case 0:
			s.Units, y, row["y"] = nil, math.NaN(), nil
		case 1:
			s.place, region = nil, ""
			delete(row, "region")
		}
		structs, maps, times = append(structs, s), append(maps, row), append(times, s.When)
		for name, x := range map[string]float64{"y": y, "price": float64(s.Price), "stock": float64(s.Stock), "shelf": s.Shelf.Seconds()} {
			numbers[name] = append(numbers[name], x)
		}
		for name, text := range map[string]string{"region": region, "promo": map[bool]string{true: "TRUE", false: "FALSE"}[s.Promo], "day": s.Day.String(), "shop": strconv.FormatInt(s.Shop, 10)} {
			texts[name] = append(texts[name], text)
		}
	}
	b := formula.NewBatch(formula.Times("when", times...), formula.Numbers("y", numbers["y"]...))
	for _, name := range []string{"price", "stock", "shelf"} {
		b.Columns = append(b.Columns, formula.Numbers(name, numbers[name]...))
	}
	for name, values := range texts {
		b.Columns = append(b.Columns, formula.Texts(name, values...))
	}
	return structs, maps, b
}

func TestStructsAndMapsTeachAsABatchDoes(t *testing.T) {
	const text = "y ~ region + price + stock + promo + I(promo * price) + day + when + shelf + factor(shop)"
	structs, maps, b := sales(200)
	want := learned(t, text, formula.Options{}, b)
	if got := len(summary(want).Coefficients); got != 25 {
		t.Fatalf("the batch gives %d weights", got)
	}
	var pointers []*sale
	var oneByOne []any
	for i := range structs {
		pointers, oneByOne = append(pointers, &structs[i]), append(oneByOne, []any{structs[i], &structs[i]}[i%2])
	}
	for name, calls := range map[string][]any{"structs": {structs}, "pointers": {pointers}, "maps": {maps, []map[string]any{}}, "one by one": oneByOne} {
		t.Run(name, func(t *testing.T) {
			m := learned(t, text, formula.Options{})
			for _, rows := range calls {
				check(t, m.Learn(rows))
			}
			wantSameFit(t, m, want, 1e-9)
			for i, d := range must(want.Fit().Predict(b, formula.Observation))[2:20] {
				wantDist(t, "a struct", must(m.Predict(structs[2+i])), d, 1e-9)
				wantDist(t, "a map", must(m.Predict(maps[2+i])), d, 1e-9)
			}
		})
	}
}

func TestDotStandsForAStructsColumns(t *testing.T) {
	structs, _, _ := sales(3)
	m := learned(t, "y ~ . - Shop", formula.Options{})
	check(t, m.Learn(structs))
	if got := fmt.Sprint(m.Columns()); got != "[Region Price Stock Promo Day When Shelf y]" {
		t.Errorf("got %s", got)
	}
}

func TestBadValuesChangeNothing(t *testing.T) {
	type row = map[string]any
	m := learned(t, "y ~ log(x)", formula.Options{}, five())
	before := saved(m)
	for want, rows := range map[string]any{
		"this is nil":          (*sale)(nil),
		"this is a int":        3,
		"first row is a map":   []any{row{"x": 1, "y": 1}, sale{}},
		`no column "x"`:        row{"z": 1, "y": 1},
		"log(x) is -Inf":       []row{{"x": 1, "y": 1}, {"x": 0, "y": 1}},
		"holds text":           row{"x": "1", "y": 1},
		"of the kind text":     []row{{"x": 1, "y": 1}, {"x": "a", "y": 1}},
		"[]int is no number":   row{"x": []int{1}, "y": 1},
		`text such as "three"`: row{"x": 1, "y": "three"},
	} {
		wantError(t, m.Learn(rows), want)
	}
	if string(saved(m)) != string(before) {
		t.Error("a refused row changed the model")
	}
	_, err := m.Predict([]row{{"x": 1}, {"x": 2}})
	wantError(t, err, "one row")
}

func TestPredictingAndLearningByTurnsEqualsSolving(t *testing.T) {
	eachSetting(t, func(t *testing.T, text string, options formula.Options, rng *rand.Rand) {
		b, m := mixed(rng.Uint64(), 150), learned(t, text, options)
		for i := range b.Len {
			row := b.Slice(i, i+1)
			wantDist(t, fmt.Sprint("row ", i), must(m.Predict(row)), must(m.Fit().Predict(row, formula.Observation))[0], 1e-6)
			check(t, m.Learn(row))
		}
		wantSameFit(t, m, learned(t, text, options, b), 1e-9)
	})
}

func TestConcurrentUse(t *testing.T) {
	eachSetting(t, func(t *testing.T, text string, options formula.Options, rng *rand.Rand) {
		b, m, path := mixed(rng.Uint64(), 120), learned(t, text, options), filepath.Join(t.TempDir(), "m.blr")
		var users sync.WaitGroup
		for user := range 4 {
			users.Go(func() {
				for i := user; i < b.Len; i += 4 {
					must(m.Predict(b.Slice(i, i+1)))
					if must(0, m.Learn(b.Slice(i, i+1))); i%60 == user {
						must(0, m.SaveFile(path))
						must(must(formula.LoadFile(path)).Fit().Predict(b, formula.Mean))
					}
				}
			})
		}
		users.Wait()
		want := learned(t, text, options, b)
		if options.Window == 0 && (options.HalfLife == "" || options.Time != "") {
			wantSameFit(t, m, want, 1e-9)
		} else if got, want := fmt.Sprint(m.Rows()), fmt.Sprint(want.Rows()); got != want {
			t.Errorf("learned and skipped %s rows, want %s", got, want)
		}
	})
}

func TestSaveFileSparesWhatIsNoModel(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows.csv")
	_, err := formula.LoadFile(path)
	if !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	check(t, os.WriteFile(path, []byte("x,y\n"), 0o666))
	wantError(t, learned(t, "y ~ x", formula.Options{}).SaveFile(path), "would be lost")
}

type reading struct{ X1, X2, X3, X4, X5, X6, X7, Y float64 }

type order struct {
	X1, X2, X3, X4, Y float64
	Count             int
	Shop              string
	When              time.Time
}

func BenchmarkStruct(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	x := rng.NormFloat64
	readings, orders := make([]any, 1024), make([]any, 1024)
	for i := range readings {
		readings[i] = &reading{x(), x(), x(), x(), x(), x(), x(), x()}
		orders[i] = &order{x(), x(), x(), x(), x(), rng.IntN(9), fmt.Sprint("shop", i%5), time.Unix(1.7e9+rng.Int64N(1e8), 0)}
	}
	for name, rows := range map[string][]any{"numbers": readings, "mixed": orders} {
		for call, do := range map[string]func(m *formula.Model, row any){
			"Learn":   func(m *formula.Model, row any) { must(0, m.Learn(row)) },
			"Predict": func(m *formula.Model, row any) { must(m.Predict(row)) },
			"Both":    func(m *formula.Model, row any) { must(m.Predict(row)); must(0, m.Learn(row)) },
		} {
			b.Run(name+"/"+call, func(b *testing.B) {
				m := must(formula.New("y ~ .", formula.Options{}))
				must(0, m.Learn(rows))
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					do(m, rows[i%len(rows)])
				}
			})
		}
	}
}

func TestARefusedRowDoesNotDecideTheDot(t *testing.T) {
	m := learned(t, "log(y) ~ .", formula.Options{})
	wantError(t, m.Learn(map[string]any{"y": 0, "junk": 1}), "must be finite")
	check(t, m.Learn(map[string]any{"y": 1, "x": 2}))
}
