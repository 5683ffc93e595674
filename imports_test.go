package blr_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/blr-go/blr"

// layers lists the module's folders from the bottom up. A package may import
// only from its own folder and those in lower layers.
var layers = [][]string{
	{"internal/huge"},
	{"internal/columnar", "internal/date", "internal/option", "internal/dd", "internal/intern", "internal/packed", "internal/random", "internal/store", "internal/student", "internal/web"},
	{"internal/kernel", "internal/forecast", "internal/ledger"},
	{"internal/family", "internal/follow", "internal/ldl", "internal/shrink"},
	{".", "internal/terms"},
	{"internal/encode", "internal/pool", "internal/contrast", "internal/values"},
	{"internal/engine"},
	{"formula", "bandit"},
	{"internal/read"},
	{"internal/report", "internal/write"},
	{"internal/feed"},
	{"internal/canvas"},
	{"internal/chart"},
	{"internal/scene"},
	{"internal/figure", "table", "internal/backtest", "internal/dependent"},
	{"internal/explore", "internal/server"},
	{"cmd", "bench", "examples", "internal/refdata", "internal/browsertest"},
}

func goList(t *testing.T, args ...string) []string {
	out, err := exec.Command("go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })
}

func placeOf(t *testing.T, path string) (layer int, folder string) {
	name := "." + strings.TrimPrefix(path, module)
	for layer, folders := range layers {
		for _, folder := range folders {
			if name == folder || strings.HasPrefix(name+"/", "./"+folder+"/") {
				return layer, folder
			}
		}
	}
	t.Fatalf("%s is in no layer", path)
	return 0, ""
}

func TestImportsRunOneWay(t *testing.T) {
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		paths := strings.Fields(line)
		layer, folder := placeOf(t, paths[0])
		for _, path := range paths[1:] {
			if strings.HasPrefix(path, module) {
				if other, otherFolder := placeOf(t, path); other >= layer && otherFolder != folder {
					t.Errorf("%s imports %s", paths[0], path)
				}
			}
		}
	}
}

func TestLibraryIsLight(t *testing.T) {
	heavy := []string{"net", "os/exec", "image", "encoding/json", "encoding/csv", "compress/flate"}
	for _, line := range goList(t, "-deps", "-f", "{{.ImportPath}} {{.Standard}}", ".") {
		path, standard, _ := strings.Cut(line, " ")
		if slices.Contains(heavy, path) || standard == "false" && !strings.HasPrefix(path, module) && path != "golang.org/x/sys/cpu" {
			t.Errorf("package blr depends on %s", path)
		}
	}
}
