package blr

import "errors"

// learnNoise resolves a Normal whose NoiseSD is zero.
func (Normal) learnNoise(*Stats) (*conjugate, error) {
	return nil, errors.New("a normal prior needs NoiseSD")
}
