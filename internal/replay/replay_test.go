package replay

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/blr-go/blr/internal/engine"
)

// feed runs a stream of rows, and returns those learned and the new bookmarks.
func feed(t *testing.T, marks []engine.Bookmark, rows []uint64) ([]uint64, []engine.Bookmark, error) {
	g, err := NewGuard(marks, false)
	if err != nil {
		t.Fatal(err)
	}
	held := 0
	for i, row := range rows {
		switch verdict, err := g.Judge(text(row)); {
		case err != nil:
			return nil, g.Bookmarks(), err
		case verdict == New:
			for _, row := range rows[i-held:] {
				g.Pass([]Row{RowOf(text(row))}, 1)
			}
			return rows[i-held:], g.Bookmarks(), nil
		case verdict == Hold:
			held++
		default:
			held = 0
		}
	}
	return nil, g.Bookmarks(), nil
}

func text(row uint64) []byte { return fmt.Appendf(nil, "%016x", row) }

func randomLog(rng *rand.Rand, n int) []uint64 {
	rows := make([]uint64, n)
	for i := range rows {
		rows[i] = rng.Uint64()
	}
	return rows
}

func TestEachRowIsLearnedOnce(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		log := randomLog(rng, 1+rng.IntN(300))
		var learned []uint64
		var marks []engine.Bookmark
		for len(learned) < len(log) {
			// Feed the log from its start, perhaps cut short, or only its new rows.
			end := 1 + rng.IntN(len(log))
			from := min(end, len(learned)*rng.IntN(2))
			rows, next, err := feed(t, marks, log[from:end])
			if err != nil {
				t.Fatal(err)
			}
			learned, marks = append(learned, rows...), next
		}
		if !slices.Equal(learned, log) {
			t.Fatalf("learned %d rows of a log of %d", len(learned), len(log))
		}
	}
}

func TestLogThatDiffers(t *testing.T) {
	log := randomLog(rand.New(rand.NewPCG(2, 2)), 100)
	_, marks, _ := feed(t, nil, log)
	for at := range log {
		other := slices.Clone(log)
		other[at]++
		learned, _, err := feed(t, marks, other)
		if chance := at < maxDoubt; chance && !slices.Equal(learned, other) || !chance && (err == nil || learned != nil) {
			t.Errorf("differing at row %d: learned %d rows, with error %v", at, len(learned), err)
		}
	}
}

func TestDamagedBookmark(t *testing.T) {
	for _, mark := range []engine.Bookmark{{}, {Rows: 3, Hashes: []string{"1"}}, {Rows: 1, Hashes: []string{"x", "x"}}} {
		if _, err := NewGuard([]engine.Bookmark{mark}, false); err == nil {
			t.Errorf("%v was accepted", mark)
		}
	}
}
