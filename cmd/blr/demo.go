package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/report"
	"github.com/blr-go/blr/internal/store"
	"github.com/blr-go/blr/table"
	"github.com/spf13/cobra"
)

// bishopRows follow section 3.3.1 of Bishop's Pattern Recognition and Machine
// Learning: x is uniform on (−1, 1), and y is −0.3 + 0.5x plus noise of sd 0.2.
//
//go:embed demo.csv
var bishopRows []byte

// Bishop's α = 2 and β = 25 are precisions, so the sds are 1/√2 and 1/5.
const (
	bishopPrior = "normal(0,0.70710678)"
	bishopNoise = 0.2
	demoFormula = "y ~ x"
)

// tenRows returns ten points along y = 0.3 + 1.1x, with noise of sd 0.1.
func tenRows() []byte {
	rng, rows := rand.New(rand.NewPCG(1, 0)), []byte("x,y\n")
	for _, x := range []float64{0.36, 0.31, 0.02, 0.21, 0.88, 0.57, 0.12, 0.45, 0.73, 0.96} {
		rows = fmt.Appendf(rows, "%v,%.3f\n", x, 0.3+1.1*x+0.1*rng.NormFloat64())
	}
	return rows
}

// A demoFigure is a call of blr plot. Its flags have no blanks within them.
type demoFigure struct{ kind, table, output, title, flags string }

func demoFigures() []demoFigure {
	const (
		truth  = "--truth -0.3,0.5 --xlim -1,1 --ylim -1,1"
		square = " --w0lim -1,1 --w1lim -1,1 --seed 203"
	)
	bishop := func(prior string) string {
		return fmt.Sprintf("--prior %s --noise-sd %v %s%s", prior, bishopNoise, truth, square)
	}
	return []demoFigure{
		{"data", "ten.csv", "ten-data.png", "Ten points along a line", "--xlim -0.05,1.05 --ylim 0,1.6"},
		{"updates", "ten.csv", "ten-updates.png", "Each posterior is the next prior",
			"--prior normal(0,1) --noise-sd 0.1 --at 1,2,3,4,5,6 --w0lim -2,2 --w1lim -2,2 --xlim 0,1 --ylim 0,2 --seed 203"},
		{"data", "bishop.csv", "bishop-data.png", "A thousand points about y = −0.3 + 0.5x", strings.Replace(truth, "--ylim -1,1", "--ylim -1.4,1", 1)},
		{"posterior", "bishop.csv", "bishop-posterior.png", "The posterior narrows as rows arrive", bishop(bishopPrior) + " --at 0,1,2,20"},
		{"posterior", "bishop.csv", "bishop-learning.gif", "Learning a line, one row at a time", bishop(bishopPrior)},
		{"posterior", "bishop.csv", "bishop-strong-prior.png", "Too strong a prior holds the answer back", bishop("normal(0,0.03)") + " --at 0,20,100,1000"},
	}
}

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo [-o DIR]",
		Short: "Watch a posterior narrow, and draw the textbook figures",
		Long: `Demo needs no files. It prints the posterior of a line as rows arrive, and writes
two small tables and their figures, each with the command that drew it.`,
		Example: `  blr demo
  blr demo -o slides`,
		Args: arguments(0, 0),
	}
	dir := cmd.Flags().StringP("output", "o", "blr-demo", "write the tables and figures in the folder `DIR`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := writeDemoTables(*dir); err != nil {
			return err
		}
		out := cmd.OutOrStdout()
		if err := printNarrowing(cmd); err != nil {
			return err
		}
		fmt.Fprintf(out, "\nThe figures are in %s, with the two tables. These commands draw them there:\n", report.Printable(*dir, false))
		for _, f := range demoFigures() {
			plot := plotCommand()
			plot.SetArgs(f.arguments(*dir))
			plot.SetErr(io.Discard) // its notes are about flags that the demo has chosen
			plot.SilenceErrors, plot.SilenceUsage = true, true
			if err := plot.ExecuteContext(cmd.Context()); err != nil {
				return err
			}
			fmt.Fprintf(out, "\n%s\n  blr plot %s\n", f.output, quoted(f.arguments("")))
		}
		return nil
	}
	return cmd
}

func (f demoFigure) arguments(dir string) []string {
	return slices.Concat([]string{f.kind, demoFormula, filepath.Join(dir, f.table)}, strings.Fields(f.flags),
		[]string{"--title", f.title, "-o", filepath.Join(dir, f.output)})
}

// quoted joins the demo's own arguments for a shell.
func quoted(args []string) string {
	for i, arg := range args {
		if strings.ContainsAny(arg, " (") {
			args[i] = "'" + arg + "'"
		}
	}
	return strings.Join(args, " ")
}

// writeDemoTables will not replace other tables of the same names.
func writeDemoTables(dir string) error {
	tables := map[string][]byte{filepath.Join(dir, "ten.csv"): tenRows(), filepath.Join(dir, "bishop.csv"): bishopRows}
	for path, rows := range tables {
		if old, err := os.ReadFile(path); err == nil && !bytes.Equal(old, rows) {
			return fmt.Errorf("%s is not the demo's, and would be lost; choose another folder with -o", path)
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for path, rows := range tables {
		if err := store.Write(path, func(w io.Writer) error { _, err := w.Write(rows); return err }); err != nil {
			return err
		}
	}
	return nil
}

// printNarrowing prints the posterior of Bishop's example after more and more rows.
func printNarrowing(cmd *cobra.Command) error {
	out := cmd.OutOrStdout()
	fmt.Fprint(out, "Learning y = -0.3 + 0.5x from noisy rows. Each weight is shown with its 95% interval.\n\n")
	sheet := report.NewTable(out, report.Text, "Rows", "Intercept", "Slope", "-1"+strings.Repeat(" ", barCells/2-2)+"0"+strings.Repeat(" ", barCells/2-1)+"1")
	lines := bytes.SplitAfter(bishopRows, []byte("\n"))
	for _, n := range []int{0, 1, 2, 5, 10, 20, 50, 100, 1000} {
		weights, err := bishopWeights(cmd, bytes.Join(lines[:1+n], nil))
		if err != nil {
			return err
		}
		spell := func(c formula.Coefficient) string {
			return fmt.Sprintf("%6.3f ± %.3f", c.Estimate, c.Upper-c.Estimate)
		}
		sheet.Add(int64(n), spell(weights[0]), spell(weights[1]), bar(weights[1]))
	}
	return sheet.Close()
}

func bishopWeights(cmd *cobra.Command, rows []byte) ([]formula.Coefficient, error) {
	m, err := formula.New(demoFormula, formula.Options{Priors: []string{bishopPrior}, NoiseSD: bishopNoise})
	if err != nil {
		return nil, err
	}
	if err := table.Learn(cmd.Context(), m, table.Options{}, table.Reader("the demo's rows", bytes.NewReader(rows))); err != nil {
		return nil, err
	}
	summary, err := m.Fit().Summary(0.95)
	if err != nil {
		return nil, err
	}
	return summary.Coefficients, nil
}

const barCells = 40

// bar draws an interval on a scale from −1 to 1.
func bar(c formula.Coefficient) string {
	cell := func(x formula.Float) int { return int(max(0, min(math.Round(float64(x+1)/2*barCells), barCells))) }
	lower, centre, upper := cell(c.Lower), cell(c.Estimate), cell(c.Upper)
	return strings.Repeat(" ", lower) + strings.Repeat("─", centre-lower) + "●" + strings.Repeat("─", upper-centre)
}
