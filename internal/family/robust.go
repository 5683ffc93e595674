package family

import "math"

// DF is the degrees of freedom of Student noise.
const DF = 4

const (
	// An outlier lies more than so many scales from its prediction, which is 5 sd of normal noise.
	outlying = 6

	// Least squares with a Student-t's weights would claim two thirds of the variance that its
	// estimates have. So a stand-in has this share of the weight, and lies farther out to make up
	// for it. That leaves the weights and the scale as they were.
	credit = 2.0 / 3
)

// Swing is how many times further the estimates move, when some rows are left out, than those of
// the stand-ins do. Student's rows are weighed anew as the fit moves, and its stand-ins are not.
func (k Kind) Swing() float64 {
	if k != Student {
		return 1
	}
	return math.Sqrt(credit) * (DF + 3) / (DF + 1)
}

var farther = 1/math.Sqrt(credit) - 1

// size returns how many scales a response lies from a centre. Even an exact fit has the scale of its rounding.
func size(y, centre, scale float64) float64 {
	if y == centre {
		return 0
	}
	return math.Abs(y-centre) / max(scale, 1e-13*math.Abs(centre), 1e-100)
}

// IsOutlier reports whether a response is one, given the belief about it.
func IsOutlier(b Belief, y float64) bool { return b.Bounded() && size(y, b.Loc, b.Scale) > outlying }

// robust returns the stand-in of a row that is z scales out, and would be left with a residual.
func robust(r Row, z, residual float64) (y, weight float64) {
	return r.Y + farther*residual, r.Weight * credit * (DF + 1) / (DF + min(z*z, 1e200))
}

// sort counts a row that is z scales out as an outlier or as an ordinary one.
func (s *State) sort(r Row, z, share float64) {
	if z > outlying {
		s.Outliers++
		return
	}
	s.count(Row{Y: r.Y, Weight: 1}, share)
	if s.Squares += share * r.Y * r.Y; z < 0.02 {
		s.Exact += share
	}
}

// Collapsed reports whether most rows lie right on the fit, so that the scale has shrunk to nothing
// and left all others outliers.
func (s *State) Collapsed() bool { return s.Outliers > 0 && s.Exact > s.Rows/2 }

// Robust is StandIn for Student, given the beliefs about a row's mean and about the row itself.
// Its Y is less its offset.
func (s *State) Robust(mean, observation Belief, r Row) (y, weight float64) {
	if !observation.Bounded() || observation.Scale == 0 && observation.Loc == 0 {
		return s.first(r)
	}
	z, left := size(r.Y, observation.Loc, observation.Scale), 1.0
	if s.sort(r, z, 1); observation.Scale > 0 {
		doubt := min(mean.Scale/observation.Scale, 1)
		own := max(1-doubt*doubt, 1e-12) // the noise's share of the variance
		if s.Scale = observation.Scale * math.Sqrt(own*r.Weight); z > outlying {
			z /= math.Sqrt(own) // the mean will not follow an outlier, so all its error is noise
		}
		noise := own * (DF + min(z*z, 1e200)) / (DF + 1)
		left = noise / (noise + doubt*doubt)
	}
	return robust(r, z, left*(r.Y-observation.Loc))
}

// first is Robust for a row that nothing predicts, such as the first of a level. If it is far from all
// ordinary responses, it gets so little weight that the next can overrule it, or else bear it out.
func (s *State) first(r Row) (y, weight float64) {
	centre := s.Sum / s.Rows
	if spread := math.Sqrt(max(0, s.Squares/s.Rows-centre*centre)); s.Scale > 0 && size(r.Y, centre, max(spread, s.Scale)) > outlying {
		return robust(r, size(r.Y, centre, s.Scale/math.Sqrt(r.Weight)), 0)
	}
	s.sort(r, 1, 1)
	return robust(r, 1, 0)
}
