package server

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"regexp"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// startWithin starts a server with a budget. A scan takes memory for each core, so there are two.
func startWithin(t *testing.T, mib int64) *service {
	cores := runtime.GOMAXPROCS(2)
	t.Cleanup(func() { runtime.GOMAXPROCS(cores) })
	return start(t, func(c *Config) { c.MaxMemory = mib << 20 })
}

// used returns the bytes that are "kept" or "borrowed".
func (s *service) used(how string) int64 {
	value := regexp.MustCompile(`(?m)^blr_memory_` + how + `_bytes (.*)$`).FindStringSubmatch(s.want(200, "GET /metrics", "").text)[1]
	return int64(must(strconv.ParseFloat(value, 64)))
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never came about that %s", what)
		}
	}
}

// levels returns a table whose column g has so many, each after a prefix.
func levels(prefix string, n int) string {
	text := []byte("g,x,y\n")
	for i := range n {
		text = fmt.Appendf(text, "%s%d,%d,%d\n", prefix, i, i%7, i%5)
	}
	return string(text)
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(io.WriteString(w, text))
	must(0, w.Close())
	return packed.String()
}

func TestNoModelGrowsPastTheBudget(t *testing.T) {
	for name, c := range map[string]struct{ settings, rows string }{
		"levels":      {`"y ~ x + g"`, levels("g", 3000)},
		"in order":    {`"y ~ x + g", "half_life": 100`, levels("g", 3000)},
		"groups":      {`"y ~ x", "by": "g"`, levels("g", 80_000)},
		"long names":  {`"y ~ x", "by": "g"`, gzipped(levels(strings.Repeat("g", 50_000), 700))},
		"long levels": {`"y ~ x + g"`, gzipped(levels(strings.Repeat("g", 100_000), 350))},
		"window":      {`"y ~ x", "window": 1000000`, "g,x,y\n" + strings.Repeat("g,1,2\n", 1_000_000)},
	} {
		t.Run(name, func(t *testing.T) {
			s := startWithin(t, 64).create(`{"formula": ` + c.settings + `}`)
			for rows := range int64(2) { // before and after its columns are settled
				before := s.used("kept")
				got := s.send("POST /v1/models/m/learn", strings.NewReader(c.rows)).has("not enough memory", "--max-memory")
				if after := s.used("kept"); got.status != 507 && got.status != 413 || after != before {
					t.Errorf("got status %d, and %d bytes are kept in place of %d", got.status, after, before)
				}
				s.wantRows(3 * rows)
				s.learn(levels("a", 3))
			}
		})
	}
}

func TestModelsAndBanditsShareTheBudget(t *testing.T) {
	s := startWithin(t, 64)
	wide, features := levels("g", 1000), strings.Join(strings.Fields(levels(`"`, 98))[1:], `", `) // 8 MB of sums
	bandit := `{"arms": ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"], "features": [` + features + `"]}`
	for _, name := range []string{"m", "a", "b", "c"} {
		s.want(201, "PUT /v1/models/"+name, `{"formula": "y ~ x + g"}`)
	}
	for _, name := range []string{"m", "a", "b"} {
		s.want(200, "POST /v1/models/"+name+"/learn", wide)
	}
	s.want(507, "POST /v1/models/c/learn", wide).has("32.0 MiB")
	s.want(507, "POST /v1/models/m/learn", levels("more", 200))
	s.want(507, "PUT /v1/bandits/n", bandit)
	s.learn(wide)
	kept := s.used("kept")
	if s.restart(); s.used("kept") != kept {
		t.Errorf("%d bytes are kept after a restart, and were %d", s.used("kept"), kept)
	}
	s.want(204, "DELETE /v1/models/a", "")
	s.want(201, "PUT /v1/bandits/n", bandit)
	s.want(200, "PUT /v1/bandits/n/arms/k", "")
	for _, path := range []string{"models/m", "models/b", "models/c", "bandits/n"} {
		s.want(204, "DELETE /v1/"+path, "")
	}
	eventually(t, "all memory is back", func() bool { return s.used("kept")+s.used("borrowed") == 0 })
}

func TestARequestTooLargeForTheBudgetIsRefused(t *testing.T) {
	s := startWithin(t, 16).create(`{"formula": "y ~ x"}`)
	s.learn(five)
	s.want(201, "PUT /v1/bandits/b", `{"arms": ["`+strings.Repeat("a", 1000)+`"]}`)
	var window bytes.Buffer
	w := must(zstd.NewWriter(&window, zstd.WithWindowSize(64<<20)))
	must(io.WriteString(w, "x,y\n"+strings.Repeat("1,2\n", 100_000)))
	must(0, w.Close())
	for name, c := range map[string]struct{ request, body string }{
		"a reply":     {"POST /v1/models/m/predict", gzipped("x\n" + strings.Repeat("1\n", 1_000_000))},
		"a long row":  {"POST /v1/models/m/learn", gzipped("x,y,z\n1,2," + strings.Repeat("z", 15<<20) + "\n")},
		"a window":    {"POST /v1/models/m/learn", window.String()},
		"a file":      {"PUT /v1/models/n/file", `{"groups": [` + strings.Repeat("{},", 100_000) + "{}]}"},
		"a merge":     {"POST /v1/models/m/merge", `{"formula": "` + strings.Repeat("x", 5<<20) + `"}`},
		"the choices": {"POST /v1/bandits/b/choose", "[" + strings.Repeat("{},", 20_000) + "{}]"},
		"rewards":     {"POST /v1/bandits/b/reward", "[" + strings.Repeat("{},", 1_000_000) + "{}]"},
	} {
		if got := s.send(c.request, strings.NewReader(c.body)); got.status != 413 || !strings.HasPrefix(got.text, `{"error":"not enough memory`) {
			t.Errorf("%s: got %d %.200s", name, got.status, got.text)
		}
	}
	s.wantRows(5)
	eventually(t, "all memory is back", func() bool { return s.used("borrowed") < smallWork })
}

func TestALargeBodyNeedsNoLargeBudget(t *testing.T) {
	s := startWithin(t, 32).create(`{"formula": "y ~ x"}`)
	s.learn(five)
	body := "x,y\n" + strings.Repeat("1.2345678901234,2.345678901234\n", 1_500_000)
	s.learn(body)
	s.learn(gzipped(body))
	s.wantRows(3_000_005)
}

func TestIdleSolutionsMakeWayInTheBudget(t *testing.T) {
	s := startWithin(t, 24)
	for _, name := range []string{"a", "b", "c"} { // 2 MB each, and there is room to solve one
		s.want(201, "PUT /v1/models/"+name, `{"formula": "y ~ x + g", "prior": "normal(0, 1)"}`)
		s.want(200, "POST /v1/models/"+name+"/learn", levels("g", 500))
	}
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // which empties the pools
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	const row = `{"g": "g1", "x": 1}`
	before := heap()
	want := s.want(200, "POST /v1/models/a/predict", row).text
	for _, name := range []string{"b", "c", "a"} {
		s.want(200, "POST /v1/models/"+name+"/predict", row).has(want)
	}
	if taken, counted := heap()-before, s.used("borrowed"); taken < counted/2 || taken > counted*5/4 {
		t.Errorf("the solutions take %d bytes, and count for %d", taken, counted)
	}
}

func TestAStoreLargerThanTheBudgetOpens(t *testing.T) {
	s := start(t).create(`{"formula": "y ~ x", "by": "g"}`)
	s.learn(levels("g", 40_000))
	s.config.MaxMemory = 8 << 20
	s.restart()
	s.learn(`{"g": "g1", "x": 2, "y": 3}`)
	s.want(200, "POST /v1/models/m/predict", `{"g": "g1", "x": 2}`).has(`"prediction":3`)
	s.want(200, "POST /v1/models/m/predict", levels("g", 100))
	s.want(200, "GET /v1/models/m?group=g1", "")
	s.want(413, "GET /v1/models/m/file", "")
	s.want(507, "POST /v1/models/m/learn", `{"g": "new", "x": 2, "y": 3}`)
	s.want(204, "DELETE /v1/models/m", "")
	s.create(`{"formula": "y ~ x"}`)
}

func TestStalledUploadsBlockNobody(t *testing.T) {
	const uploads = 12
	sent := "x,y\n" + strings.Repeat("1,2\n", 100_000)
	for mib, cutOff := range map[int64]bool{1024: false, 16: true} {
		s := startWithin(t, mib).create(`{"formula": "y ~ x"}`)
		s.learn(five)
		var stalled []net.Conn
		for range uploads {
			stalled = append(stalled, s.begin("/v1/models/m/learn", sent, 1<<20))
		}
		eventually(t, "the uploads hold memory", func() bool { return s.used("borrowed") > uploads<<20 })
		eventually(t, "a request is served", func() bool {
			got := s.send("POST /v1/models/m/predict", strings.NewReader(sent[:100_000]))
			if got.status != 200 && (!cutOff || got.status != 503 || got.header.Get("Retry-After") == "") {
				t.Fatalf("got %d %s", got.status, got.text)
			}
			return got.status == 200
		})
		// Those that were spared can finish.
		statuses := map[int]int64{}
		for _, conn := range stalled {
			_, _ = io.WriteString(conn, strings.Repeat("\n", 1<<20-len(sent)-4)+"1,2\n") // fails if it was cut off
			statuses[status(conn)]++
			conn.Close()
		}
		if lost := statuses[408] + statuses[0]; (lost > 0) != cutOff || lost == uploads {
			t.Errorf("with %d MiB the uploads got %v", mib, statuses)
		}
		s.wantRows(5 + 100_001*statuses[200])
	}
}

func TestAStalledReaderBlocksNobody(t *testing.T) {
	s := startWithin(t, 64).create(`{"formula": "y ~ x"}`)
	s.learn(five)
	rows := gzipped("x\n" + strings.Repeat("1\n", 500_000))
	conn := s.begin("/v1/models/m/predict", rows, len(rows))
	must(conn.Read(make([]byte, 1)))
	eventually(t, "a second large reply is sent", func() bool {
		return s.send("POST /v1/models/m/predict", strings.NewReader(rows)).status == 200
	})
}

func TestABusyBudgetLosesAndLeaksNothing(t *testing.T) {
	s := startWithin(t, 24).create(`{"formula": "y ~ x + g"}`)
	body := levels("g", 200)
	body += strings.Repeat(body[len("g,x,y\n"):], 99)
	s.learn(body)
	var group sync.WaitGroup
	for w := range 8 {
		group.Go(func() {
			for _, request := range []string{"POST /v1/models/m/learn", "POST /v1/models/m/predict", "GET /v1/models/m", "POST /v1/models/m/learn"}[w%2:] {
				for got := (reply{status: 503}); got.status != 200; time.Sleep(rand.N(20 * time.Millisecond)) {
					if got = s.send(request, strings.NewReader(body)); got.status != 200 && got.status != 503 {
						t.Errorf("%s: got %d %s", request, got.status, got.text)
						return
					}
				}
			}
		})
	}
	group.Wait()
	s.wantRows(20_000 * (1 + 12))
	s.want(204, "DELETE /v1/models/m", "")
	eventually(t, "all memory is back", func() bool { return s.used("kept")+s.used("borrowed") == 0 })
}

func TestLargeWorkHastensTheCollectorUntilItEnds(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(150))
	b := newBudget(8 * largeWork)
	first, second := b.borrow(nil), b.borrow(nil)
	for i, step := range []struct {
		do   func() error
		want int
	}{
		{func() error { return cmp.Or(b.keep().take(largeWork), b.lend(func() {}).take(largeWork)) }, 150},
		{func() error { return cmp.Or(first.take(largeWork), second.take(largeWork), first.take(1)) }, hastyPercent},
		{func() error { first.close(); first.close(); return nil }, hastyPercent},
		{func() error { second.close(); return nil }, 150},
	} {
		must(0, step.do())
		if got := debug.SetGCPercent(step.want); got != step.want {
			t.Errorf("step %d: the percentage is %d, want %d", i, got, step.want)
		}
	}
}
