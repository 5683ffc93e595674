// Package random supplies the generator that a nil one stands for.
package random

import "math/rand/v2"

// OrRuntime returns rng or, if it is nil, the runtime's randomly seeded generator.
func OrRuntime(rng *rand.Rand) *rand.Rand {
	if rng == nil {
		return shared
	}
	return rng
}

// shared has no state of its own, so all goroutines may use it.
var shared = rand.New(runtimeSource{})

type runtimeSource struct{}

func (runtimeSource) Uint64() uint64 { return rand.Uint64() }
