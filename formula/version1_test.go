package formula_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
)

// version1Rows are rows from up to to of those that the files in testdata/version1 learned.
// From row jump on, their times are 100 later.
func version1Rows(from, to, jump int, levels ...string) (rows []map[string]any) {
	for i := from; i < to; i++ {
		x, time := float64(i*37%11)/4, i
		if i >= jump {
			time += 100
		}
		rows = append(rows, map[string]any{"t": time, "g": levels[i%3], "x": x, "y": 1 + 2*x + float64(i*53%7)/8})
	}
	return rows
}

func version1(name string) *formula.Model {
	return must(formula.LoadFile("testdata/version1/" + name + ".blr"))
}

// Beside each file is the summary that version 1 gave of it.
func TestVersion1FilesSayWhatTheyDid(t *testing.T) {
	paths := must(filepath.Glob("testdata/version1/*.json"))
	if len(paths) < 6 {
		t.Fatalf("found only %q", paths)
	}
	for _, path := range paths {
		var want formula.Summary
		check(t, json.Unmarshal(must(os.ReadFile(path)), &want))
		m := version1(strings.TrimSuffix(filepath.Base(path), ".json"))
		for _, got := range []*formula.Summary{summary(m), summary(reloaded(m))} {
			if got.Rows != want.Rows || len(got.Coefficients) != len(want.Coefficients) {
				t.Fatalf("%s: got %+v, want %+v", path, got, want)
			}
			for j, c := range want.Coefficients {
				wantNear(t, path+" "+c.Term, got.Coefficients[j].Estimate, float64(c.Estimate), 1e-12)
				wantNear(t, path+" error of "+c.Term, got.Coefficients[j].StdError, float64(c.StdError), 1e-12)
			}
		}
	}
}

func TestVersion1WaitingRowsAreLearnedOnce(t *testing.T) {
	for name, had := range map[string][2]int{"first-rows": {12, 99}, "doubtful-jump": {42, 40}, "confirmed-jump": {50, 40}} {
		more := version1Rows(had[0], 60, had[1], "a", "b", "c")
		want := learned(t, "y ~ x + g", version1(name).Options())
		steps := must(want.Step(version1Rows(0, 60, had[1], "a", "b", "c"), formula.Observation))[had[0]:]

		byBatch, byRow, merged := reloaded(version1(name)), version1(name), learned(t, "y ~ x + g", want.Options())
		check(t, byBatch.Learn(more))
		for i, d := range must(byRow.Step(more, formula.Observation))[1:] {
			wantDist(t, fmt.Sprint(name, " row ", i), d, steps[1+i], 1e-8)
		}
		check(t, merged.Learn(more))
		check(t, merged.Merge(version1(name)))
		for _, m := range []*formula.Model{byBatch, byRow, merged} {
			wantSameFit(t, m, want, 1e-10)
		}
	}
}

func TestVersion1SpellingsJoin(t *testing.T) {
	rows := version1Rows(0, 12, 99, "e\u0301", "\u00e9", "u\u0308")
	want := learned(t, "y ~ x * factor(g)", formula.Options{})
	check(t, want.Learn(rows))
	wantSameFit(t, version1("spellings"), want, 1e-12)

	grouped := version1("spelt-groups")
	if got := fmt.Sprint(grouped.Fit().Groups()); got != "[[e\u0301] [\u00e9] [\u00fc]]" {
		t.Errorf("got the groups %s", got)
	}
	if d := must(grouped.Predict(rows[2])); !d.Bounded() {
		t.Errorf("the last group is lost: %+v", d)
	}
}

// Version 1 learned the levels from Parquet, and the groups from a CSV file that pandas wrote.
func TestVersion1TimestampsKeepTheirLevels(t *testing.T) {
	rows := version1Rows(0, 12, 99, "a", "b", "c")
	for name, want := range map[string]*formula.Model{
		"timestamps":       learned(t, "y ~ x + g", formula.Options{}),
		"timestamp-groups": learned(t, "y ~ x", formula.Options{By: []string{"g"}}),
	} {
		check(t, want.Learn(rows))
		for _, spelt := range [][]string{
			{"2024-01-01T00:00:00Z", "2024-01-01T09:30:00Z", "2024-01-02T00:00:00Z"},
			{"2024-01-01 00:00:00", "2024-01-01 09:30:00", "2024-01-02 00:00:00"},
			{"2024-01-01", "2024-01-01T10:30:00.000+01:00", "2024-01-02"},
		} {
			for i, row := range version1Rows(0, 3, 99, spelt...) {
				wantDist(t, name+" at "+spelt[i], must(version1(name).Predict(row)), must(want.Predict(rows[i])), 1e-9)
			}
		}
	}
}
