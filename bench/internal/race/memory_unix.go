//go:build unix

package race

import (
	"os"
	"runtime"
	"syscall"
)

// peakBytes returns the most memory that a process had resident.
func peakBytes(p *os.ProcessState) float64 {
	peak := float64(p.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return peak
	}
	return 1024 * peak
}
