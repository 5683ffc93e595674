package main

import "github.com/blr-go/blr/bench/internal/race"

// A peer fits y to the other columns of a file.
type peer func(file string) race.Job

func polars(file string) race.Job    { return race.Polars("fit", file) }
func unquoting(file string) race.Job { return race.Polars("fit_unquoting", file) }

var arrow = python("arrow", "pyarrow and numpy")

func python(command, name string) peer {
	return func(file string) race.Job { return race.Python("tools.py", command, file).Named(name) }
}

func r(command, name string) peer {
	return func(file string) race.Job { return race.R(command, file).Named(name) }
}

func fit(in race.Input, peers ...peer) race.Contest {
	return func(b *race.Bench) race.Result {
		file := b.File(in)
		var jobs []race.Job
		for _, p := range peers {
			jobs = append(jobs, p(file))
		}
		return b.Match(race.Fit("y ~ .", file), jobs...)
	}
}

var tiny = fit(sized("tiny.csv", 10, 2, 0), python("loadtxt", "numpy"), r("small_lm", "R's `lm`"))

func text(b *race.Bench) race.Result {
	file := b.File(usual("text.csv", "text"))
	return b.Match(race.Fit("y ~ . - title - comment", file), race.Polars("fit_lazily", file))
}

func pipe(b *race.Bench) race.Result {
	file := b.File(plain)
	return b.Match(race.Fit("y ~ .").Piped(file, 1), polars("-").Piped(file, 1), arrow("-").Piped(file, 1))
}

func weights(b *race.Bench) race.Result {
	file := b.File(usual("weights.csv", "weights"))
	return b.Match(race.Fit("y ~ .", file, "--weights", "w"), polars(file))
}

func pairs(b *race.Bench) race.Result {
	file := b.File(sized("pairs.csv", 1_000_000, 6, 0))
	return b.Match(race.Fit("y ~ .^2", file), race.Polars("fit_pairs", file))
}

var (
	thousandGroups = sized("groups-1000.csv", 1_000_000, 11, 1000)
	manyGroups     = sized("groups-100000.csv", 2_000_000, 4, 100_000)
)

func byGroup(file string) race.Job { return race.Fit("y ~ .", file, "--by", "g") }

// groups favours the peer, which finds no standard errors or intervals and prints only the weights.
func groups(in race.Input, commands ...string) race.Contest {
	return func(b *race.Bench) race.Result {
		file := b.File(in)
		var jobs []race.Job
		for _, command := range commands {
			jobs = append(jobs, race.Polars(command, file))
		}
		return b.Match(byGroup(file), jobs...)
	}
}

// ridge compares two ways to learn how much to shrink. With so many rows neither shrinks much.
func ridge(b *race.Bench) race.Result {
	file := b.File(plain)
	result := b.Race(race.Fit("y ~ .", file, "--prior", "auto"), python("bayesian_ridge", "scikit-learn's `BayesianRidge`, after pandas")(file))
	race.AgreeTo(3, race.Estimates(race.OurOutput, ""), race.Numbers(race.TheirOutput))
	return result
}
