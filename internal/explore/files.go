package explore

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/read"
	"github.com/blr-go/blr/internal/scene"
)

// A file is a table's bytes, kept so that other formulas can be tried on it.
type file struct {
	fileInfo
	content []byte
	folder  bool // it has no content, and is read at the path in its Name each time
	input   feed.Options
	options formula.Options // the prior and the noise that it opens with
	lesson  *lesson         // nil but for the built-in examples
}

type fileInfo struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Formula string `json:"formula"` // to start with, or none for an upload
}

// A lesson is how a built-in example is first shown.
type lesson struct {
	rows           int
	priorSD, noise float64
	weightLimits   *box
	dataLimits     box
	truth          map[string][]float64 // the weights behind the rows, by formula without blanks
}

var errTooLarge = fmt.Errorf("the page takes files of up to %d MB; 'blr plot' draws any size", maxFileBytes>>20)

func readFile(name string, src io.Reader) (*file, error) {
	content, err := io.ReadAll(io.LimitReader(src, maxFileBytes+1))
	if len(content) > maxFileBytes {
		err = errTooLarge
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &file{fileInfo: fileInfo{Name: name}, content: content}, nil
}

func examples() []*file {
	rng := rand.New(rand.NewPCG(11, 3))
	example := func(name, text string, count int, curve func(x float64) float64, l lesson) *file {
		content := []byte("x,y\n")
		for range count {
			x := 2*rng.Float64() - 1
			content = fmt.Appendf(content, "%.3f,%.3f\n", x, curve(x)+l.noise*rng.NormFloat64())
		}
		return &file{fileInfo: fileInfo{Name: name, Formula: text}, content: content, lesson: &l}
	}
	return []*file{
		example("Example: a line", "y ~ x", 30, func(x float64) float64 { return -0.3 + 0.5*x }, lesson{
			rows: 2, priorSD: math.Sqrt2 / 2, noise: 0.2,
			weightLimits: &box{{-1.5, 1.5}, {-1.5, 1.5}}, dataLimits: box{{-1.1, 1.1}, {-1.4, 1.1}},
			truth: map[string][]float64{"y~x": {-0.3, 0.5}},
		}),
		example("Example: a wave", "y ~ poly(x, 3)", 25, func(x float64) float64 { return math.Sin(math.Pi * x) }, lesson{
			rows: 4, priorSD: 2, noise: 0.2, dataLimits: box{{-1.1, 1.1}, {-2, 2}},
		}),
	}
}

// A reading is the text of each control that the user has set, by its name.
type reading map[string]string

// open reads the header. The model, which may be nil, hints at which line that is.
func (f *file) open(how reading, m *formula.Model) (*feed.Table, error) {
	input := f.input
	for _, c := range controls {
		if text := strings.TrimSpace(how[c.Name]); text != "" {
			c.set(&input, text)
		}
	}
	src := feed.Source{Name: f.Name}
	if !f.folder {
		src.Reader = bytes.NewReader(f.content)
	}
	return feed.Open(src, input, (*engine.Model)(m))
}

// guessFormula proposes a start: the last column of numbers against the first
// other one of numbers or dates. Columns that only number the rows come last.
func (f *file) guessFormula(ctx context.Context, how reading) (string, error) {
	t, err := f.open(how, nil)
	if err != nil {
		return "", err
	}
	defer t.Close()
	var fields []formula.Field
	uses := map[string]int{"": 1} // a formula can mean only a name that is used once
	for _, name := range t.Names() {
		uses[name]++
	}
	for i, name := range t.Names() {
		if uses[name] == 1 && !strings.Contains(name, "`") && len(fields) < maxWeights {
			fields = append(fields, formula.Field{Name: name, Index: i})
		}
	}
	var first *formula.Batch
	enough := errors.New("one chunk shows the kinds")
	err = read.Scan(ctx, t.Reader, fields, read.InOrder(func(c *read.Chunk, _ *struct{}) error {
		first = c.Clone()
		return enough
	}))
	if first == nil {
		return "", cmp.Or(err, fmt.Errorf("%s has no rows", f.Name))
	}

	var candidates, counters []formula.Column
	for _, c := range first.Columns {
		if c.Kind == formula.Number && countsRows(c.Numbers) {
			counters = append(counters, c)
		} else if c.Kind == formula.Number || c.Kind == formula.Time {
			candidates = append(candidates, c)
		}
	}
	for i, y := range slices.Backward(candidates) {
		if others := slices.Concat(candidates[:i], candidates[i+1:], counters); y.Kind == formula.Number && len(others) > 0 {
			return spell(y.Name) + " ~ " + spell(others[0].Name), nil
		}
	}
	if len(counters) > 1 {
		return spell(counters[1].Name) + " ~ " + spell(counters[0].Name), nil
	}
	return "", fmt.Errorf("%s needs a column of numbers, and another of numbers or dates; its columns are %s. If a word stands for a missing number, give it with Options.NA",
		f.Name, scene.List(t.Names()))
}

// countsRows reports whether most values are one more than the one before.
func countsRows(values []float64) bool {
	steps := 0
	for i := 1; i < len(values); i++ {
		if values[i] == values[i-1]+1 {
			steps++
		}
	}
	return 2*steps > len(values)-1
}

var plainName = regexp.MustCompile(`^[A-Za-z]\w*$`)

// spell writes a column's name for a formula.
func spell(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return "`" + name + "`"
}
