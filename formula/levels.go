package formula

import "github.com/blr-go/blr/internal/engine"

// A Spread says how much a term's weight varies among the levels of a group. If With is set,
// it is instead the correlation of that weight with another's.
type Spread struct {
	Group       string `json:"group"`
	Term        string `json:"term"`
	SD          *Float `json:"sd,omitempty"`
	With        string `json:"with,omitempty"`
	Correlation *Float `json:"correlation,omitempty"`
	Levels      int    `json:"levels"` // of the group
}

func spreads(solution *engine.Solution) (list []Spread) {
	for _, s := range solution.Spreads() {
		spread := Spread{Group: s.Group, Term: s.Term, With: s.With, Levels: s.Levels}
		if s.With == "" {
			spread.SD = new(Float(s.Value))
		} else {
			spread.Correlation = new(Float(s.Value))
		}
		list = append(list, spread)
	}
	return list
}

// A LevelWeight is one level's own weight for a term: the common weight, if the formula has
// one, plus the level's difference from it.
type LevelWeight struct {
	Group     string `json:"group"`
	Level     string `json:"level"`
	Term      string `json:"term"`
	Rows      Float  `json:"rows"` // of the level, after forgetting
	Estimate  Float  `json:"estimate"`
	StdError  Float  `json:"std_error"`
	Lower     Float  `json:"lower"`
	Upper     Float  `json:"upper"`
	PPositive Float  `json:"p_positive"`
}

// Levels returns the own weights of every level that a [Summary] leaves out, which are those of
// the bars and of a category of thousands of levels. The arguments are as for [Fit.Summary].
func (f *Fit) Levels(level float64, group ...string) ([]LevelWeight, error) {
	if err := CheckLevel(level); err != nil {
		return nil, err
	}
	solution, err := f.engine().Solve(group...)
	if err != nil {
		return nil, err
	}
	var list []LevelWeight
	interval := intervals{level: level}
	for w := range solution.Levels() {
		c := interval.coefficient(w.Term, w.Dist)
		list = append(list, LevelWeight{w.Group, w.Level, w.Term, Float(w.Rows), c.Estimate, c.StdError, c.Lower, c.Upper, c.PPositive})
	}
	return list, nil
}
