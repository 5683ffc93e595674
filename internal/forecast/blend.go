package forecast

import "math"

// Memories is the number of models that a [Blend] joins. The first is the model as its user
// stated it, and the others forget with the QuickHalfLives, in rows.
const Memories = 1 + len(QuickHalfLives)

// QuickHalfLives are a factor of 16 apart. More of them were only 1% better.
var QuickHalfLives = [...]float64{512, 32}

// NoiseHalfLife is that of the regression which tells noisy rows from quiet ones. The size of one
// error says little, so it needs many rows.
const NoiseHalfLife = 4096.0

// A Blend joins the predictions of one model at several memories. It corrects each by what
// its own recent errors foretell, and weighs them by how well they have lately done. The
// zero value is ready.
type Blend struct {
	Memories [Memories]Carry `json:"memories"`
	Rows     float64         `json:"rows"`
	OwnMiss  float64         `json:"own_miss"` // as a memory's Miss, of the first model uncorrected

	// Usual is a running mean of the blend's |error| over the first model's scale.
	Usual float64 `json:"usual"`
	// Noise has running means of p² and p·y, where p foretold a row's noisiness y.
	Noise [2]float64 `json:"noise"`
}

// A Guess is what a blend made of one row. It must be kept until the outcome is known.
type Guess struct {
	Loc    float64                 `json:"loc"`
	Scale  float64                 `json:"scale"` // the first model's; 0 if that had none
	Plain  [Memories]float64       `json:"plain"` // each model's own prediction
	Traces [Memories][lags]float64 `json:"traces"`
	Better [Memories]float64       `json:"better"` // the same, corrected
}

// Memories are judged over some hundred rows, and the noisier regression of the noise over more.
var (
	judgingRate = rate(300)
	noiseRate   = rate(1000)
)

// Guess blends the models' beliefs about a row of some precision weight. The quick models
// must take their noise to be 1, so that their scales tell how sure they are.
func (b *Blend) Guess(g *Guess, beliefs *[Memories]Belief, weight float64) {
	// With a leverage above 3, a quick model is extrapolating from its few rows.
	const unsure = 2
	own := beliefs[0]
	if *g = (Guess{}); !own.scorable() {
		return
	}
	// Corrections that were fitted to a few errors are mostly luck. So at first the model
	// as it stands has most of the say, unless it misses by clearly more.
	const doubtRows = 300 // after so many it counts as one memory does
	least := min(b.Memories[b.Leader()].Miss, b.OwnMiss)
	sum, shares := 0.0, share(least, b.OwnMiss)*doubtRows/(b.Rows+1)
	for k := range b.Memories {
		c := &b.Memories[k]
		if g.Plain[k] = own.Loc; k > 0 && beliefs[k].Scale*beliefs[k].Scale*weight <= unsure*unsure {
			g.Plain[k] = beliefs[k].Loc
		}
		g.Traces[k], g.Better[k] = c.Traces, g.Plain[k]+c.foretell()
		s := share(least, c.Miss)
		sum, shares = sum+s*(g.Better[k]-own.Loc), shares+s
	}
	g.Loc, g.Scale = own.Loc+sum/shares, own.Scale
}

// share is (least/miss)²⁰: a model that misses by 4% more gets half as much.
func share(least, miss float64) float64 {
	if miss <= least {
		return 1
	}
	x := least / miss
	x4 := x * x * x * x
	return x4 * x4 * x4 * x4 * x4
}

// Leader returns which memory has lately missed by least.
func (b *Blend) Leader() (leader int) {
	for k := range b.Memories {
		if b.Memories[k].Miss < b.Memories[leader].Miss {
			leader = k
		}
	}
	return leader
}

// Observe takes the outcome of a guess. It returns the row's noisiness, which is the log of
// its error against the usual, about zero, or NaN if there was no guess.
func (b *Blend) Observe(g *Guess, y float64) (noisiness float64) {
	if g.Scale == 0 {
		return math.NaN()
	}
	b.Rows++
	judging := max(1/b.Rows, judgingRate)
	for k := range b.Memories {
		b.Memories[k].observe(&g.Traces[k], y-g.Plain[k], y-g.Better[k], judging)
	}
	b.OwnMiss += judging * (tamed(math.Abs(y-g.Plain[0]), b.OwnMiss) - b.OwnMiss)
	if b.Usual == 0 {
		b.Usual = meanNormalSize
	}
	// The floor keeps a lucky hit from counting as a very quiet row. The centre is about the
	// mean under normal noise.
	const floor, centre = 0.3, 0.1
	size := math.Abs(y-g.Loc) / g.Scale
	noisiness = math.Log(floor+min(size/b.Usual, mostSize)) - centre
	follow(&b.Usual, size, max(1/b.Rows, slowRate))
	return noisiness
}

// Widen returns the belief about a row, given the first model's and the blend's guess. The scale
// grows with the noisiness that was [Foretold].
func (b *Blend) Widen(own Belief, g *Guess, foretold float64) Belief {
	if g.Scale == 0 {
		return own
	}
	const undamp = 1.5 // the floor in Observe makes noisiness vary by about 2/3 of the log of the noise
	if own.Loc = g.Loc; b.Noise[1] > 0 {
		// That regression is trusted as far as it has proved right, after a doubt of two wrong guesses of size 1.
		own.Scale *= math.Exp(undamp * min(b.Noise[1]/(b.Noise[0]+2*noiseRate), 1) * foretold)
	}
	return own
}

// Predict is Guess and Widen, for a row whose outcome will not be taken. noise is as for [Foretold].
func (b *Blend) Predict(beliefs *[Memories]Belief, weight float64, noise Belief) Belief {
	var g Guess
	b.Guess(&g, beliefs, weight)
	return b.Widen(beliefs[0], &g, Foretold(noise))
}

// Foretold returns the noisiness that a regression on a row's columns expects, whose own noise is
// taken to be 1. It is 0 unless that regression is sure of the row.
func Foretold(b Belief) float64 {
	// A leverage under a half takes a few like rows, and e² is more than any one row can show.
	const sure, most = 1.2, 2
	if !(b.Scale < sure) {
		return 0
	}
	return max(-most, min(b.Loc, most))
}

// ObserveNoise takes what was [Foretold] of a row, and the noisiness that Observe returned.
func (b *Blend) ObserveNoise(foretold, noisiness float64) {
	if !math.IsNaN(noisiness) {
		b.Noise[0] += noiseRate * (foretold*foretold - b.Noise[0])
		b.Noise[1] += noiseRate * (foretold*noisiness - b.Noise[1])
	}
}
