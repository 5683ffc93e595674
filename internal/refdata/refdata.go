// Package refdata finds, for tests, the public reference data that is kept
// beside the checkout in ../shared/data because it belongs to others.
package refdata

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Path returns the path of the named reference file or folder. Where it is
// absent the test is skipped, or fails if CI is set.
func Path(t testing.TB, name string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(here), "..", "..", "..", "shared", "data", name)
	if _, err := os.Stat(path); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatalf("CI needs the reference data: %v", err)
		}
		t.Skipf("no reference data: %v", err)
	}
	return path
}
