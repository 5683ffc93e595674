//go:build !unix

package race

import (
	"math"
	"os"
)

// peakBytes is NaN where the system does not report it.
func peakBytes(*os.ProcessState) float64 { return math.NaN() }
