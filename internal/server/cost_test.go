package server

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
)

// unserved returns a server that listens nowhere, and a way to call its handler.
func unserved(t testing.TB) (*server, func(method, path, body string) string) {
	c := Defaults()
	c.Data, c.Logger = t.TempDir(), slog.New(slog.DiscardHandler)
	s := must(open(c))
	t.Cleanup(func() { s.store.Close() })
	handler := s.handler()
	return s, func(method, path, body string) string {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, must(http.NewRequest(method, "http://localhost/v1/models/"+path, strings.NewReader(body))))
		if w.Code >= 400 {
			t.Errorf("%s %s: %d %s", method, path, w.Code, w.Body)
		}
		return w.Body.String()
	}
}

// A stall holds up each commit at the point where it is timed.
type stall struct {
	prometheus.Histogram
	reached, resume chan struct{}
}

func (s stall) Observe(float64) {
	s.reached <- struct{}{}
	<-s.resume
}

func TestPredictionsNeitherWaitForACommitNorShowIt(t *testing.T) {
	s, call := unserved(t)
	call("PUT", "m", `{"formula": "y ~ x"}`)
	call("POST", "m/learn", five)
	file, disk := call("GET", "m/file", ""), stall{reached: make(chan struct{}), resume: make(chan struct{})}
	s.metrics.commits = disk
	for path, body := range map[string]string{"m/learn": `{"x": 3, "y": 100}`, "m/merge": file} {
		before, done := call("POST", "m/predict", `{"x": 3}`), make(chan string)
		go func() { done <- call("POST", path, body) }()
		<-disk.reached
		if during := call("POST", "m/predict", `{"x": 3}`); during != before { // or else it would hang here
			t.Errorf("during %s: got %s, want %s", path, during, before)
		}
		disk.resume <- struct{}{}
		if <-done; call("POST", "m/predict", `{"x": 3}`) == before {
			t.Errorf("%s is acknowledged, and does not show", path)
		}
	}
}

// large are models that take megabytes to copy, solve or write.
var large = map[string]struct {
	settings string
	rows     int
}{
	"wide":   {`{"formula": "y ~ x + factor(t)", "noise_sd": 1}`, 700},
	"groups": {`{"formula": "y ~ x", "by": "t"}`, 10_000},
	"window": {`{"formula": "y ~ x", "window": 20000}`, 20_000},
}

func TestARowCostsLittleInALargeModel(t *testing.T) {
	_, call := unserved(t)
	allocated := func() uint64 {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return stats.TotalAlloc
	}
	for name, m := range large {
		call("PUT", name, m.settings)
		call("POST", name+"/learn", objects(0, m.rows))
		const rounds = 50
		var before uint64
		for i := range 1 + rounds {
			row := fmt.Sprintf(`{"t": %d, "x": 1, "y": 2}`, 17*(i%40))
			call("POST", name+"/learn", row)
			if call("POST", name+"/predict", row); i == 0 {
				before = allocated()
			}
		}
		if each := (allocated() - before) / rounds; each > 400<<10 {
			t.Errorf("%s: a row takes %d bytes", name, each)
		}
	}
}

func BenchmarkOneRow(b *testing.B) {
	_, call := unserved(b)
	row := objects(1, 2)
	for name, m := range large {
		call("PUT", name, m.settings)
		call("POST", name+"/learn", objects(0, m.rows))
		for _, verb := range []string{"/learn", "/predict"} {
			b.Run(name+verb, func(b *testing.B) {
				for b.ReportAllocs(); b.Loop(); {
					call("POST", name+verb, row)
				}
			})
		}
	}
}
