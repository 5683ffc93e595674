package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
)

// An input is a table of 16 predictors and a response, which peer.py makes.
type input struct {
	name                 string
	rows, digits, levels int
}

var (
	shortCSV     = input{"short.csv", 2_650_000, 4, 0}
	fullCSV      = input{"full.csv", 1_000_000, 0, 0}
	shortParquet = input{"short.parquet", 2_650_000, 4, 0}
	fullParquet  = input{"full.parquet", 2_650_000, 0, 0}
	levelsCSV    = input{"levels.csv", 2_000_000, 4, 1000}
)

// A contest is one row of the table. Playing it also checks the answers.
type contest struct {
	name, work, against string
	play                func(*bench) (ours, theirs cost)
}

const polars = "polars and numpy"

var contests = []contest{
	{"short", "`fit`, CSV of 2.65 million rows with 4 decimals", polars, fit(shortCSV)},
	{"full", "`fit`, CSV of 1 million rows with 17 digits", polars, fit(fullCSV)},
	{"tenfold", "`fit`, ten times the rows through a pipe", "the rows once", tenfold},
	{"parquet-short", "`fit`, Parquet of 2.65 million rows with 4 decimals", polars, fit(shortParquet)},
	{"parquet-full", "`fit`, Parquet of 2.65 million rows with 17 digits", polars, fit(fullParquet)},
	{"predict-short", "`predict`, CSV to CSV, 4 decimals", polars, predict(shortCSV)},
	{"predict-full", "`predict`, CSV to CSV, 17 digits", polars, predict(fullCSV)},
	{"stream-short", "`stream`, CSV to CSV, 4 decimals", "`fit`", stream(shortCSV)},
	{"stream-full", "`stream`, CSV to CSV, 17 digits", "`fit`", stream(fullCSV)},
	{"category", "`fit` with a category of 1,000 levels, 2 million rows", "`fit` without it", category},
	{"by", "`fit --by` with 1,000 groups, 2 million rows", "`fit` without it", groups},
}

func (b *bench) fit(formula string, args ...string) job {
	return b.blr(append([]string{"fit", formula, "--format", "json"}, args...)...)
}

func fit(in input) func(*bench) (cost, cost) {
	return func(b *bench) (ours, theirs cost) {
		file := b.file(in)
		ours, theirs = b.race(b.fit("y ~ .", file), b.peer("fit", file))
		agree(estimates(""), numbers(theirOutput))
		return ours, theirs
	}
}

func tenfold(b *bench) (ours, theirs cost) {
	file := b.file(shortCSV)
	piped := func(times int) job {
		return func() *exec.Cmd {
			cmd := b.fit("y ~ .")()
			cmd.Stdin = repeatRows(file, times)
			return cmd
		}
	}
	ours, theirs = b.race(piped(10), piped(1))
	agree(estimates(""), b.ask("fit", file))
	return ours, theirs
}

// repeatRows reads a file's header, and then its rows some number of times.
func repeatRows(path string, times int) io.Reader {
	file := must(os.Open(path))
	header := int64(len(must(bufio.NewReader(file).ReadString('\n'))))
	parts := []io.Reader{io.NewSectionReader(file, 0, header)}
	for range times {
		parts = append(parts, io.NewSectionReader(file, header, must(file.Stat()).Size()-header))
	}
	return io.MultiReader(parts...)
}

func predict(in input) func(*bench) (cost, cost) {
	return func(b *bench) (ours, theirs cost) {
		file := b.file(in)
		run(b.fit("y ~ .", file, "-o", "model.blr"), ourOutput)
		b.ask("save", file, "model.npz")
		ours, theirs = b.race(b.blr("predict", "model.blr", file), b.peer("predict", "model.npz", file))
		agree(b.ask("totals", ourOutput), b.ask("totals", theirOutput))
		return ours, theirs
	}
}

func stream(in input) func(*bench) (cost, cost) {
	return func(b *bench) (ours, theirs cost) {
		file := b.file(in)
		ours, theirs = b.race(b.blr("stream", "y ~ .", file), b.fit("y ~ .", file))
		agree(b.ask("last_prediction", ourOutput), b.ask("foresee_last", file))
		return ours, theirs
	}
}

func category(b *bench) (ours, theirs cost) {
	file := b.file(levelsCSV)
	ours, theirs = b.race(b.fit("y ~ .", file), b.fit("y ~ . - g", file))
	agree(estimates("x"), b.ask("slopes_within", file))
	return ours, theirs
}

func groups(b *bench) (ours, theirs cost) {
	file := b.file(levelsCSV)
	ours, theirs = b.race(b.fit("y ~ .", file, "--by", "g"), b.fit("y ~ . - g", file))
	agree(estimates(""), b.ask("fit_groups", file))
	return ours, theirs
}
