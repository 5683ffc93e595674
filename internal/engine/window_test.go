package engine

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/encode"
)

type timedRow struct {
	t, x, y, w float64
	g          string
}

// timedRows are in order of time, with ties, gaps, and levels that come and go.
func timedRows(rng *rand.Rand, n int) []timedRow {
	rows, t := make([]timedRow, n), 0.0
	for i := range rows {
		if t += float64(rng.IntN(3) / 2); rng.IntN(400) == 0 {
			t += 100
		}
		x, level := rng.NormFloat64(), rng.IntN(3)+i/150
		rows[i] = timedRow{t, x, x + float64(level) + t/100 + rng.NormFloat64(), 0.5 + rng.Float64(), fmt.Sprint("level ", 50-level)}
	}
	return rows
}

var arrivals = map[string]func(rng *rand.Rand, rows []timedRow){
	"in order":     func(*rand.Rand, []timedRow) {},
	"newest first": func(_ *rand.Rand, rows []timedRow) { slices.Reverse(rows) },
	"shuffled": func(rng *rand.Rand, rows []timedRow) {
		rng.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	},
	"a little late": func(rng *rand.Rand, rows []timedRow) {
		for i := range rows {
			j := min(i+rng.IntN(20), len(rows)-1)
			rows[i], rows[j] = rows[j], rows[i]
		}
	},
}

var timedWindows = []Options{{Window: 1}, {Window: 30}, {Window: 400}, {WindowSpan: "12"}, {WindowSpan: "250"}}

// latestOf is the definition of a window.
func latestOf(rows []timedRow, o Options) (kept []timedRow) {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r timedRow) bool { return math.IsNaN(r.y) })
	slices.SortFunc(rows, func(a, b timedRow) int { return cmp.Compare(b.t, a.t) })
	var span float64
	_, _ = fmt.Sscan(o.WindowSpan, &span)
	for i, r := range rows {
		if rows[0].t-r.t < span || o.Window > 0 && (i < o.Window || r.t == rows[o.Window-1].t) {
			kept = append(kept, r)
		}
	}
	return kept
}

// windowTest holds the helpers, which stop the test at any error.
type windowTest struct{ *testing.T }

func (t windowTest) check(err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

func (t windowTest) model(o Options, rows ...timedRow) *Model {
	if o.Weights = "w"; o.Window > 0 || o.WindowSpan != "" {
		o.Time = "t"
	}
	m, err := New("y ~ poly(x, 2) + g", o)
	t.check(err)
	if len(rows) > 0 {
		t.check(m.Commit(t.encoded(m, rows, encode.Learning)))
	}
	return m
}

func (t windowTest) encoded(m *Model, rows []timedRow, use encode.Use) *encode.Rows {
	var ts, xs, ys, ws []float64
	var gs []string
	for _, r := range rows {
		ts, xs, ys, ws, gs = append(ts, r.t), append(xs, r.x), append(ys, r.y), append(ws, r.w), append(gs, r.g)
	}
	encoded := new(encode.Rows)
	t.check(m.Encoder().Encode(encoded, columnar.NewBatch(columnar.Numbers("t", ts...), columnar.Numbers("x", xs...),
		columnar.Numbers("y", ys...), columnar.Numbers("w", ws...), columnar.Texts("g", gs...)), use))
	return encoded
}

func (t windowTest) reloaded(m *Model) *Model {
	var file bytes.Buffer
	t.check(m.Save(&file))
	m, err := Load(&file)
	t.check(err)
	return m
}

func (t windowTest) wantFitOf(m, direct *Model) {
	t.Helper()
	got, err := m.Solve()
	t.check(err)
	want, err := direct.Solve()
	t.check(err)
	near := func(a, b float64) bool { return math.Abs(a-b) <= 1e-13*max(1, math.Abs(b)) }
	if !slices.Equal(got.Names, want.Names) || got.Stats.Count() != want.Stats.Count() || !slices.EqualFunc(got.Stats.Sums().High, want.Stats.Sums().High, near) {
		t.Fatalf("the window has %v rows over %q, want %v over %q, or their sums differ", got.Stats.Count(), got.Names, want.Stats.Count(), want.Names)
	}
}

func inPieces(rng *rand.Rand, rows []timedRow) (pieces [][]timedRow) {
	for len(rows) > 0 {
		n := min(1+rng.IntN(1<<rng.IntN(10)), len(rows))
		pieces, rows = append(pieces, rows[:n]), rows[n:]
	}
	return pieces
}

func eachTimedWindow(t *testing.T, n int, test func(t windowTest, rng *rand.Rand, o Options, rows []timedRow)) {
	for name, arrange := range arrivals {
		for i, o := range timedWindows {
			t.Run(fmt.Sprint(name, ", ", o.Window, " or ", o.WindowSpan), func(t *testing.T) {
				rng := rand.New(rand.NewPCG(uint64(i), uint64(len(name))))
				rows := timedRows(rng, n)
				arrange(rng, rows)
				test(windowTest{t}, rng, o, rows)
			})
		}
	}
}

func TestWindowIsTheLatestRowsHoweverTheyCome(t *testing.T) {
	eachTimedWindow(t, 1500, func(t windowTest, rng *rand.Rand, o Options, rows []timedRow) {
		m, seen := t.model(o), 0
		for _, piece := range inPieces(rng, rows) {
			switch rng.IntN(5) {
			case 0:
				t.check(m.Merge(t.model(o, piece...)))
			case 1:
				_, err := m.Step(nil, t.encoded(m, piece, encode.Streaming), Observation)
				t.check(err)
			case 2:
				m = t.reloaded(m.Clone())
				fallthrough
			default:
				t.check(m.Commit(t.encoded(m, piece, encode.Learning)))
			}
			seen += len(piece)
			t.wantFitOf(m, t.model(Options{}, latestOf(rows[:seen], o)...))
		}
	})
}

func TestStepPredictsFromTheWindowAsItStands(t *testing.T) {
	eachTimedWindow(t, 900, func(t windowTest, rng *rand.Rand, o Options, rows []timedRow) {
		for i := 5; i < len(rows); i += 1 + rng.IntN(40) {
			rows[i].y = math.NaN()
		}
		o.Textbook = true // these rows would soon overrule the model
		m, target := t.model(o), Target(rng.IntN(2))
		var got []blr.Dist
		for _, piece := range inPieces(rng, rows) {
			dists, err := m.Step(nil, t.encoded(m, piece, encode.Streaming), target)
			t.check(err)
			got = append(got, dists...)
		}
		for i := 1; i < len(rows); i += 1 + rng.IntN(16) {
			direct := t.model(Options{}, latestOf(rows[:i], o)...)
			dists, err := direct.Predict(nil, t.encoded(direct, rows[i:i+1], encode.Predicting), target)
			t.check(err)
			d, want := got[i], dists[0]
			if d.Bounded() != want.Bounded() || d.Bounded() && !(math.Abs(d.Loc-want.Loc)+math.Abs(d.Scale-want.Scale) <= 1e-7*want.Scale && d.DF == want.DF) {
				t.Fatalf("row %d is predicted as %+v, want %+v", i, d, want)
			}
		}
	})
}

// A window asks for just the memory that it comes to take, and so for none once it is full.
func TestWindowAsksForWhatItTakes(t *testing.T) {
	eachTimedWindow(t, 1500, func(t windowTest, rng *rand.Rand, o Options, rows []timedRow) {
		m, asked := t.model(o, rows[:10]...), int64(0)
		m.SetGrowthCheck(func(more int64) error { asked += more; return nil })
		for pieces := range slices.Chunk(inPieces(rng, rows[10:]), 2) {
			before := m.Bytes()
			asked = 0
			most := before
			for _, piece := range pieces {
				t.check(m.Reserve(t.encoded(m, piece, encode.Learning)))
			}
			for _, piece := range pieces {
				t.check(m.Apply(nil, t.encoded(m, piece, encode.Learning)))
				most = max(most, m.Bytes())
			}
			if asked != most-before {
				t.Fatalf("it asked for %d bytes, and took %d", asked, most-before)
			}
		}
	})
}

func TestStreamingWindowHoldsEachRowOnce(test *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	for name, arrange := range arrivals {
		t, rng := windowTest{test}, rand.New(rand.NewPCG(1, 1))
		rows := timedRows(rng, 30_000)
		for i := range rows {
			rows[i].g = "ab"[i%2:][:1]
		}
		arrange(rng, rows)
		m, before := t.model(Options{Window: 20_000}), heap()
		for piece := range slices.Chunk(rows, 1000) {
			_, err := m.Step(nil, t.encoded(m, piece, encode.Streaming), Observation)
			t.check(err)
		}
		if used, said := heap()-before, m.Bytes(); used > said*5/4 || used < said/2 {
			t.Errorf("%s: the window takes %d bytes, and says %d", name, used, said)
		}
		runtime.KeepAlive(rows)
	}
}

func TestWindowRefusesTooManyRows(test *testing.T) {
	t := windowTest{test}
	for want, o := range map[string]Options{"shorten it": {WindowSpan: "5"}, "the same t": {Window: 5}} {
		m := t.model(o, timedRow{0, 1, 1, 1, "a"})
		// Pages that are all one stand for a window that is one row short of the limit.
		w := m.state.groups[""].learner.(*window)
		w.addKept(slices.Repeat(w.rows.slice(0, 1), pageRows-1))
		for w.rows.len < MaxWindow {
			w.rows.pages, w.rows.starts, w.rows.len = append(w.rows.pages, w.rows.pages[0]), append(w.rows.starts, w.rows.len), w.rows.len+pageRows
		}
		w.rows.drop(w.rows.len - MaxWindow + 1)
		same := timedRow{0, 2, 2, 1, "a"}
		if err := m.Commit(t.encoded(m, []timedRow{same, same}, encode.Learning)); err == nil || !strings.Contains(err.Error(), want) || w.rows.len != MaxWindow-1 {
			t.Errorf("%+v: the error is %v, with %d rows", o, err, w.rows.len)
		}
		// Rows that push the old ones out are no growth.
		t.check(m.Commit(t.encoded(m, slices.Repeat([]timedRow{{9, 1, 1, 1, "a"}}, 5), encode.Learning)))
	}
}

// Version 1 kept the last rows to arrive, without their times. They go first, in that order.
func TestVersion1WindowWithATime(test *testing.T) {
	t := windowTest{test}
	file, err := os.Open("testdata/window-with-time-v1.json")
	t.check(err)
	defer file.Close()
	m, err := Load(file)
	t.check(err)
	xs, ys := []float64{0.84, -0.41, -1.07, -0.51, -0.91, -0.55, 1, 2, 3, 4, 5, 6, 7}, []float64{1.28, -0.57, -2.98, -1.31, -1.4, -4.3, 3, 1, 4, 1, 5, 9, 2}
	gs := strings.Split("bbaaaabababab", "")
	commit := func(m *Model, from, to int) {
		dates := columnar.Column{Name: "date", Kind: columnar.Time, Numbers: xs[from:to]}
		var rows encode.Rows
		t.check(m.Encoder().Encode(&rows, columnar.NewBatch(dates, columnar.Numbers("x", xs[from:to]...), columnar.Numbers("y", ys[from:to]...), columnar.Texts("g", gs[from:to]...)), encode.Learning))
		t.check(m.Commit(&rows))
	}
	for end := 6; ; end++ {
		direct, err := New("y ~ x + g", Options{})
		t.check(err)
		commit(direct, end-6, end)
		if t.wantFitOf(m, direct); end == len(xs) {
			break
		}
		commit(m, end, end+1)
		m = t.reloaded(m)
	}
}

// The service's version 1 journal holds such a window's rows without their times too.
func TestVersion1RowsReplayIntoAWindowWithATime(test *testing.T) {
	t := windowTest{test}
	m, err := New("y ~ 1", Options{Window: 3, Time: "date"})
	t.check(err)
	dates := columnar.Column{Name: "date", Kind: columnar.Time, Numbers: []float64{0}}
	for _, b := range []*columnar.Batch{
		columnar.NewBatch(columnar.Numbers("y", 100, 200, math.NaN(), 1)),
		columnar.NewBatch(columnar.Numbers("y", 2)),
		columnar.NewBatch(columnar.Numbers("y", 6), dates),
	} {
		var rows encode.Rows
		t.check(m.EncodeStored(&rows, b))
		t.check(m.Apply(nil, &rows))
	}
	s, err := t.reloaded(m).Solve()
	if t.check(err); s.Stats.Count() != 3 || s.Posterior.Mean()[0] != 3 {
		t.Errorf("the window has %v rows of mean %v, want 1, 2 and 6", s.Stats.Count(), s.Posterior.Mean())
	}
}

func TestWindowRefusesTimesThatWouldEmptyIt(test *testing.T) {
	t := windowTest{test}
	m := t.model(Options{WindowSpan: "5"}, timedRow{10, 1, 1, 1, "a"})
	for time, tooOld := range map[float64]bool{5: true, 5.5: false} {
		var times TimeCheck
		t.check(m.CheckTimes(&times, t.encoded(m, []timedRow{{time, 1, 1, 1, "a"}}, encode.Learning)))
		if err := times.End(); (err != nil) != tooOld || tooOld && !strings.Contains(err.Error(), "t = 10") {
			t.Errorf("a row of time %g gives the error %v", time, err)
		}
	}

	// A row from the year 5000 would hold its place in a window of rows for ever.
	m, err := New("y ~ 1", Options{Window: 3, Time: "date"})
	t.check(err)
	var rows encode.Rows
	dates := columnar.Column{Name: "date", Kind: columnar.Time, Numbers: []float64{1.7e9, 1e11}}
	t.check(m.Encoder().Encode(&rows, columnar.NewBatch(dates, columnar.Numbers("y", 1, 2)), encode.Learning))
	if len(rows.Bad) != 1 || rows.Bad[0].Row != 1 {
		t.Errorf("the bad rows are %v", rows.Bad)
	}
}
