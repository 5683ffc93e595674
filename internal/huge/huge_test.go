package huge

import (
	"slices"
	"testing"
)

func TestMakeIsMake(t *testing.T) {
	for _, n := range []int{0, 1, PageBytes/24 + 1, PageBytes} {
		if table := Make[[3]int64](n); len(table) != n || slices.ContainsFunc(table, func(x [3]int64) bool { return x != [3]int64{} }) {
			t.Errorf("a table of %d has %d entries, or is not zero", n, len(table))
		}
	}
}
