package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr/internal/columnar"
)

// A row's serial is what the ledger has to work out. Its y is NaN until it has a label.
type row struct {
	serial int
	x, y   float64
}

func table(seed uint64, n int, values func(r *rand.Rand, i int) (x, y float64)) []row {
	random, rows := rand.New(rand.NewPCG(seed, 2)), make([]row, n)
	for i := range rows {
		rows[i].serial = int(seed)<<24 + i
		rows[i].x, rows[i].y = values(random, i)
	}
	return rows
}

func flip(r *rand.Rand, p float64) float64 { return math.Floor(r.Float64() + p) }

func measured(r *rand.Rand, _ int) (x, y float64) {
	return float64(r.IntN(1e5)) / 1e4, float64(r.IntN(1e5)) / 1e4
}
func clicks(r *rand.Rand, _ int) (x, y float64) { return flip(r, 0.5), flip(r, 0.1) }

func setRows(r *Rows, rows []row) {
	var x, y []float64
	places := []int32{}
	for i, row := range rows {
		if x, y = append(x, row.x), append(y, row.y); !math.IsNaN(row.y) {
			places = append(places, int32(i))
		}
	}
	if len(places) == len(rows) {
		places = nil
	}
	r.Set(columnar.NewBatch(columnar.Numbers("x", x...), columnar.Numbers("y", y...)), places, y)
}

// sift returns the rows that w finds new.
func sift(w *Watch, rows []row, batchRows int) (fresh []row, err error) {
	var held []row
	var r Rows
	for batch := range slices.Chunk(rows, batchRows) {
		setRows(&r, batch)
		for from := 0; from < len(batch); {
			to, fate, err := w.Next(&r, from, nil)
			if err != nil {
				return nil, err
			}
			if held = append(held, batch[from:to]...); fate == New {
				fresh = append(fresh, held...)
			}
			if from = to; fate != Hold {
				held = nil
			}
		}
	}
	_, err = w.Close()
	return append(fresh, held...), err
}

// learn gives l an input, and checks that neither the size of the batches nor a
// trip through the file changes the outcome.
func learn(t *testing.T, l *Ledger, rows []row) ([]row, error) {
	t.Helper()
	w := l.Watch()
	fresh, err := sift(w, rows, max(1, len(rows)))
	for _, size := range []int{1, 7} {
		other := reloaded(t, *l).Watch()
		got, otherErr := sift(other, rows, size)
		if fmt.Sprint(err) != fmt.Sprint(otherErr) || err == nil && (len(got) != len(fresh) || !reflect.DeepEqual(w.Ledger().sources, other.Ledger().sources)) {
			t.Fatalf("in batches of %d: %d new, %v; whole: %d new, %v", size, len(got), otherErr, len(fresh), err)
		}
	}
	if err == nil {
		*l = w.Ledger()
	} else if _, ok := errors.AsType[*RepeatError](err); !ok {
		t.Fatal(err)
	}
	return fresh, err
}

func reloaded(t *testing.T, l Ledger) (read Ledger) {
	t.Helper()
	text, err := json.Marshal(l)
	if err = errors.Join(err, json.Unmarshal(text, &read)); err != nil {
		t.Fatal(err)
	}
	return read
}

func edited(rows []row, i int, y float64) []row {
	rows = slices.Clone(rows)
	rows[i].y = y
	return rows
}

func reversed(rows []row) []row {
	rows = slices.Clone(rows)
	slices.Reverse(rows)
	return rows
}

func TestSources(t *testing.T) {
	a, b, c := table(1, 1100, measured), table(2, 20, measured), table(3, 3000, clicks)
	d := []row{{0, 1, 2}, {1, 2, 4}, {2, 3, 5}, {3, 4, 4}, {4, 5, 5}}
	day := func(events ...int) []row {
		return table(4, 1440, func(_ *rand.Rand, i int) (x, y float64) {
			return float64(i), float64(min(1, slices.Index(events, i)+1))
		})
	}
	cycle := table(5, 500, func(_ *rand.Rand, i int) (x, y float64) { return 3, float64(i % 2) })
	for _, test := range []struct {
		name   string
		before [][]row
		input  []row
		fresh  int
		stop   string
	}{
		{"other rows", [][]row{a}, b, 20, ""},
		{"the same", [][]row{a}, a, 0, ""},
		{"grown", [][]row{a[:1000]}, a, 100, ""},
		{"grown twice", [][]row{a[:100], a[:1000]}, a, 100, ""},
		{"grown, of yes and no", [][]row{c[:1000]}, c, 2000, ""},
		{"several in a row", [][]row{b, a[:1000]}, slices.Concat(b, a), 100, ""},
		{"last labels come late", [][]row{edited(a, 1099, math.NaN())}, a, 1, ""},
		{"a label never comes", [][]row{edited(a[:1000], 500, math.NaN())}, edited(a, 500, math.NaN()), 100, ""},
		{"the same first rows", [][]row{a}, slices.Concat(a[:3], b), 23, ""},
		{"a few of yes and no", [][]row{c[:5]}, c[:5], 5, ""},
		{"a fixed plan with rare events", [][]row{day(700, 900)}, day(800, 950), 1440, ""},

		{"an early label comes late", [][]row{edited(a, 4, math.NaN())}, a, 0, "never learned"},
		{"a later label comes late", [][]row{edited(a, 500, math.NaN())}, a, 0, "differs from it by row 512"},
		{"a value is corrected", [][]row{a}, edited(a, 1050, 1), 0, "differs from it by row 1100"},
		{"its last rows", [][]row{a}, a[1096:], 0, "holds the end"},
		{"rolling export", [][]row{a[:1000]}, a[100:], 0, "holds the end"},
		{"rolling export of yes and no", [][]row{c[:1000]}, c[800:], 0, "holds the end"},
		{"newest first", [][]row{reversed(a[:1000])}, reversed(a), 0, "holds the start"},
		{"rolling, newest first", [][]row{reversed(a[:1000])}, reversed(a[100:]), 0, "holds the start"},
		{"an older export", [][]row{a[500:]}, a[:504], 0, "holds the start"},
		{"an older export of yes and no", [][]row{c[1000:]}, c[:1200], 0, "holds the start"},
		{"after new rows", [][]row{b}, slices.Concat(a, b), 0, "holds the start"},
		{"its first rows", [][]row{a}, a[:500], 0, "ends sooner"},
		{"its very first rows", [][]row{a}, a[:5], 0, "ends sooner"},
		{"sorted otherwise", [][]row{a}, reversed(a), 0, "another order"},
		{"too short", [][]row{d[:2]}, d, 0, "too few"},
		{"the same plan and no event", [][]row{day()}, day(), 0, "too few or too alike"},
		{"periodic", [][]row{cycle}, cycle, 0, "too few or too alike"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var l Ledger
			for _, rows := range test.before {
				if _, err := learn(t, &l, rows); err != nil {
					t.Fatal(err)
				}
			}
			w := l.Watch()
			w.AllNew = true
			if all, err := sift(w, test.input, 100); err != nil || len(all) != len(test.input) {
				t.Errorf("with AllNew %d rows are new, %v", len(all), err)
			}
			fresh, err := learn(t, &l, test.input)
			if test.stop == "" && (err != nil || len(fresh) != test.fresh) || test.stop != "" && !strings.Contains(fmt.Sprint(err), test.stop) {
				t.Errorf("%d rows are new, %v; want %d, %q", len(fresh), err, test.fresh, test.stop)
			}
		})
	}
}

// Independent batches may stop, but none is ever skipped.
func TestChanceDropsNothing(t *testing.T) {
	menu := []float64{19.99, 29.99, 39.99, 49.99}
	for name, values := range map[string]func(*rand.Rand, int) (x, y float64){
		"clicks": clicks,
		"prices": func(r *rand.Rand, _ int) (x, y float64) { return 1, menu[r.IntN(4)] },
		"hours":  func(r *rand.Rand, i int) (x, y float64) { return float64(i), flip(r, 0.05) },
	} {
		for _, n := range []int{1, 5, 24, 100} {
			var l Ledger
			for seed := range uint64(300) {
				w := l.Watch()
				fresh, err := sift(w, table(seed, n, values), 50)
				if err == nil && len(fresh) != n || err != nil && name == "clicks" {
					t.Fatalf("%s: batch %d has %d new rows of %d, %v", name, seed, len(fresh), n, err)
				} else if err == nil {
					l = w.Ledger()
				}
			}
		}
	}
}

// Each input reaches at least four rows back into the last, or not at all.
func TestOverlapsNeverDouble(t *testing.T) {
	for seed := range uint64(100) {
		random, log := rand.New(rand.NewPCG(seed, 3)), table(seed, 3000, measured)
		var l Ledger
		starts, learned := []int{0}, 0
		for range 12 {
			from := []int{learned, starts[random.IntN(len(starts))], random.IntN(max(1, learned-4))}[random.IntN(3)]
			to := learned + 8 + random.IntN(200)
			fresh, err := learn(t, &l, log[from:to])
			if err != nil && from == learned || err == nil && !slices.Equal(fresh, log[learned:to]) {
				t.Fatalf("seed %d: of rows %d to %d, after %d, %d are new, %v", seed, from, to, learned, len(fresh), err)
			} else if err == nil {
				starts, learned = append(starts, from), to
			}
		}
	}
}

func TestResumeNeedsNoEvidence(t *testing.T) {
	var l Ledger
	rows := []row{{0, 1, 2}, {1, 1, math.NaN()}, {2, 1, 2}, {3, 1, 2}}
	for n := range len(rows) {
		w := l.Watch()
		w.Resume = int64(n)
		fresh, err := sift(w, rows[:n+1], 2)
		if l = w.Ledger(); err != nil || len(fresh) != 1 || fresh[0].serial != n || w.Done != int64(n+1) || len(l.sources) != 1 {
			t.Fatalf("after %d rows: %v, %v, %d sources", n, fresh, err, len(l.sources))
		}
	}
	w := l.Watch()
	w.Rotated = true
	if fresh, err := sift(w, rows, 2); err != nil || len(fresh) != len(rows) {
		t.Errorf("the same few rows after a rotation: %v, %v", fresh, err)
	}
}

func TestMergeRefusesASharedSource(t *testing.T) {
	of := func(inputs ...[]row) (l Ledger) {
		for _, rows := range inputs {
			if _, err := learn(t, &l, rows); err != nil {
				t.Fatal(err)
			}
		}
		return l
	}
	a, b, c := table(1, 100, measured), table(2, 100, measured), table(3, 5, clicks)
	for name, other := range map[string]Ledger{"copy": of(a), "descendant": of(a, b), "start": of(a[:9]), "end": of(a[90:]), "sorted": of(reversed(a))} {
		if _, err := of(a).Merge(other, false); err == nil {
			t.Errorf("%s was merged", name)
		}
		if _, err := of(a).Merge(other, true); err != nil {
			t.Errorf("%s, all new: %v", name, err)
		}
	}
	sum, err := of(a, c).Merge(of(b, c), false)
	if fresh, _ := learn(t, &sum, slices.Concat(b, a)); err != nil || len(fresh) != 0 {
		t.Errorf("the sum finds %d rows new, %v", len(fresh), err)
	}
}

func TestOldestSourcesAreForgotten(t *testing.T) {
	var l Ledger
	for i := range maxSources {
		l.sources = append(l.sources, source{Rows: 1, Hash: Hash(i), Marks: []uint16{0}})
	}
	if _, err := learn(t, &l, table(1, 20, measured)); err != nil || len(l.sources) != maxSources || l.sources[0].Hash != 1 {
		t.Errorf("%d sources, %v", len(l.sources), err)
	}
}

// The hash is stored, so it may never change.
func TestRowHashIsOfValuesAndFrozen(t *testing.T) {
	x, g := columnar.Numbers("x", 1.5, 1.5, 2), columnar.Texts("g", "a", "b", "a")
	recoded := columnar.Column{Name: "g", Kind: columnar.Text, Levels: []string{"b", "c", "a"}, Codes: []int32{2, 0, 2}}
	for _, b := range []*columnar.Batch{columnar.NewBatch(x, g), columnar.NewBatch(recoded, x)} {
		var r Rows
		r.Set(b, nil, x.Numbers)
		if got, want := fmt.Sprintf("%x", r.hashes), "[2e8b3a4b32369718 3e17556506c6ff7b aa56c9f806dbcf24]"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzUnmarshal(f *testing.F) {
	rows := table(1, 40, measured)
	w := Ledger{}.Watch()
	_, _ = sift(w, rows, 40)
	l, _, _ := w.Ledger().Admit([]ID{parseID("7"), parseID("a")})
	text, _ := json.Marshal(l)
	f.Add(text)
	f.Fuzz(func(t *testing.T, text []byte) {
		var read Ledger
		if json.Unmarshal(text, &read) == nil && !read.HasBookmarks() {
			_, _ = sift(read.Watch(), rows, 7)
			_, _ = read.Merge(l, false)
			reloaded(t, read)
		}
	})
}

func BenchmarkFirstInput(b *testing.B) {
	for _, width := range []int{3, 17} {
		b.Run(fmt.Sprint(width), func(b *testing.B) {
			batch := &columnar.Batch{Len: 4096}
			for j := range width {
				c := columnar.Numbers(fmt.Sprint(j), make([]float64, batch.Len)...)
				for i := range c.Numbers {
					c.Numbers[i] = rand.Float64()
				}
				batch.Columns = append(batch.Columns, c)
			}
			var r Rows
			for w := (Ledger{}).Watch(); b.Loop(); {
				r.Set(batch, nil, batch.Columns[0].Numbers)
				_, _, _ = w.Next(&r, 0, nil)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*batch.Len), "ns/row")
		})
	}
}

func TestRoundNumbersDoNotCollide(t *testing.T) {
	values := []float64{0, 1, -1, 2, 0.5, 1000, -1e6}
	for _, width := range []int{2, 3, 6} {
		b := &columnar.Batch{Len: int(math.Pow(float64(len(values)), float64(width)))}
		for j, step := 0, 1; j < width; j, step = j+1, step*len(values) {
			c := columnar.Numbers(fmt.Sprint(j), make([]float64, b.Len)...)
			for i := range c.Numbers {
				c.Numbers[i] = values[i/step%len(values)]
			}
			b.Columns = append(b.Columns, c)
		}
		var r Rows
		r.Set(b, nil, b.Columns[0].Numbers)
		if n := len(slices.Compact(slices.Sorted(slices.Values(r.hashes)))); n != b.Len {
			t.Errorf("%d rows of %d columns have %d hashes", b.Len, width, n)
		}
	}
}
