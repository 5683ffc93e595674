// Command speed times fit with its default folds, as a whole process, against fit without any. It
// checks that the estimates agree, and prints a Markdown table.
//
//	bench/run folds
//	go run ./bench/folds/speed -peers DIR -work DIR [-rows 17,bike]
package main

import (
	"os"
	"path/filepath"

	"github.com/blr-go/blr/bench/internal/race"
)

func main() {
	var t race.Table
	t.Add("17", "`fit`, 17 weights, 2.65 million rows", made("17-long.csv", 2_650_000, 16, 0))
	t.Add("50", "50 weights, 300,000 rows", made("50.csv", 300_000, 49, 0))
	t.Add("category", "11 predictors and a category of 20 levels, 1 million rows", made("groups-20.csv", 1_000_000, 11, 20))
	t.Add("few-groups", "`--by`, 20 groups", made("groups-20.csv", 1_000_000, 11, 20, "--by", "g"))
	t.Add("groups", "`--by`, 1,000 groups", made("groups-1000.csv", 1_000_000, 11, 1000, "--by", "g"))
	bike, _ := filepath.Abs("../shared/data/real/bike_hour.csv") // the reference data, which not every checkout has beside it
	if _, err := os.Stat(bike); err == nil {
		const formula = "cnt ~ factor(hr) + factor(mnth) + factor(weathersit) + temp + hum"
		t.Add("bike", "hourly bike rentals, 40 weights, 17,379 rows", func(b *race.Bench) race.Result { return compare(b, formula, bike) })
	}
	t.Main()
}

func made(name string, rows, width, levels int, flags ...string) race.Contest {
	return func(b *race.Bench) race.Result {
		file := b.File(race.Input{Name: name, Rows: rows, Width: width, Digits: 3, Levels: levels})
		return compare(b, "y ~ .", append([]string{file}, flags...)...)
	}
}

func compare(b *race.Bench, formula string, args ...string) race.Result {
	result := b.Race(race.Fit(formula, args...), race.Fit(formula, append(args, "--errors", "textbook")...).Named("`--errors textbook`"))
	race.Agree(race.Estimates(race.OurOutput, ""), race.Estimates(race.TheirOutput, ""))
	return result
}
