package server

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/blr-go/blr/formula"
)

func TestARetryCountsOnce(t *testing.T) {
	large := "x,y,note\n" + strings.Repeat("1,2,"+strings.Repeat("z", 1000)+"\n", 1100)
	for _, name := range []string{"plain", "window"} {
		t.Run(name, func(t *testing.T) {
			s := start(t).create(`{"formula": "y ~ x"` + kinds[name].settings + `}`)
			try := func() {
				for i, body := range []string{five, `{"x": 1, "y": 2}`, five, large} {
					var tries sync.WaitGroup
					for range 4 {
						tries.Go(func() { s.learn(body, "Idempotency-Key", fmt.Sprint(i)) })
					}
					tries.Wait()
				}
				s.wantRows(1111)
			}
			try()
			s.restart()
			try()
			if got := s.learn(five, "Idempotency-Key", "2").has(`"learned":5`); got.header.Get("Idempotent-Replayed") != "true" {
				t.Error("a replay is not marked")
			}
			s.want(422, "POST /v1/models/m/learn", five+"6,6\n", "Idempotency-Key", "2")
			s.want(422, "POST /v1/models/m/learn", large+"6,6,z\n", "Idempotency-Key", "3")

			// Neither a refusal nor a deleted model uses a key up.
			s.want(400, "POST /v1/models/m/learn", "x,y\n1,z\n", "Idempotency-Key", "new")
			s.learn(five, "Idempotency-Key", "new")
			s.want(204, "DELETE /v1/models/m", "")
			s.create(`{"formula": "y ~ x"}`).learn(five, "Idempotency-Key", "new")
			s.wantRows(5)
		})
	}
}

func TestQuotesAreNoPartOfAKey(t *testing.T) {
	s := start(t).create(`{"formula": "y ~ x"}`)
	for i, spellings := range [][]string{{`k1`, `"k1"`}, {`"k2"`, `k2`}, {`a"b\`, `"a\"b\\"`}, {`"\"k1\""`}, {`"k1`}, {`"`}} {
		for _, key := range spellings {
			s.learn(five, "Idempotency-Key", key)
			s.wantRows(int64(5 * (i + 1)))
		}
	}
	s.want(400, "POST /v1/models/m/learn", five, "Idempotency-Key", `""`)
}

// Version 1 kept each key as it was spelt. This store has five under "quoted",
// and took both and "both" for two keys: five, and one more row.
func TestKeysOfVersion1ReplayInEitherSpelling(t *testing.T) {
	s := startFrom(t, "version1-keys.db")
	for _, key := range []string{`quoted`, `"quoted"`, `both`, `"both"`} {
		s.learn(five, "Idempotency-Key", key)
	}
	s.learn("x,y\n6,6\n", "Idempotency-Key", `"both"`)
	s.want(422, "POST /v1/models/m/learn", "x,y\n6,6\n", "Idempotency-Key", "quoted")
	s.wantRows(11)
}

func TestManyWritersAndReaders(t *testing.T) {
	const writers, each = 16, 40
	s := start(t).create(`{"formula": "y ~ x + kind", "by": "shop"}`)
	var group sync.WaitGroup
	for w := range writers {
		group.Go(func() {
			for i := w * each; i < (w+1)*each; i++ {
				s.learn(objects(i, i+1))
				s.want(200, "POST /v1/models/m/predict", objects(i, i+1))
				s.want(200, []string{"GET /v1/models/m/progress", "GET /v1/models", "GET /v1/models/m"}[i%3], "")
			}
		})
	}
	group.Wait()
	want := fit("y ~ x + kind", formula.Options{By: []string{"shop"}}, objects(0, writers*each))
	wantSameFit(t, s.model(), want)
	s.restart()
	wantSameFit(t, s.model(), want)
}

func TestAFullDiskLosesNothing(t *testing.T) {
	s := start(t, func(c *Config) { c.MaxDisk = 64 << 10 }).create(`{"formula": "y ~ x + kind"}`)
	const size = 100
	acknowledged := 0
	for ; acknowledged < 200*size; acknowledged += size {
		got := s.send("POST /v1/models/m/learn", strings.NewReader(objects(acknowledged, acknowledged+size)), "Idempotency-Key", fmt.Sprint(acknowledged))
		if got.status != 200 {
			break
		}
	}
	refused, row := objects(acknowledged, acknowledged+size), objects(0, 1)
	before := s.want(200, "POST /v1/models/m/predict", row).text
	s.want(507, "POST /v1/models/m/learn", refused, "Idempotency-Key", fmt.Sprint(acknowledged)).has("the disk is full", "--max-disk")
	s.want(200, "GET /healthz", "").has("writes failing")
	s.want(200, "POST /v1/models/m/predict", row).has(before)
	wantSameFit(t, s.model(), fit("y ~ x + kind", formula.Options{}, objects(0, acknowledged)))

	s.restart() // while it is still full
	wantSameFit(t, s.model(), fit("y ~ x + kind", formula.Options{}, objects(0, acknowledged)))
	s.config.MaxDisk = 0
	s.restart()
	s.learn(refused, "Idempotency-Key", fmt.Sprint(acknowledged))
	wantSameFit(t, s.model(), fit("y ~ x + kind", formula.Options{}, objects(0, acknowledged+size)))
}

func TestLogsDoNotFillALimitedStore(t *testing.T) {
	s := start(t, func(c *Config) { c.MaxDisk = 2 << 20 }).create(`{"formula": "y ~ x"}`)
	const requests, size = 200, 1000 // which log twice the limit
	for range requests {
		s.learn("x,y\n" + strings.Repeat("1,2\n", size))
	}
	s.restart()
	s.wantRows(requests * size)
}

// begin sends the start of a request, and leaves the rest to the caller.
func (s *service) begin(path, sent string, promised int) net.Conn {
	conn := must(net.Dial("tcp", strings.TrimPrefix(s.url, "http://")))
	s.t.Cleanup(func() { conn.Close() })
	must(fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", path, promised, sent))
	return conn
}

func TestAnUnfinishedUploadTeachesNothingAndHoldsNobodyUp(t *testing.T) {
	for _, name := range []string{"plain", "window"} {
		for _, sent := range []string{five, "x,y\n" + strings.Repeat("1,2\n", 800_000)} {
			s := start(t).create(`{"formula": "y ~ x"` + kinds[name].settings + `}`)
			s.learn(five)
			conn := s.begin("/v1/models/m/learn", sent, len(sent)+4)
			s.learn(five)
			must(0, conn.(*net.TCPConn).CloseWrite())
			if got := status(conn); got != 400 {
				t.Errorf("got status %d for a body that was cut short", got)
			}
			s.wantRows(10)
		}
	}
}

func startFrom(t *testing.T, store string) *service {
	return start(t, func(c *Config) {
		c.Horizon = 1 << 62
		must(0, os.WriteFile(filepath.Join(c.Data, "blr.db"), must(os.ReadFile("testdata/"+store)), 0o600))
	})
}

// The store in testdata was written by version 1, and must open in every release.
// It holds snapshots, logged rows of every kind of column, rewards and a receipt.
func TestAStoreOfVersion1(t *testing.T) {
	s := startFrom(t, "version1.db")
	slope := decode[formula.Summary](s.want(200, "GET /v1/models/m", "")).Coefficients[1]
	wantNear(t, "slope", slope.Estimate, 0.6, 1e-14)
	wantNear(t, "its error", slope.StdError, 0.2828427, 1e-7)
	s.learn("x,y\n3,5\n4,4\n5,5\n", "Idempotency-Key", "rest")
	s.wantRows(5)

	// Each row has y = days since 2024-01-01, plus 10 for level b.
	p := decode[prediction](s.want(200, "POST /v1/models/days/predict", `{"day": "2024-01-11", "g": "b"}`))
	wantNear(t, "prediction", p.Prediction, 20, 1e-9)
	s.want(200, "GET /v1/models/days", "").has(`"rows":4,"skipped":2`)
	s.want(200, "GET /v1/bandits/b", "").has(`"arms":["a","b"],"features":["x"],"half_life":50,"rewards":{"a":1,"b":2}`)
}

// A write that was stored but cannot be applied would keep the server from starting.
func TestExtremeValuesAreRefusedOrReplay(t *testing.T) {
	s, rng := start(t), rand.New(rand.NewPCG(1, 2))
	values := []string{"0", "1", "-1", "1e140", "-1e140", "9e139", "1e-300", "5e-324", "1e-160", "1e70", "1.7e308", "-1.7e308"}
	value := func() string { return values[rng.IntN(len(values))] }
	targets := map[string]string{
		"bandits/b":    `{"arms": ["a", "b"], "features": ["x"], "half_life": 2}`,
		"bandits/long": `{"arms": ["a", "b"], "features": ["x"]}`,
		"models/auto":  `{"formula": "y ~ x", "prior": "auto", "weights": "w", "half_life": 0.001}`,
		"models/clock": `{"formula": "y ~ x", "half_life": 1, "time": "t"}`,
		"models/last":  `{"formula": "y ~ poly(x, 2)", "window": 3, "weights": "w"}`,
	}
	for _, path := range slices.Sorted(maps.Keys(targets)) {
		s.want(201, "PUT /v1/"+path, targets[path])
		for range 150 {
			verb, body := "/learn", fmt.Sprintf(`{"x": %s, "y": %s, "w": %s, "t": %s}`, value(), value(), value(), value())
			if strings.HasPrefix(path, "bandits") {
				verb, body = "/reward", fmt.Sprintf(`{"arm": "%c", "features": {"x": %s}, "reward": %s}`, 'a'+rng.IntN(2), value(), value())
			}
			if got := s.send("POST /v1/"+path+verb, strings.NewReader(body)); got.status != 200 && got.status != 400 {
				t.Fatalf("%s %s: %d %s", path, body, got.status, got.text)
			}
		}
	}
	lists := func() string { return s.want(200, "GET /v1/models", "").text + s.want(200, "GET /v1/bandits", "").text }
	before := lists()
	if s.restart(); lists() != before {
		t.Errorf("got  %s\nwant %s", lists(), before)
	}
	// Snapshots of such states must load too.
	for _, name := range []string{"b", "long"} {
		s.want(200, "PUT /v1/bandits/"+name+"/arms/c", "")
	}
	for _, name := range []string{"auto", "clock", "last"} {
		s.want(201, "PUT /v1/models/copy-"+name+"/file", s.want(200, "GET /v1/models/"+name+"/file", "").text)
	}
	s.restart()
}
