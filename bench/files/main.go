// Command files times blr on large files, as a whole process, against polars
// and numpy or against itself. It checks the answers and prints a Markdown table.
//
//	bench/run files
//	go run ./bench/files -peers DIR -work DIR [-rows short,by]
package main

import "github.com/blr-go/blr/bench/internal/race"

func input(name string, rows, digits, levels int) race.Input {
	return race.Input{Name: name, Rows: rows, Width: 16, Digits: digits, Levels: levels, Style: "normal"}
}

var (
	shortCSV     = input("short.csv", 2_650_000, 4, 0)
	fullCSV      = input("full.csv", 1_000_000, 0, 0)
	shortParquet = input("short.parquet", 2_650_000, 4, 0)
	fullParquet  = input("full.parquet", 2_650_000, 0, 0)
	levelsCSV    = input("levels.csv", 2_000_000, 4, 1000)
)

func main() {
	var t race.Table
	t.Add("short", "`fit`, CSV of 2.65 million rows with 4 decimals", fit(shortCSV))
	t.Add("full", "`fit`, CSV of 1 million rows with 17 digits", fit(fullCSV))
	t.Add("parquet-short", "`fit`, Parquet of 2.65 million rows with 4 decimals", fit(shortParquet))
	t.Add("parquet-full", "`fit`, Parquet of 2.65 million rows with 17 digits", fit(fullParquet))
	t.Add("predict-short", "`predict`, CSV to CSV, 4 decimals", predict(shortCSV))
	t.Add("predict-full", "`predict`, CSV to CSV, 17 digits", predict(fullCSV))
	t.Add("stream-short", "`stream`, CSV to CSV, 4 decimals", stream(shortCSV))
	t.Add("stream-full", "`stream`, CSV to CSV, 17 digits", stream(fullCSV))
	t.Add("stream-null", "`stream`, CSV to the null device, 4 decimals", streamToNull)
	t.Add("record", "`stream`, keeping a record; timed only", record)
	t.Add("adapt", "`stream --adapt`; timed only", adapt)
	t.Add("category", "`fit` with a category of 1,000 levels, 2 million rows", category)
	t.Add("by", "`fit --by` with 1,000 groups, 2 million rows", groups)
	t.Main()
}

func fit(in race.Input) race.Contest {
	return func(b *race.Bench) race.Result {
		file := b.File(in)
		return b.Match(race.Fit("y ~ .", file), race.Polars("fit", file))
	}
}

func predict(in race.Input) race.Contest {
	return func(b *race.Bench) race.Result {
		file := b.File(in)
		b.Run(race.Fit("y ~ .", file, "-o", "model.blr"))
		b.Ask("save", file, "model.npz")
		r := b.Race(race.Blr("predict", "model.blr", file), race.Polars("predict", "model.npz", file))
		race.Agree(b.Ask("totals", race.OurOutput), b.Ask("totals", race.TheirOutput))
		return r
	}
}

func stream(in race.Input) race.Contest {
	return func(b *race.Bench) race.Result {
		file := b.File(in)
		r := b.Race(race.Blr("stream", "y ~ .", file), race.Fit("y ~ .", file).Named("`fit`"))
		race.Agree(b.Ask("last_prediction", race.OurOutput), b.Ask("foresee_last", file))
		return r
	}
}

func streamToNull(b *race.Bench) race.Result {
	file := b.File(shortCSV)
	job := race.Blr("stream", "y ~ .", file)
	r := b.Race(job.Discarding(), race.Fit("y ~ .", file).Named("`fit`"))
	race.Agree(b.Ask("last_prediction", b.Run(job)), b.Ask("foresee_last", file))
	return r
}

func record(b *race.Bench) race.Result {
	file := b.File(shortCSV)
	return b.Race(race.Blr("stream", "y ~ .", file).Discarding(), textbook(file))
}

func adapt(b *race.Bench) race.Result {
	file := b.File(shortCSV)
	return b.Race(race.Blr("stream", "y ~ .", file, "--adapt").Discarding(), textbook(file))
}

func textbook(file string) race.Job {
	return race.Blr("stream", "y ~ .", file, "--textbook").Discarding().Named("`--textbook`")
}

func category(b *race.Bench) race.Result {
	file := b.File(levelsCSV)
	r := b.Race(race.Fit("y ~ .", file), race.Fit("y ~ . - g", file).Named("`fit` without it"))
	race.Agree(race.Estimates(race.OurOutput, "x"), b.Ask("slopes_within", file))
	return r
}

func groups(b *race.Bench) race.Result {
	file := b.File(levelsCSV)
	r := b.Race(race.Fit("y ~ .", file, "--by", "g"), race.Fit("y ~ . - g", file).Named("`fit` without it"))
	race.Agree(race.Estimates(race.OurOutput, ""), b.Ask("fit_groups", file))
	return r
}
