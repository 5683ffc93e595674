// Command panel times bars and large categories, as a whole process, against lme4 and fixest. It
// checks the answers and prints a Markdown table.
//
//	bench/run panel
//	go run ./bench/panel -peers DIR -work DIR [-rows slopes,chem97] [-levels 1000]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/blr-go/blr/bench/internal/race"
)

var (
	levels = flag.Int("levels", 100_000, "of g in the panel, which has 20 rows for each")
	data   = flag.String("data", "../shared/data/models", "the `folder` with chem97.csv and insteval.csv")
	start  string // the working folder, which a race leaves
)

const (
	common     = "y ~ x1 + x2 + x3 + x4"
	intercepts = common + " + (1 | g)"
	slopes     = common + " + (1 + x1 | g)"
)

func main() {
	var err error
	if start, err = os.Getwd(); err != nil {
		log.Fatal(err)
	}
	var t race.Table
	t.Add("intercepts", "the panel, `(1 \\| g)`, to 3 digits", func(b *race.Bench) race.Result { return lme4(b, intercepts, panel(b, 1)) })
	t.Add("slopes", "the panel, `(1 + x1 \\| g)`, to 3 digits", func(b *race.Bench) race.Result { return lme4(b, slopes, panel(b, 1)) })
	t.Add("g", "the panel, `+ g`", fixest("g", 8))
	t.Add("g-h", "the panel, `+ g + h`, to 6 digits", fixest("g + h", 6))
	t.Add("chem97", "chem97, `(1 \\| school)`, to 3 digits", published("chem97.csv", "score ~ gcsecnt + gender + (1 | school)"))
	t.Add("insteval", "insteval, three crossed terms, to 3 digits", published("insteval.csv", "y ~ service + (1 | s) + (1 | d) + (1 | dept)"))
	t.Add("stream", "`stream` of the panel, `(1 + x1 \\| g)`; its last model against `fit`", stream)
	t.Add("intercepts-10", "`(1 \\| g)` with ten times the levels and rows; against the truth, to 1 digit", tenfold(intercepts))
	t.Add("slopes-10", "`(1 + x1 \\| g)` likewise", tenfold(slopes))
	t.Add("g-10", "`+ g` likewise", tenfold(common+" + g"))
	t.Main()
}

// panel has 4 predictors, 500 levels of h, and some times the usual levels of g.
func panel(b *race.Bench, times int) string {
	n := times * *levels
	return b.File(race.Input{Name: fmt.Sprintf("panel-%d.csv", n), Rows: 20 * n, Width: 4, Digits: 5, Levels: n, Style: "panel"})
}

// lme4 compares the common weights, the spreads and the noise.
func lme4(b *race.Bench, formula, file string) race.Result {
	result := b.Race(race.Fit(formula, file), race.R("lmer", file, formula).Named("lme4, after `fread`").Once())
	ours, theirs := race.Estimates(race.OurOutput, ""), race.Numbers(race.TheirOutput)
	weights := min(len(ours), len(theirs))
	race.AgreeTo(3, ours, theirs[:weights])
	race.AgreeTo(3, race.Spreads(race.OurOutput), theirs[weights:])
	return result
}

func published(file, formula string) race.Contest {
	return func(b *race.Bench) race.Result {
		if filepath.IsAbs(*data) {
			return lme4(b, formula, filepath.Join(*data, file))
		}
		return lme4(b, formula, filepath.Join(start, *data, file))
	}
}

// fixest compares the slopes. For two categories it iterates, and stops at about 6 digits.
func fixest(categories string, digits int) race.Contest {
	return func(b *race.Bench) race.Result {
		file := panel(b, 1)
		result := b.Race(race.Fit(common+" + "+categories, file), race.R("feols", file, common+" | "+categories).Named("fixest, after `fread`"))
		race.AgreeTo(digits, race.Estimates(race.OurOutput, "x"), race.Numbers(race.TheirOutput))
		return result
	}
}

func stream(b *race.Bench) race.Result {
	const state = "streamed.blr"
	file := panel(b, 1)
	job := func(formula string, flags ...string) race.Job {
		return race.Blr(append([]string{"stream", formula, file}, flags...)...).Discarding()
	}
	result := b.Race(job(slopes), job(common).Named("the same without g"))
	_ = os.Remove(state) // an earlier run's, which the stream would go on from
	b.Run(job(slopes, "--state", state))
	streamed := race.Estimates(b.Run(race.Blr("summary", state, "--format", "json")), "")
	race.Agree(streamed, race.Estimates(b.Run(race.Fit(slopes, file)), ""))
	return result
}

// tenfold has no peer's answer, for which lme4 would take many minutes.
func tenfold(formula string) race.Contest {
	return func(b *race.Bench) race.Result {
		result := b.Race(race.Fit(formula, panel(b, 10)), race.Fit(formula, panel(b, 1)).Named("the panel"))
		race.AgreeTo(1, race.Estimates(race.OurOutput, "x"), []float64{-1, -1.0 / 3, 1.0 / 3, 1})
		return result
	}
}
