package blr

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/refdata"
)

func parseAll(t *testing.T, texts []string) (numbers []float64) {
	for _, text := range texts {
		numbers = append(numbers, ok(strconv.ParseFloat(text, 64))(t))
	}
	return numbers
}

// referenceRows returns the numbers of a reference CSV.
func referenceRows(t *testing.T, name string) (rows [][]float64) {
	file := ok(os.Open(refdata.Path(t, name)))(t)
	defer file.Close()
	for _, record := range ok(csv.NewReader(file).ReadAll())(t)[1:] {
		rows = append(rows, parseAll(t, record))
	}
	return rows
}

func TestTextbookLines(t *testing.T) {
	priors := map[string]Prior{
		"line10":     Normal{SD: []float64{1}, NoiseSD: 0.1},
		"bishop1000": Normal{SD: []float64{1 / math.Sqrt2}, NoiseSD: 0.2},
	}
	onEveryPath(t, func(t *testing.T) {
		for _, test := range []struct {
			name string
			rows int
			want [5]float64 // the mean and the covariance's upper triangle, from 80-digit arithmetic
		}{
			{"line10", 1, [5]float64{0.598778220529, 0.206914237223544, 0.114583687189356, -0.305965104790621, 0.894270475938751}},
			{"line10", 3, [5]float64{0.355790874858899, 0.887705709823991, 0.00902230613712237, -0.0264767566004251, 0.122984712225403}},
			{"line10", 10, [5]float64{0.315469083334622, 1.14292305994444, 0.00325885565135935, -0.00718977682958767, 0.0228744316831747}},
			{"bishop1000", 1, [5]float64{-0.214771108018624, 0.0356425519823847, 0.0485496035210246, 0.0749208977521071, 0.487566428197293}},
			{"bishop1000", 2, [5]float64{-0.196920687426099, 0.0990589060415941, 0.021859032497275, -0.0199014451339385, 0.15069552714395}},
			{"bishop1000", 20, [5]float64{-0.255979017495889, 0.495875274497899, 0.00257780690193202, 0.00221564737739498, 0.00838050967416734}},
			{"bishop1000", 1000, [5]float64{-0.290513678267707, 0.500942796009085, 3.99969760331765e-5, -1.45378281000025e-7, 0.000120236554831861}},
		} {
			var d dataset
			for _, row := range referenceRows(t, "lines/"+test.name+".csv")[:test.rows] {
				d.append(row[1], 1, row[0])
			}
			m := d.model(t, priors[test.name])
			for _, p := range []*Posterior{d.posterior(t, priors[test.name]), ok(m.Posterior())(t)} {
				mean, cov := p.Mean(), p.Cov()
				for i, got := range []float64{mean[0], mean[1], cov[0], cov[1], cov[3]} {
					within(t, test.name, got, test.want[i], 1e-12)
				}
			}
			sameDist(t, "online intercept", m.Linear([]float64{1, 0}), Dist{Loc: test.want[0], Scale: math.Sqrt(test.want[2]), DF: math.Inf(1)}, 1e-12)
			sameDist(t, "online slope", m.Linear([]float64{0, 1}), Dist{Loc: test.want[1], Scale: math.Sqrt(test.want[4]), DF: math.Inf(1)}, 1e-12)
		}
	})
}

func digits(got, want float64) float64 { return min(15, -math.Log10(math.Abs(got/want-1))) }

// nistRow expands a line of a NIST set: powers of x from first to last, or else an intercept and every column.
func nistRow(line []float64, first, last int) Row {
	if len(line) > 2 {
		return Row{X: append([]float64{1}, line[1:]...), Y: line[0]}
	}
	row, power := Row{Y: line[0]}, dd.From(1)
	for k := range last + 1 {
		if k >= first {
			row.X, row.Low = append(row.X, power.Hi), append(row.Low, power.Lo)
		}
		power = power.Scale(line[1])
	}
	return row
}

func statsOfRows(t *testing.T, rows []Row) *Stats {
	b := Columns{X: make([]Column, len(rows[0].X))}
	for _, row := range rows {
		b.Y = append(b.Y, row.Y)
		for j, v := range row.X {
			c := &b.X[j]
			if c.Index, c.Values = j, append(c.Values, v); row.Low != nil {
				c.Low = append(c.Low, row.Low[j])
			}
		}
	}
	s := NewStats(len(b.X))
	check(t, s.AddColumns(b))
	return s
}

func TestNIST(t *testing.T) {
	var certified map[string]struct{ Estimate, SD []string }
	check(t, json.Unmarshal(ok(os.ReadFile(refdata.Path(t, "nist/certified.json")))(t), &certified))
	onEveryPath(t, func(t *testing.T) {
		for _, set := range []struct {
			name        string
			first, last int
			digits      float64
		}{
			{"norris", 0, 1, 13.8}, {"pontius", 0, 2, 13.2}, {"noint1", 1, 1, 14.4}, {"noint2", 1, 1, 14.4},
			{"longley", 0, 0, 14.3}, {"wampler1", 0, 5, 14.5}, {"wampler2", 0, 5, 12.9}, {"wampler3", 0, 5, 14.5},
			{"wampler4", 0, 5, 14.5}, {"wampler5", 0, 5, 14.5}, {"filip", 0, 10, 12.5},
		} {
			var rows []Row
			for _, line := range referenceRows(t, "nist/"+set.name+".csv") {
				rows = append(rows, nistRow(line, set.first, set.last))
			}
			online := ok(New(len(rows[0].X), Flat{}))(t)
			for _, row := range rows {
				ok(online.LearnRow(row))(t)
			}
			merged := statsOfRows(t, rows[:1])
			check(t, merged.Merge(statsOfRows(t, rows[1:])))
			ways := map[string]*Stats{"batch": statsOfRows(t, rows), "online": online.Stats(), "merged": merged}
			slices.Reverse(rows)
			ways["reversed"] = statsOfRows(t, rows)

			weights, errors := parseAll(t, certified[set.name].Estimate), parseAll(t, certified[set.name].SD)
			for way, s := range ways {
				p, weightDigits, errorDigits := ok(s.Posterior(Flat{}))(t), 15.0, 15.0
				for j, want := range weights {
					weightDigits = min(weightDigits, digits(p.Coef(j).Loc, want))
					if errors[j] != 0 {
						errorDigits = min(errorDigits, digits(p.Coef(j).Scale, errors[j]))
					} else if !(p.Coef(j).Scale < 1e-8) {
						t.Errorf("%s, %s: weight %d of an exact fit has standard error %g", set.name, way, j, p.Coef(j).Scale)
					}
				}
				report := t.Logf
				if !(weightDigits >= set.digits && errorDigits >= 12) {
					report = t.Errorf
				}
				report("%s, %s: %.1f digits in the weights (want %.1f), %.1f in their errors", set.name, way, weightDigits, set.digits, errorDigits)
			}
		}
	})
}
