package encode

import (
	"os"
	"reflect"
	"testing"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/terms"
)

func TestASpoolGivesItsRowsBackAndLeavesNoFile(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	f, err := terms.Parse("y ~ poly(x, 3) + g:x + offset(x)", nil)
	if err != nil {
		t.Fatal(err)
	}
	e, want, spool := New(f, Roles{By: []string{"k"}, Weights: "y"}), make([]Rows, 4), Spool{}
	for i := range want {
		b := columnar.NewBatch(columnar.Numbers("y", 1, 2, float64(i)), columnar.Numbers("x", 0.1, 0.7, 0.3), columnar.Texts("g", "a", "longer than eight", "a"), columnar.Texts("k", "p", "q", "p"))
		if i == 2 {
			spool.held = spoolBytes
		}
		if err := e.Encode(&want[i], b, Learning); err != nil || spool.Add(&want[i]) != nil {
			t.Fatal("the rows were not kept:", err)
		}
	}
	var got Rows
	for _, i := range []int{3, 0, 2, 1} {
		if err := spool.Read(&got, i, e); err != nil {
			t.Fatal(err)
		}
		for j := range want[i].Parts {
			want[i].Parts[j].Skipped = 0
		}
		for row := range want[i].Y {
			if !reflect.DeepEqual(got.Keep(row), want[i].Keep(row)) || got.Offset[row] != want[i].Offset[row] || !reflect.DeepEqual(got.Parts, want[i].Parts) {
				t.Errorf("batch %d, row %d: got %v, want %v", i, row, got.Keep(row), want[i].Keep(row))
			}
		}
	}
	if err := spool.Close(); err != nil || spool.size == 0 {
		t.Error("no file was used:", err)
	}
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Error("it has left", left)
	}
}
