package formula_test

import (
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/table"
)

// The names, the rows that are kept and the numbers are those of R's model.matrix.
func TestLanguageAgreesWithR(t *testing.T) {
	lines := strings.Split(strings.TrimSpace(string(must(os.ReadFile("testdata/r/language.csv")))), "\n")
	csv := "y," + strings.Join(lines, "\n1,") + "\n"
	unbracket := strings.NewReplacer("[", "", "]", "")
	for c := range slices.Chunk(strings.Split(strings.TrimSpace(string(must(os.ReadFile("testdata/r/language.txt")))), "\n"), 4) {
		t.Run(c[0], func(t *testing.T) {
			m := must(formula.New("y ~ "+c[0], formula.Options{}))
			blank := (*engine.Model)(m.Clone())
			check(t, table.Learn(t.Context(), m, table.Options{}, table.Reader("rows", strings.NewReader(csv))))
			solution := must((*engine.Model)(m).Solve())
			if got := strings.Join(solution.Names, "\t"); unbracket.Replace(got) != unbracket.Replace(c[1]) {
				t.Fatalf("the weights are\n%s\nand R's\n%s", got, c[1])
			}
			var kept []string
			var got []float64
			source := must(feed.Open(feed.Source{Name: "rows", Reader: strings.NewReader(csv)}, feed.Options{}, blank))
			defer source.Close()
			check(t, feed.Run(t.Context(), source, blank, encode.Scoring, feed.InOrder(func(p *feed.Piece[struct{}]) error {
				if p.Rows.Extended != nil {
					p.Cells = p.Rows.Extended
				}
				xs, _, err := solution.Design(p.Cells)
				for i, x := range xs {
					if x != nil {
						kept, got = append(kept, strconv.Itoa(int(p.Before)+i+1)), append(got, x...)
					}
				}
				return err
			})))
			if strings.Join(kept, " ") != c[2] || solution.Rows != int64(len(kept)) {
				t.Fatalf("it learns %d rows and predicts %v, and R keeps %s", solution.Rows, kept, c[2])
			}
			for i, text := range strings.Fields(c[3]) {
				if want := must(strconv.ParseFloat(text, 64)); !(math.Abs(got[i]-want) <= 1e-12*max(1, math.Abs(want))) {
					t.Errorf("in row %s, %s is %v, and in R %v", kept[i/len(solution.Names)], solution.Names[i%len(solution.Names)], got[i], want)
				}
			}
		})
	}
}
