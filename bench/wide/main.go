// Command wide times blr, as a whole process, on many shapes and formats of input, against the
// fastest peer for each and against the tools in common use. It checks the answers and prints a
// Markdown table.
//
//	bench/run wide
//	go run ./bench/wide -peers DIR -work DIR [-rows gzip,merge]
package main

import "github.com/blr-go/blr/bench/internal/race"

// Unless a row says otherwise, its input has a million rows of 11 predictors: a mix of signed,
// skewed and whole numbers of many sizes, with 3 decimals.
func usual(name, style string) race.Input {
	return race.Input{Name: name, Rows: 1_000_000, Width: 11, Digits: 3, Style: style}
}

func sized(name string, rows, width, levels int) race.Input {
	return race.Input{Name: name, Rows: rows, Width: width, Digits: 3, Levels: levels}
}

var plain = usual("plain.csv", "")

func main() {
	var t race.Table
	t.Add("plain", "`fit`, CSV of 1 million rows and 11 predictors", fit(plain, polars, arrow))
	t.Add("3", "3 weights, 5 million rows", fit(sized("3.csv", 5_000_000, 2, 0), polars))
	t.Add("17", "17 weights, 1 million rows", fit(sized("17.csv", 1_000_000, 16, 0), polars))
	t.Add("50", "50 weights, 300,000 rows", fit(sized("50.csv", 300_000, 49, 0), polars))
	t.Add("300", "300 weights, 50,000 rows", fit(sized("300.csv", 50_000, 299, 0), polars, arrow))

	t.Add("quoted", "every cell quoted", fit(usual("quoted.csv", "quoted"), unquoting, arrow))
	t.Add("text", "two thirds of the file is prose", text)
	t.Add("crlf", "CRLF line ends", fit(usual("crlf.csv", "crlf"), polars))
	t.Add("exponent", "numbers like 1.234567890e2", fit(race.Input{Name: "exponent.csv", Rows: 1_000_000, Width: 11, Style: "exponent"}, polars))
	t.Add("gzip", "gzip", fit(usual("plain.csv.gz", ""), polars, arrow))
	t.Add("zstd", "zstd", fit(usual("plain.csv.zst", ""), polars, arrow))
	t.Add("pipe", "a pipe", pipe)
	t.Add("jsonl", "JSON Lines", fit(usual("plain.jsonl", ""), polars))
	t.Add("arrow", "Arrow", fit(usual("plain.arrow", ""), polars, arrow))
	t.Add("xlsx", "xlsx, 50,000 rows", fit(sized("sheet.xlsx", 50_000, 11, 0), polars))
	t.Add("tiny", "10 rows", tiny)

	t.Add("weights", "`--weights`", weights)
	t.Add("pairs", "`y ~ .^2` of 6 predictors, 22 weights", pairs)
	t.Add("groups", "`--by`, 1,000 groups", groups(thousandGroups, "fit_groups"))
	t.Add("many-groups", "`--by`, 100,000 groups of 20 rows, 5 weights", groups(manyGroups, "fit_groups", "fit_small_groups"))

	t.Add("save", "`fit -o`, 1,000 weights, 3,000 rows", save)
	t.Add("solve", "`summary`: load and solve 1,000 weights", solve)
	t.Add("merge", "`merge`: load two such models, save, and solve", merge("merge_and_solve"))
	t.Add("merge-unsolved", "the same, where the peer does not solve", merge("merge"))

	t.Add("sklearn", "`fit --prior auto`, to 3 digits", ridge)
	t.Add("statsmodels", "`fit`", fit(plain, python("ols", "statsmodels `OLS`, after pandas")))
	t.Add("lm", "`fit`", fit(plain, r("lm", "R's `lm`, after `fread`")))
	t.Add("biglm", "`fit`", fit(plain, r("biglm", "R's `biglm`, after `fread`")))

	t.Add("cores", "`fit` on one core", cores)
	t.Add("rows-10", "10 million rows through a pipe", tenfoldRows)
	t.Add("groups-10", "100,000 groups of 20 rows", tenfoldGroups)
	t.Add("levels-10", "a category of 1,000 levels", tenfoldLevels)
	t.Main()
}
