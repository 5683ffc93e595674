package formula_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
)

func TestFileIsExact(t *testing.T) {
	eachSetting(t, func(t *testing.T, text string, options formula.Options, rng *rand.Rand) {
		m := learned(t, text, options, mixed(rng.Uint64(), 100))
		if file := saved(m); !json.Valid(file) || !bytes.Equal(saved(reloaded(m)), file) {
			t.Errorf("the file changed on reloading:\n%s", file)
		}
		wantSameFit(t, reloaded(m), m, 0)
	})
}

// Each frozen file holds the rows of five in some way that leaves their line as
// it is. None may ever be changed or removed.
func TestFrozenFiles(t *testing.T) {
	paths := must(filepath.Glob("testdata/*.blr"))
	if len(paths) < 4 {
		t.Fatalf("found only %q", paths)
	}
	row := formula.NewBatch(formula.Numbers("x", 6), formula.Numbers("w", 2), formula.Texts("g", "a"), formula.Texts("site", "north"))
	for _, path := range paths {
		m := must(formula.Load(bytes.NewReader(must(os.ReadFile(path)))))
		lower, upper := must(m.Fit().Predict(row, formula.Observation))[0].Interval(0.95)
		wantNear(t, path+" lower", lower, 1.675078, 1e-6)
		wantNear(t, path+" upper", upper, 9.924922, 1e-6)
	}
}

func TestDamagedFiles(t *testing.T) {
	good := string(saved(learned(t, "y ~ x + g", formula.Options{}, five(formula.Texts("g", "a", "b", "a", "b", "a")))))
	change := func(from, to string) string { return strings.Replace(good, from, to, 1) }
	for file, want := range map[string]string{
		"":                               "empty",
		"x,y\n1,2\n":                     "not a blr model",
		`{"a": 1}`:                       "not a blr model",
		good[:len(good)/2]:               "truncated",
		good + good:                      "damaged",
		change(`"dot"`, `"folds"`):       `the member "folds"`,
		change(":2,", ":3,"):             "upgrade blr",
		change("x + g", "x"):             "terms",
		change(`["b"]`, `[]`):            "levels",
		change(`"b"`, `"a"`):             "does not fit",
		change(`"text"`, `""`):           "kind",
		change(`"rows":5`, `"rows":0`):   "count of rows",
		change(`"high":[5,`, `"high":[`): "damaged",
		`{"format":"blr-model","version":9,"groups":"newer"}`: "upgrade blr",
	} {
		_, err := formula.Load(strings.NewReader(file))
		wantError(t, err, want)
	}
}

func FuzzLoad(f *testing.F) {
	for _, path := range must(filepath.Glob("testdata/*.blr")) {
		f.Add(must(os.ReadFile(path)))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		m, err := formula.Load(bytes.NewReader(file))
		if err != nil {
			return
		}
		if !bytes.Equal(saved(reloaded(m)), saved(m)) {
			t.Error("the file changed on reloading")
		}
		// Whatever loads can be used: these may fail, but not panic.
		for _, group := range m.Fit().Groups() {
			_, _ = m.Fit().Summary(0.9, group...)
		}
		_, _ = m.Step(mixed(1, 5), formula.Observation)
	})
}
