package table_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/table"
)

func newModel(t *testing.T, text string, options formula.Options) *formula.Model {
	t.Helper()
	m, err := formula.New(text, options)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func text(rows string) table.Source { return table.Reader("rows", strings.NewReader(rows)) }

func weights(t *testing.T, m *formula.Model) []float64 {
	t.Helper()
	s, err := m.Fit().Solve()
	if err != nil {
		t.Fatal(err)
	}
	return s.Posterior.Mean()
}

type visit struct {
	T, X, Y float64
	G       string
}

func spelt(rows []visit) string {
	var out strings.Builder
	out.WriteString("t,x,g,y\n")
	for _, r := range rows {
		fmt.Fprintf(&out, "%v,%v,%s,%v\n", r.T, r.X, r.G, r.Y)
	}
	return out.String()
}

// The oracle is the same rows as structs, which pass through no reader.
func TestAnyOrderLengthAndWayInGivesOneAnswer(t *testing.T) {
	for seed := range uint64(12) {
		rng := rand.New(rand.NewPCG(seed, 0))
		rows := make([]visit, 20+rng.IntN([]int{100, 3000, 40000}[seed%3]))
		for i := range rows {
			level, x := rng.IntN(3), rng.NormFloat64()
			rows[i] = visit{float64(rng.IntN(5000)), x, float64(level) + 2*x + rng.NormFloat64(), []string{"None", "gas", "oil"}[level]}
		}
		options := []formula.Options{{}, {Time: "t", HalfLife: "900"}}[seed%2]
		direct := newModel(t, "y ~ x + g", options)
		if err := direct.Learn(rows); err != nil {
			t.Fatal(err)
		}
		path, cut := filepath.Join(t.TempDir(), "rows.csv"), 10+rng.IntN(len(rows)-19)
		learn := func(m *formula.Model, sources ...table.Source) error {
			return table.Learn(t.Context(), m, table.Options{}, sources...)
		}
		for way, teach := range map[string]func(m *formula.Model) error{
			"a file": func(m *formula.Model) error {
				return errors.Join(os.WriteFile(path, []byte(spelt(rows)), 0o666), learn(m, table.Path(path)))
			},
			"short reads": func(m *formula.Model) error {
				return learn(m, table.Reader("pipe", iotest.HalfReader(strings.NewReader(spelt(rows)))))
			},
			"two tables": func(m *formula.Model) error { return learn(m, text(spelt(rows[cut:])), text(spelt(rows[:cut]))) },
			"two shards": func(m *formula.Model) error {
				other := m.Clone()
				return errors.Join(learn(m, text(spelt(rows[:cut]))), learn(other, text(spelt(rows[cut:]))), m.Merge(other))
			},
			"a stream": func(m *formula.Model) error {
				_, err := table.Stream(t.Context(), m, table.Options{}, text(spelt(rows)), table.Output{Writer: io.Discard}, table.State{})
				return err
			},
		} {
			rng := rand.New(rand.NewPCG(seed, uint64(len(way))))
			before := slices.Clone(rows)
			rng.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
			m := newModel(t, "y ~ x + g", options)
			if err := teach(m); err != nil {
				t.Fatalf("seed %d, %s: %v", seed, way, err)
			}
			if got, want := weights(t, m), weights(t, direct); !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-11 }) {
				t.Errorf("seed %d, %s: got %v, want %v", seed, way, got, want)
			}
			rows = before
		}
	}
}

func TestLearnIsWholeOrNothing(t *testing.T) {
	m, long := newModel(t, "y ~ log(x)", formula.Options{}), "x,y\n"+strings.Repeat("1,2\n2,5\n", 200_000)
	err := table.Learn(t.Context(), m, table.Options{}, text("x,y\n3,1\n"), text(long+"0,1\n"))
	if bad, ok := errors.AsType[*table.RowError](err); !ok || bad.Row != 400_000 || bad.Column != "x" || strings.Contains(err.Error(), "--") {
		t.Errorf("got %v", err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := table.Learn(ended, m, table.Options{}, text(long)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if learned, skipped := m.Rows(); learned+skipped > 0 {
		t.Errorf("learned %d rows and skipped %d", learned, skipped)
	}
}

func TestPredictionsComeInOrderWithTheirPlaces(t *testing.T) {
	m := newModel(t, "y ~ 0 + x", formula.Options{})
	if err := m.Learn([]visit{{X: 1, Y: 2}, {X: 2, Y: 4}}); err != nil {
		t.Fatal(err)
	}
	const n = 100_000
	var rows, written bytes.Buffer
	rows.WriteString("x,note\n")
	for i := range n {
		fmt.Fprintf(&rows, "%d,a\n", i)
	}
	seen := int64(0)
	err := table.Predict(t.Context(), m, table.Options{}, table.Reader("rows", &rows), table.Output{Writer: &written, Each: func(first int64, predictions []blr.Dist) error {
		for i, d := range predictions {
			if first+int64(i) != seen || d.Loc != float64(2*seen) {
				return fmt.Errorf("row %d, given as %d, has %+v", seen, first+int64(i), d)
			}
			seen++
		}
		return nil
	}})
	if lines := bytes.Count(written.Bytes(), []byte("\n")); err != nil || seen != n || lines != n+1 {
		t.Errorf("got %d predictions, %d lines and %v", seen, lines, err)
	}
}

func TestForecastsRefuseTimesThatCannotTeach(t *testing.T) {
	timed := func(times ...float64) table.Source {
		rows := make([]visit, len(times))
		for i, t := range times {
			rows[i] = visit{t, float64(i % 7), float64(i % 5), "a"}
		}
		return text(spelt(rows))
	}
	for name, c := range map[string]struct {
		times []float64
		want  string
	}{
		"newest first":        {[]float64{1008, 1007, 1007, 1006, 1005, 1004, 1003, 1002}, "keeps running backwards"},
		"a little late":       {[]float64{1008, 1007, 1006, 1009, 1005, 1004, 1003, 1002, 1001, 1000, 999}, ""},
		"all too old":         {[]float64{1, 2, 3}, "t = 1000"},
		"some too old":        {[]float64{1, 2, 1001, 3}, ""},
		"after a wrong clock": {append([]float64{1001, 9001}, slices.Repeat([]float64{1002}, 40)...), "t = 9001"},
	} {
		m := newModel(t, "y ~ x", formula.Options{Time: "t", HalfLife: "10"})
		if err := m.Learn(visit{1000, 1, 1, "a"}); err != nil {
			t.Fatal(err)
		}
		_, scoreErr := table.Score(t.Context(), []*formula.Model{m}, table.Options{}, timed(c.times...), table.Scoring{Learn: true})
		saved := false
		_, streamErr := table.Stream(t.Context(), m, table.Options{}, timed(c.times...), table.Output{}, table.State{Save: func(*formula.Model) error { saved = true; return nil }})
		for _, err := range []error{scoreErr, streamErr} {
			if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) || saved != (err == nil) {
				t.Errorf("%s: got %v, want %q; saved: %v", name, err, c.want, saved)
			}
		}
	}
}

func Example() {
	ctx := context.Background()
	m, _ := formula.New("y ~ x", formula.Options{})
	if err := table.Learn(ctx, m, table.Options{}, table.Reader("rows", strings.NewReader("x;y\n1;2\n2;4\n3;5\n4;4\n5;5\n"))); err != nil {
		fmt.Println(err)
	}
	err := table.Predict(ctx, m, table.Options{}, table.Reader("new rows", strings.NewReader(`{"x": 6}`)), table.Output{
		Each: func(_ int64, predictions []blr.Dist) error {
			lower, upper := predictions[0].Interval(0.95)
			fmt.Printf("%.1f, from %.2f to %.2f\n", predictions[0].Loc, lower, upper)
			return nil
		},
	})
	if err != nil {
		fmt.Println(err)
	}
	// Output: 5.8, from 1.68 to 9.92
}
