package table_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/table"
)

const logHeader = "id,x,y\n"

// logRows returns lines whose ids count from first.
func logRows(first, n int) []string {
	rng, rows := rand.New(rand.NewPCG(uint64(first), 7)), make([]string, n)
	for i := range rows {
		x := 10 * rng.Float64()
		rows[i] = fmt.Sprintf("%d,%.4f,%.4f\n", first+i, x, 1+2*x+rng.NormFloat64())
	}
	return rows
}

func logOf(rows ...[]string) string { return logHeader + strings.Join(slices.Concat(rows...), "") }

// A site is what outlasts a run of a program: its saved model, and the rows it has answered.
type site struct {
	*testing.T
	options formula.Options

	mu       sync.Mutex
	state    []byte
	answered map[string]int // by id
	notes    []string
	room     int // bytes that the output still takes, if not negative
}

var errFull = errors.New("the disk is full")

func newSite(t *testing.T, options formula.Options) *site {
	return &site{T: t, options: options, answered: map[string]int{}, room: -1}
}

func (s *site) Write(p []byte) (n int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.room >= 0 && len(p) > s.room {
		p, err = p[:s.room], errFull
	}
	s.room -= len(p)
	for line := range strings.Lines(string(p)) {
		if id, _, _ := strings.Cut(line, ","); id != "id" && strings.HasSuffix(line, "\n") {
			s.answered[id]++
		}
	}
	return len(p), err
}

func (s *site) note(message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notes = append(s.notes, message)
}

func (s *site) save(m *formula.Model) error {
	var file bytes.Buffer
	err := m.Save(&file)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state = file.Bytes()
	return err
}

func (s *site) load() *formula.Model {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state == nil {
		return newModel(s.T, "y ~ x", s.options)
	}
	m, err := formula.Load(bytes.NewReader(s.state))
	if err != nil {
		s.Fatal(err)
	}
	return m
}

func (s *site) rows() int {
	learned, _ := s.load().Rows()
	return int(learned)
}

func (s *site) stream(ctx context.Context, o table.Options, src table.Source, save func(*formula.Model) error) error {
	o.Note = s.note
	_, err := table.Stream(ctx, s.load(), o, src, table.Output{Writer: s}, table.State{Save: save, SaveEvery: time.Millisecond})
	return err
}

// ways returns the ways of giving a site an input.
func ways() map[string]func(s *site, input string) error {
	return map[string]func(*site, string) error{
		"update": func(s *site, input string) error {
			m := s.load()
			if err := table.Learn(s.Context(), m, table.Options{}, text(input)); err != nil {
				return err
			}
			return s.save(m)
		},
		"file": func(s *site, input string) error {
			path := filepath.Join(s.TempDir(), "rows")
			if err := os.WriteFile(path, []byte(input), 0o600); err != nil {
				s.Fatal(err)
			}
			return s.stream(s.Context(), table.Options{}, table.Path(path), s.save)
		},
		"pipe": func(s *site, input string) error {
			return s.stream(s.Context(), table.Options{}, table.Reader("pipe", &slowPipe{input, 0}), s.save)
		},
	}
}

// A slowPipe gives its text in pieces that grow, with time between them for a save.
type slowPipe struct {
	text string
	sent int
}

func (p *slowPipe) Read(b []byte) (int, error) {
	if p.sent == len(p.text) {
		return 0, io.EOF
	}
	time.Sleep(time.Millisecond)
	n := copy(b[:min(len(b), 40+p.sent)], p.text[p.sent:])
	p.sent += n
	return n, nil
}

func backwards(rows []string) []string {
	rows = slices.Clone(rows)
	slices.Reverse(rows)
	return rows
}

func withRow(rows []string, i int, y string) []string {
	rows = slices.Clone(rows)
	rows[i] = rows[i][:strings.LastIndex(rows[i], ",")+1] + y + "\n"
	return rows
}

func TestOverlapsCountOnceOrStop(t *testing.T) {
	all := logRows(0, 1100)
	first, asJSON := all[:1000], ""
	for _, row := range all {
		cells := strings.Split(strings.TrimSpace(row), ",")
		asJSON += fmt.Sprintf(`{"id":%s,"note":"a","y":%s,"x":%s}`+"\n", cells[0], cells[2], cells[1])
	}
	var days []string
	for day := range slices.Chunk(all, 100) {
		days = append(days, logOf(day))
	}
	for _, c := range []struct {
		name   string
		inputs []string
		stop   string // the last input, if it has no ids
	}{
		{"again", []string{logOf(all), logOf(all)}, ""},
		{"grown", []string{logOf(first), logOf(all)}, ""},
		{"grown, in another format and with another column", []string{logOf(first), asJSON}, ""},
		{"daily logs, then all again", append(days, logOf(all)), ""},
		{"the same first rows awaiting labels", []string{logOf(withRow(first, 0, "")), logOf(withRow(all, 0, ""), []string{"0,1,2\n"})}, ""},
		{"its last ten rows", []string{logOf(all), logOf(all[1090:])}, "holds the end"},
		{"a rolling export", []string{logOf(first), logOf(all[100:])}, "holds the end"},
		{"newest first", []string{logOf(backwards(first)), logOf(backwards(all))}, "holds the start"},
		{"an early label comes late", []string{logOf(withRow(all, 4, "")), logOf(all)}, "never learned"},
		{"a later label comes late", []string{logOf(withRow(all, 499, "")), logOf(all)}, "differs from it"},
	} {
		for way, give := range ways() {
			for _, id := range []string{"", "id"} {
				t.Run(fmt.Sprintf("%s/%s/%s", c.name, way, id), func(t *testing.T) {
					s, last := newSite(t, formula.Options{ID: id}), len(c.inputs)-1
					for _, input := range c.inputs[:last] {
						if err := ways()["update"](s, input); err != nil {
							t.Fatal(err)
						}
					}
					before, learned := s.state, s.rows()
					err := give(s, c.inputs[last])
					if _, repeats := errors.AsType[*table.RepeatError](err); c.stop != "" && id == "" {
						if !repeats || !strings.Contains(err.Error(), c.stop) || !bytes.Equal(s.state, before) || way == "file" && len(s.answered) > 0 {
							t.Errorf("got %v, with %d rows learned and %d answered", err, s.rows(), len(s.answered))
						}
					} else if err != nil || s.rows() != 1100 || way != "update" && len(s.answered) != 1100-learned {
						t.Errorf("got %v, with %d rows learned and %d answered", err, s.rows(), len(s.answered))
					}
				})
			}
		}
	}
}

func TestRowsSkippedAsBadAreNotCalledLearned(t *testing.T) {
	s, all := newSite(t, formula.Options{}), logRows(0, 480)
	spoilt := all
	for i := 1; i < 280; i++ {
		spoilt = withRow(spoilt, i, "1,000")
	}
	if err := ways()["pipe"](s, logOf(spoilt)); err != nil || s.rows() != 201 {
		t.Fatalf("learned %d rows, %v", s.rows(), err)
	}
	if err := ways()["pipe"](s, logOf(all)); !strings.Contains(fmt.Sprint(err), "480 usable rows where that had 201, so some of them were never learned") {
		t.Error(err)
	}
}

func TestSmallBatchesOfYesAndNoAreAllLearned(t *testing.T) {
	s, rng := newSite(t, formula.Options{}), rand.New(rand.NewPCG(1, 1))
	for batch := range 200 {
		input := logHeader
		for i := range 5 {
			input += fmt.Sprintf("%d,%d,%d\n", 5*batch+i, rng.IntN(2), rng.IntN(10)/9)
		}
		if err := s.stream(t.Context(), table.Options{}, text(input), s.save); err != nil {
			t.Fatal(err)
		}
	}
	if s.rows() != 1000 || len(s.answered) != 1000 {
		t.Errorf("learned %d rows and answered %d", s.rows(), len(s.answered))
	}
}

// The oracle is a stream whose model has no sources to doubt the rows by.
func TestRowsInDoubtKeepTheirOrderAndPredictions(t *testing.T) {
	known, other := logRows(0, 100), logRows(100, 20)
	input := logOf(known[:2], []string{"7,1,\n"}, known[2:3], other)
	var outputs []string
	for _, allNew := range []bool{true, false} {
		m := newModel(t, "y ~ x", formula.Options{})
		var out strings.Builder
		places := int64(0)
		each := func(first int64, predictions []blr.Dist) error {
			if first != places {
				t.Errorf("row %d came after %d", first, places)
			}
			places += int64(len(predictions))
			return nil
		}
		err := table.Learn(t.Context(), m, table.Options{}, text(logOf(known)))
		_, err2 := table.Stream(t.Context(), m, table.Options{AllNew: allNew}, table.Reader("pipe", iotest.OneByteReader(strings.NewReader(input))), table.Output{Writer: &out, Each: each}, table.State{})
		if outputs = append(outputs, out.String()); err != nil || err2 != nil || places != 24 {
			t.Fatal(err, err2, places)
		}
	}
	if outputs[0] != outputs[1] {
		t.Errorf("got\n%s\nwant\n%s", outputs[1], outputs[0])
	}
}

// expectOnce checks that the site has the model of one run over rows, and has answered them all.
func (s *site) expectOnce(rows []string, answered bool) {
	s.Helper()
	direct := newModel(s.T, "y ~ x", s.options)
	if err := table.Learn(s.Context(), direct, table.Options{}, text(logOf(rows))); err != nil {
		s.Fatal(err)
	}
	near := func(a, b float64) bool { return a-b < 1e-9 && b-a < 1e-9 }
	if s.rows() != len(rows) || answered && len(s.answered) != len(rows) || !slices.EqualFunc(weights(s.T, s.load()), weights(s.T, direct), near) {
		s.Fatalf("of %d rows, %d are learned and %d answered; notes: %q", len(rows), s.rows(), len(s.answered), s.notes)
	}
}

// Each save is checked as it is made, since a kill may come just after any.
func TestNoPredictionIsLost(t *testing.T) {
	rows := logRows(0, 40000)
	for _, room := range []int{300, 20_000, 1_500_000} {
		s := newSite(t, formula.Options{})
		save := func(m *formula.Model) error {
			learned, _ := m.Rows()
			if s.mu.Lock(); int(learned) > len(s.answered) {
				t.Errorf("saved %d rows with %d answered", learned, len(s.answered))
			}
			s.mu.Unlock()
			return s.save(m)
		}
		s.room = room
		if err := s.stream(t.Context(), table.Options{}, text(logOf(rows)), save); !errors.Is(err, errFull) {
			t.Fatal(err)
		}
		s.room = -1
		if err := s.stream(t.Context(), table.Options{}, text(logOf(rows)), save); err != nil {
			t.Fatal(err)
		}
		s.expectOnce(rows, true)
	}
}

func TestRandomOverlapsNeverDoubleOrDrop(t *testing.T) {
	for seed := range uint64(24) {
		rng, rows := rand.New(rand.NewPCG(seed, 8)), logRows(int(seed)*10000, 4000)
		s, starts, learned := newSite(t, formula.Options{ID: []string{"", "id"}[seed%2], HalfLife: []string{"", "", "300"}[seed%3]}), []int{0}, 0
		for range 10 {
			from := []int{learned, starts[rng.IntN(len(starts))], rng.IntN(max(1, learned-8))}[rng.IntN(3)]
			to, before := learned+10+rng.IntN(300), s.state
			err := ways()[[]string{"update", "file", "pipe"}[rng.IntN(3)]](s, logOf(rows[from:to]))
			if _, repeats := errors.AsType[*table.RepeatError](err); err == nil {
				starts, learned = append(starts, from), to
			} else if !repeats || from == learned || s.options.ID != "" || !bytes.Equal(s.state, before) {
				t.Fatalf("seed %d: rows %d to %d, after %d: %v", seed, from, to, learned, err)
			}
			s.expectOnce(rows[:learned], false)
		}
	}
}

// A follower is a program that follows a log.
type follower struct {
	*site
	path string
	stop func(kill bool)
}

func (f *follower) must(err error) {
	if f.Helper(); err != nil {
		f.Fatal(err)
	}
}

func (f *follower) write(text string) {
	file, err := os.OpenFile(f.path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	f.must(err)
	_, err = file.WriteString(text)
	f.must(errors.Join(err, file.Close()))
}

func (f *follower) start() {
	ctx, cancel := context.WithCancel(f.Context())
	killed, kill := context.WithCancel(f.Context())
	ended := make(chan error, 1)
	go func() {
		ended <- f.stream(ctx, table.Options{Follow: true}, table.Path(f.path), func(m *formula.Model) error {
			if killed.Err() != nil {
				return nil
			}
			return f.save(m)
		})
	}()
	f.stop = func(killing bool) {
		defer kill()
		if killing {
			kill()
		}
		cancel()
		f.must(<-ended)
	}
}

// await waits until a count of rows has been saved.
func (f *follower) await(rows int) {
	for deadline := time.Now().Add(time.Minute); f.rows() < rows && time.Now().Before(deadline); {
		time.Sleep(2 * time.Millisecond)
	}
}

func TestRandomRotationsAndKillsNeverDoubleOrDrop(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			rng := rand.New(rand.NewPCG(seed, 9))
			f := &follower{site: newSite(t, formula.Options{ID: []string{"", "", "id"}[seed%3]}), path: filepath.Join(t.TempDir(), "log.csv")}
			rows := logRows(0, 3)
			f.write(logOf(rows))
			f.start()
			f.await(3)
			for step := range 16 {
				down := rng.IntN(3) == 0
				if down {
					f.stop(rng.IntN(2) == 0)
				}
				more := logRows(len(rows), 1+rng.IntN([]int{3, 400}[rng.IntN(2)]))
				text := strings.Join(more, "")
				cut := rng.IntN(len(text))
				f.write(text[:cut])
				time.Sleep(time.Duration(rng.IntN(30)) * time.Millisecond)
				f.write(text[cut:])
				rows = append(rows, more...)

				switch rotated := fmt.Sprintf("%s-202401%02d", f.path, step+1); rng.IntN(4) {
				case 0:
					f.must(os.Rename(f.path, rotated))
					f.write(logHeader)
				case 1:
					content, err := os.ReadFile(f.path)
					f.must(errors.Join(err, os.WriteFile(rotated, content, 0o600), os.Truncate(f.path, 0)))
					f.write([]string{logHeader, ""}[rng.IntN(2)])
				}
				if down {
					f.start()
				}
			}
			f.await(len(rows))
			f.stop(false)
			f.expectOnce(rows, true)
		})
	}
}

func TestFollowingGoesOnFromAFit(t *testing.T) {
	f := &follower{site: newSite(t, formula.Options{}), path: filepath.Join(t.TempDir(), "log.csv")}
	rows := logRows(0, 1500)
	f.write(logOf(rows[:900]))
	f.must(ways()["update"](f.site, logOf(rows[:900])))
	f.start()
	f.write(strings.Join(rows[900:1000], ""))
	f.await(1000)

	// It learns some more without following, and then follows again.
	f.stop(false)
	f.write(strings.Join(rows[1000:1050], ""))
	f.must(ways()["update"](f.site, logOf(rows[:1050])))
	f.write(strings.Join(rows[1050:1100], ""))
	f.start()
	f.await(1100)

	// It is truncated with no copy, and the header then has another order.
	f.must(os.Truncate(f.path, 0))
	f.write("id,y,x\n")
	for _, row := range rows[1100:] {
		cells := strings.Split(strings.TrimSpace(row), ",")
		f.write(cells[0] + "," + cells[2] + "," + cells[1] + "\n")
	}
	f.await(1500)
	f.stop(false)
	f.start()
	f.write("1500,3,1\n")
	f.await(1501)
	f.stop(false)
	if f.expectOnce(append(rows, "1500,1,3\n"), false); len(f.answered) != 551 {
		t.Errorf("answered %d rows", len(f.answered))
	}
}

func TestIDsInGo(t *testing.T) {
	type click struct {
		ID   uint64
		X    float64
		Y    *float64
		Shop string
	}
	const big = 1 << 63
	m := newModel(t, "y ~ x", formula.Options{ID: "id", By: []string{"shop"}})
	predictions, err := m.Step([]click{{big, 1, new(2.0), "a"}, {big + 1, 2, nil, "b"}, {big, 1, new(2.0), "c"}, {big + 2, 2, new(4.0), "a"}, {7, 3, new(5.0), "a"}}, formula.Observation)
	if err = errors.Join(err, m.Learn([]click{{big + 1, 2, new(4.0), "b"}, {big + 2, 9, new(9.0), "a"}}), m.Learn(map[string]any{"id": 7.0, "x": 1, "y": 1, "shop": "a"})); err != nil {
		t.Fatal(err)
	}
	if learned, skipped := m.Rows(); learned != 4 || skipped != 1 || predictions[4].Loc < 5.999 || predictions[4].Loc > 6.001 {
		t.Errorf("learned %d and skipped %d rows, and predicted %v", learned, skipped, predictions)
	}
	if err := m.Learn(map[string]any{"id": float64(big), "x": 1, "y": 1, "shop": "a"}); !strings.Contains(fmt.Sprint(err), "too large") {
		t.Errorf("an id that a float64 has rounded: %v", err)
	}
}
