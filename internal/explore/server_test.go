package explore

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/feed"
)

func TestEveryRouteRefusesOtherSites(t *testing.T) {
	s := New()
	for _, route := range []string{"GET /", "GET /main.js", "GET /assets/plot.js", "GET /api/files", "POST /api/files", "POST /api/open", "POST /api/scene", "POST /api/evidence", "POST /api/save/svg"} {
		method, path, _ := strings.Cut(route, " ")
		if !strings.HasPrefix(path, "/assets/") {
			path = s.Path() + path[1:]
		}
		for _, c := range []struct {
			host, origin string
			refused      bool
		}{{"localhost:1", "http://localhost:1", false}, {"other.example:1", "http://other.example:1", true}, {"localhost:1", "http://other.example", true}} {
			r, w := httptest.NewRequest(method, "http://"+c.host+path, nil), httptest.NewRecorder()
			r.Header.Set("Origin", c.origin)
			if s.ServeHTTP(w, r); (w.Code == http.StatusForbidden) != c.refused || w.Code == http.StatusNotFound {
				t.Errorf("%s for %s from %s: status %d", route, c.host, c.origin, w.Code)
			}
		}
	}
}

func TestOnlyThePrintedAddressRevealsOrChangesAnything(t *testing.T) {
	s, other := serverOf(t, "y ~ x", fivePoints, formula.Options{}), New()
	st, err := json.Marshal(firstState(t, s))
	if err != nil {
		t.Fatal(err)
	}
	for route, body := range map[string]string{
		"GET ": "", "GET api/files": "", "POST api/files?name=t": fivePoints, "POST api/open": `{"file": "example0"}`,
		"POST api/scene?points": string(st), "POST api/evidence": string(st), "POST api/save/svg": string(st),
	} {
		method, path, _ := strings.Cut(route, " ")
		for _, prefix := range []string{s.Path(), "/", other.Path(), s.Path()[:20] + "/", "/" + s.token + "x/"} {
			w := httptest.NewRecorder()
			s.ServeHTTP(w, httptest.NewRequest(method, "http://localhost"+prefix+path, strings.NewReader(body)))
			if right := prefix == s.Path(); right && w.Code != http.StatusOK || !right && (w.Code != http.StatusForbidden || strings.Contains(fmt.Sprint(w.Header(), w.Body), s.token)) {
				t.Errorf("%s under %s: status %d, %.100s", route, prefix, w.Code, w.Body)
			}
		}
	}
	if len(s.uploads) != 1 {
		t.Errorf("the server took %d uploads, and only one had the token", len(s.uploads))
	}
}

func TestAnUploadGetsAFormula(t *testing.T) {
	for table, want := range map[string]string{
		fivePoints: "y ~ x",
		"id,name,dose,effect\n1,a,0.5,3\n2,b,0.1,7\n":    "effect ~ dose",
		"sales (€);day\n1,5;2024-01-31\n7;2024-02-03\n":  "`sales (€)` ~ day",
		"\"\",a,b\n1,1,2\n2,2,3\n":                       "b ~ a",
		`{"if": 2, "y": 1}` + "\n" + `{"if": 5, "y": 9}`: "y ~ if",
		"x,x,z,y\n1,1,7,2\n5,3,2,9\n":                    "y ~ z",
	} {
		s := New()
		info := ask[fileInfo](t, s, "api/files?name=t", table)
		if got := ask[opening](t, s, "api/open", map[string]string{"file": info.ID}).Formula; got != want {
			t.Errorf("%q: got %q, want %q", table, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	s := serverOf(t, "y ~ log(x)", fivePoints, formula.Options{})
	changed := func(change func(*state)) state {
		st := firstState(t, s)
		change(&st)
		return st
	}
	edited := func(edits ...edit) state { return changed(func(st *state) { st.Edits = edits }) }
	opened := func(text, table string) map[string]string {
		return map[string]string{"file": ask[fileInfo](t, s, "api/files?name=t.csv", table).ID, "formula": text}
	}
	levels, wide := "g,x,y\n", "y\n"+strings.Repeat("1,", maxWeights+1)+"1\n"
	for i := range maxWeights + 1 {
		wide = fmt.Sprint("x", i, ",", wide)
		levels += fmt.Sprintf("g%d,%d,1\n", i, i%7)
	}
	// Each body is made when it is needed, since the server keeps only so many.
	for _, c := range []struct {
		path string
		body func() any
		want string
	}{
		{"open", func() any { return opened("", "") }, "t.csv"},
		{"open", func() any { return opened("", "x,y\n") }, "t.csv has no rows"},
		{"open", func() any { return opened("", "a,b\nred,1\nblue,5\n") }, "needs a column of numbers, and another"},
		{"files?name=t.csv", func() any { return strings.Repeat("1", maxFileBytes+1) }, "up to 64 MB"},
		{"open", func() any { return opened("y ~ x", "x,y\n"+strings.Repeat("1,5\n", maxRows+1)) }, "up to 100000 rows"},
		{"open", func() any { return opened("y ~ x + g", levels) }, `"g" has 101 levels`},
		{"open", func() any { return opened("y ~ bs(x, 101, 0, 7)", levels) }, "2 to 100 weights"},
		{"open", func() any { return opened("y ~ .", wide) }, "reads 101 predictors"},
		{"open", func() any { return opened("y ~ 0 + x", fivePoints) }, "this one has 1"},
		{"open", func() any { return opened("y ~ factor(x)", fivePoints) }, "no line to draw"},
		{"open", func() any { return opened("y ~ log(x - 1)", fivePoints) }, "t.csv:2"},
		{"open", func() any { return opened("y ~ z", "x,z,y\n1,,5\n4,,2\n") }, "no row with a value in each"},
		{"open", func() any { return map[string]string{"file": "gone"} }, "load the file again"},
		{"scene", func() any { return "{" }, "unexpected"},
		{"scene", func() any { return changed(func(st *state) { st.Source = "gone" }) }, "load the file again"},
		{"scene", func() any { return changed(func(st *state) { st.N = 6 }) }, "no row 6 among 5"},
		{"scene", func() any { return changed(func(st *state) { st.Predictor = "y" }) }, "none of the predictors"},
		{"scene", func() any { return changed(func(st *state) { st.Prior, st.PriorSD = "normal", 0 }) }, "positive standard deviation"},
		{"scene", func() any { return edited(edit{Kind: "remove", Row: 5}) }, "cannot remove row 6 of 5"},
		{"scene", func() any { return edited(edit{"move", 0, "x", -1, 0}) }, "no value there"},
		{"scene", func() any { return edited(make([]edit, maxEdits+1)...) }, "up to 5000 edits"},
		{"save/svg", func() any { return changed(func(st *state) { st.N = 0 }) }, "before the first row"},
		{"save/exe", func() any { return edited() }, "saves .svg and .gif"},
	} {
		w := post(t, s, "api/"+c.path, c.body())
		if got := strings.ReplaceAll(w.Body.String(), `\"`, `"`); w.Code/100 != 4 || !strings.Contains(got, c.want) {
			t.Errorf("%s: status %d and %.200s, want %q", c.path, w.Code, got, c.want)
		}
	}
}

func TestTheServerForgetsOnlyWhatIsIdle(t *testing.T) {
	s := New()
	idle, busy := firstState(t, s), firstState(t, s)
	for range keptSources {
		sceneOf(t, s, busy)
		firstState(t, s)
	}
	sceneOf(t, s, busy)
	if w := post(t, s, "api/scene", idle); w.Code != http.StatusNotFound {
		t.Errorf("an idle source gave status %d", w.Code)
	}
}

func TestAPriorFromTheCommandLineIsKept(t *testing.T) {
	s := serverOf(t, "y ~ x", fivePoints, formula.Options{Priors: []string{"x=normal(3,0.001)"}, NoiseSD: 1})
	near(t, "the slope", sceneOf(t, s, firstState(t, s)).Coefficients[1].Estimate, 3, 1e-3)
}

func TestRealFilesOpenAsTheyCome(t *testing.T) {
	for name, rows := range map[string]int{
		"penguins_raw.csv": 331, "winequality-red.csv": 1599, "bike_hour.csv": 17379, "r_airquality.csv": 116, "diabetes.tab.txt": 442,
	} {
		s := New()
		info := ask[fileInfo](t, s, "api/files?name="+name, realTable(t, name))
		o := ask[opening](t, s, "api/open", map[string]string{"file": info.ID})
		if f := sceneOf(t, s, o.State); f.Count != rows || len(f.Draws) != draws {
			t.Errorf("%s, as %s: %d rows and %d draws", name, o.Formula, f.Count, len(f.Draws))
		}
	}
}

func TestAFolderIsATableOnlyFromTheCommandLine(t *testing.T) {
	s, dir := New(), t.TempDir()
	m, err := formula.New("y ~ x", formula.Options{})
	for name, rows := range map[string]string{"a.csv": fivePoints, "b.csv": "x,y\n6,7\n7,7\n"} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(rows), 0o600))
	}
	if err := errors.Join(err, s.Offer(t.Context(), m, dir, nil, feed.Options{})); err != nil {
		t.Fatal(err)
	}
	if n := firstState(t, s).N; n != 7 {
		t.Errorf("the folder has %d rows", n)
	}
	id := ask[fileInfo](t, s, "api/files?name="+url.QueryEscape(dir), "").ID
	if w := post(t, s, "api/open", map[string]string{"file": id, "formula": "y ~ x"}); w.Code != http.StatusBadRequest {
		t.Errorf("an empty upload with the folder's name: status %d", w.Code)
	}
}
