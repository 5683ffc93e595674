// Command families times the families, as a whole process, against glum, scikit-learn and Vowpal
// Wabbit. It checks the answers and prints a Markdown table.
//
//	bench/run families
//	go run ./bench/families -peers DIR -work DIR [-rows logistic,stream]
package main

import (
	"fmt"
	"os"

	"github.com/blr-go/blr/bench/internal/race"
)

func main() {
	var t race.Table
	t.Add("logistic", "logistic `fit`, CSV of 2 million rows by 16, to 5 digits", fit("binomial", 2_000_000, 16))
	t.Add("small", "the same, 1,000 rows by 5", fit("binomial", 1000, 5))
	t.Add("wide", "the same, 100,000 rows by 100", fit("binomial", 100_000, 100))
	t.Add("poisson", "Poisson `fit`, 2 million rows by 16, to 5 digits", fit("poisson", 2_000_000, 16))
	t.Add("stream", "logistic `stream` of 2 million rows by 16; its last model against `fit`, to 2 digits", stream)
	t.Add("negative-binomial", "negative binomial `fit` of the counts, to 3 digits", beside("negative-binomial", "poisson", 3))
	t.Add("student", "`fit --family student`, 2 million rows by 16, to 2 digits", beside("student", "normal", 2))
	t.Main()
}

func input(b *race.Bench, family string, rows, width int, format string) string {
	return b.File(race.Input{Name: fmt.Sprintf("%s-%d-%d.%s", family, rows, width, format), Rows: rows, Width: width, Digits: 5, Style: family})
}

func fit(family string, rows, width int) race.Contest {
	return func(b *race.Bench) race.Result {
		file := input(b, family, rows, width, "csv")
		result := b.Race(race.Fit("y ~ .", file, "--family", family),
			race.Python("families.py", "glum", family, file).Named("glum, after polars"),
			race.Python("families.py", "sklearn", family, file, "lbfgs").Named("scikit-learn's L-BFGS, after polars"),
			race.Python("families.py", "sklearn", family, file, "newton-cholesky").Named("scikit-learn's Newton, after polars"))
		race.AgreeTo(5, race.Estimates(race.OurOutput, ""), race.Numbers(race.TheirOutput))
		return result
	}
}

// stream has both sides write a probability for each row, to the null device.
func stream(b *race.Bench) race.Result {
	const state = "streamed.blr"
	file, theirs := input(b, "binomial", 2_000_000, 16, "csv"), input(b, "binomial", 2_000_000, 16, "vw")
	job := func(flags ...string) race.Job {
		return race.Blr(append([]string{"stream", "y ~ .", file, "--family", "binomial"}, flags...)...).Discarding()
	}
	result := b.Race(job(), race.Python("families.py", "vw", theirs).Named("Vowpal Wabbit, on its own text format"))
	_ = os.Remove(state) // an earlier run's, which the stream would go on from
	b.Run(job("--state", state))
	streamed := race.Estimates(b.Run(race.Blr("summary", state, "--format", "json")), "")
	race.AgreeTo(2, streamed, race.Estimates(b.Run(race.Fit("y ~ .", file, "--family", "binomial")), ""))
	return result
}

// beside times a family against the plainer one that its rows were drawn from.
func beside(family, plain string, digits int) race.Contest {
	return func(b *race.Bench) race.Result {
		file := input(b, plain, 2_000_000, 16, "csv")
		result := b.Race(race.Fit("y ~ .", file, "--family", family), race.Fit("y ~ .", file, "--family", plain).Named("`--family "+plain+"`"))
		race.AgreeTo(digits, race.Estimates(race.OurOutput, ""), race.Estimates(race.TheirOutput, ""))
		return result
	}
}
