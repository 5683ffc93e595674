package shrink

import (
	"math"

	"github.com/blr-go/blr/internal/kernel"
)

// A solver finds the posterior under Gaussian sites. It works on square roots, by QR
// factorisation, since S + diag(λ) may be singular in float64.
type solver struct {
	*Data
	rows     []float64 // [R Z], as it is reflected away
	triangle []float64 // Dim rows of Dim+1: the factor and its right-hand side, then its inverse
	v, sum   []float64
	weights  []float64
}

func newSolver(d *Data) *solver {
	r, width := len(d.Z), d.Dim+1
	return &solver{
		Data: d, rows: make([]float64, r*width), triangle: make([]float64, d.Dim*width),
		v: make([]float64, r+1), sum: make([]float64, width), weights: make([]float64, d.Dim),
	}
}

// solve sets each site's weight and variance. It returns log |S + diag(λ)| and ‖Z − R·w‖².
func (s *solver) solve(sites []site) (logDet, misfit float64) {
	s.factor(sites)
	m, width := s.Dim, s.Dim+1
	for j := m - 1; j >= 0; j-- {
		row := s.triangle[j*width:][:width]
		logDet += 2 * math.Log(math.Abs(row[j]))
		s.weights[j] = (row[m] - kernel.Dot(row[j+1:m], s.weights[j+1:])) / row[j]

		inverse := s.sum[:m]
		clear(inverse[j:])
		inverse[j] = 1 / row[j]
		for k := j + 1; k < m; k++ {
			kernel.Axpy(inverse[k:], -row[k]*inverse[j], s.triangle[k*width+k:k*width+m])
		}
		copy(row[j:], inverse[j:])
		sites[j].weight, sites[j].variance = s.weights[j], kernel.Dot(inverse[j:], inverse[j:])
	}
	for i, z := range s.Z {
		residual := z - kernel.Dot(s.row(i), s.weights)
		misfit += residual * residual
	}
	return logDet, misfit
}

// factor reflects the rows of [R Z] into the sites' diagonal. R must be upper triangular.
func (s *solver) factor(sites []site) {
	m, width := s.Dim, s.Dim+1
	for i, z := range s.Z {
		copy(s.rows[i*width:], s.row(i))
		s.rows[i*width+m] = z
	}
	for j := range sites {
		top, root := s.triangle[j*width+j:(j+1)*width], math.Sqrt(sites[j].ridge)
		clear(top)
		top[0], top[m-j] = root, root*sites[j].mean
		v := append(s.v[:0], root)
		for i := range min(j+1, len(s.Z)) {
			v = append(v, s.rows[i*width+j])
		}
		householder(v)
		sum := s.sum[j:]
		clear(sum)
		kernel.Axpy(sum, v[0], top)
		for i, vi := range v[1:] {
			kernel.Axpy(sum, vi, s.rows[i*width+j:(i+1)*width])
		}
		kernel.Axpy(top, -v[0], sum)
		for i, vi := range v[1:] {
			kernel.Axpy(s.rows[i*width+j:(i+1)*width], -vi, sum)
		}
	}
}
