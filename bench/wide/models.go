package main

import "github.com/blr-go/blr/bench/internal/race"

// The peer of a model file is a matrix in numpy's binary format, which has half the digits.

var (
	shard      = sized("shard.csv", 3000, 999, 0)
	otherShard = sized("other-shard.csv", 3001, 999, 0)
)

func numpy(args ...string) race.Job { return race.Python("tools.py", args...).Named("numpy") }

// saving returns the jobs that save the models of an input, as its name with .blr and with .npy.
func saving(b *race.Bench, in race.Input) (ours, theirs race.Job) {
	file := b.File(in)
	return race.Fit("y ~ .", file, "-o", file+".blr"), numpy("save", file, file+".npy")
}

func saved(b *race.Bench, in race.Input) (ours, theirs string) {
	our, their := saving(b, in)
	b.Run(our)
	b.Run(their)
	return in.Name + ".blr", in.Name + ".npy"
}

func summary(model string) race.Job { return race.Blr("summary", model, "--format", "json") }

func compareModels(b *race.Bench, ours, theirs string) {
	estimates := race.Estimates(b.Run(summary(ours)), "")
	race.Agree(estimates, race.Numbers(b.Run(numpy("summary", theirs))))
}

func save(b *race.Bench) race.Result {
	result := b.Race(saving(b, shard))
	compareModels(b, shard.Name+".blr", shard.Name+".npy")
	return result
}

func solve(b *race.Bench) race.Result {
	ours, theirs := saved(b, shard)
	return b.Match(summary(ours), numpy("summary", theirs))
}

// merge races blr's merge, which also solves the result, against one of the peer's.
func merge(peer string) func(*race.Bench) race.Result {
	return func(b *race.Bench) race.Result {
		ours, theirs := saved(b, shard)
		ourOther, theirOther := saved(b, otherShard)
		result := b.Race(race.Blr("merge", ours, ourOther, "-o", "merged.blr"), numpy(peer, theirs, theirOther, "merged.npy"))
		compareModels(b, "merged.blr", "merged.npy")
		return result
	}
}
