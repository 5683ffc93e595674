package server

import (
	"runtime/debug"
	"sync"
)

const (
	// Left to itself Go's collector waits until the heap has doubled. While any work has
	// largeWork bytes or more, it waits for only hastyPercent.
	largeWork    = 128 << 20
	hastyPercent = 20
)

// collector is the process's, and so is shared by all its servers.
var collector pacing

type pacing struct {
	mu           sync.Mutex
	large        int // pieces of work
	usualPercent int
}

func (p *pacing) hasten() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.large++; p.large == 1 {
		p.usualPercent = debug.SetGCPercent(hastyPercent)
	}
}

// relax undoes one hasten. The last hands the garbage back to the system.
func (p *pacing) relax() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.large--; p.large == 0 {
		debug.SetGCPercent(p.usualPercent)
		go debug.FreeOSMemory()
	}
}
