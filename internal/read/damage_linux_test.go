package read_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"

	"github.com/blr-go/blr/internal/read/readtest"
	"github.com/blr-go/blr/internal/read/source"
)

var (
	damages = flag.Int("damages", 60, "how many damaged copies of each sample file to read")
	capped  = flag.Bool("capped", false, "this is the process that runs under the cap on memory")
)

// Go cannot recover from a want of memory, so the reading is done in a process of its own.
func TestOneBadByteNeverCrashes(t *testing.T) {
	if !*capped {
		out, err := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-capped", fmt.Sprint("-damages=", *damages)).CombinedOutput()
		if errors.Is(err, syscall.ENOEXEC) {
			t.Skip("under emulation, the test cannot start itself")
		} else if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	capMemory(t, 1<<30)
	debug.SetMemoryLimit(128 << 20) // so that the garbage of earlier files does not count
	for name, content := range samples(t) {
		rng, refused := rand.New(rand.NewPCG(1, uint64(len(content)))), 0
		for range *damages {
			damaged, at := []byte(content), rng.IntN(len(content))
			// A high bit lengthens a varint, and a large byte makes a size huge or negative.
			damaged[at] = []byte{byte(rng.Uint32()), damaged[at] ^ 1<<rng.IntN(8), 0x7f, 0xff, 0}[rng.IntN(5)]
			err := readReadable(damaged)
			if refused += readtest.Truth(err != nil); errors.Is(err, source.ErrBug) {
				t.Errorf("%s with byte %d as %#x: %v", name, at, damaged[at], err)
			}
		}
		if refused == 0 && !strings.HasPrefix(name, "text") {
			t.Errorf("%s: no damage was noticed", name)
		}
	}
}

// capMemory lets the address space grow by no more than room.
func capMemory(t *testing.T, room uint64) {
	var pages uint64
	status, err := os.ReadFile("/proc/self/statm")
	if err == nil {
		_, err = fmt.Sscan(string(status), &pages)
	}
	if limit := pages*uint64(os.Getpagesize()) + room; err == nil {
		err = syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: limit, Max: limit})
	}
	if err != nil {
		t.Fatal(err)
	}
}

// samples returns files of every format and compression, by name.
func samples(t *testing.T) map[string]string {
	text := "x,y,g\n" + strings.Repeat("1.5,2,\"a\"\n3,4,b\n", 20)
	files := map[string]string{
		"text": text, "text of JSON": strings.Repeat(`{"x": 1.5, "g": "a"}`+"\n", 20), "text of a JSON array": `[{"x": 1}, {"x": 2}]`,
		"gzip": readtest.Gzipped(text), "zstd": readtest.Zstandard(text),
	}
	paths, _ := filepath.Glob("testdata/*.[apx][ral]*") // the pattern is well formed
	for _, path := range paths {
		if name := filepath.Base(path); name != "long.parquet" {
			files[name] = fixture(t, name)
		}
	}
	return files
}
