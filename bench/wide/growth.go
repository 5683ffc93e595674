package main

import "github.com/blr-go/blr/bench/internal/race"

// grow races blr against itself, and compares the terms that have a prefix with a peer's answer.
func grow(b *race.Bench, large, small race.Job, prefix string, question ...string) race.Result {
	result := b.Race(large, small)
	race.Agree(race.Estimates(race.OurOutput, prefix), b.Ask(question...))
	return result
}

func cores(b *race.Bench) race.Result {
	file := b.File(plain)
	job := race.Fit("y ~ .", file)
	return grow(b, job.With("GOMAXPROCS=1"), job.With("GOMAXPROCS=2").Named("two cores"), "", "fit", file)
}

func tenfoldRows(b *race.Bench) race.Result {
	file, job := b.File(plain), race.Fit("y ~ .")
	return grow(b, job.Piped(file, 10), job.Piped(file, 1).Named("1 million"), "", "fit", file)
}

func tenfoldGroups(b *race.Bench) race.Result {
	large, small := b.File(manyGroups), b.File(sized("groups-10000.csv", 200_000, 4, 10_000))
	return grow(b, byGroup(large), byGroup(small).Named("10,000 such groups"), "", "fit_small_groups", large)
}

func tenfoldLevels(b *race.Bench) race.Result {
	large, small := b.File(thousandGroups), b.File(sized("groups-100.csv", 1_000_000, 11, 100))
	return grow(b, race.Fit("y ~ .", large), race.Fit("y ~ .", small).Named("100 levels"), "x", "slopes_within", large)
}
