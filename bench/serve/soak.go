package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/blr-go/blr/internal/server/servetest"
)

const (
	soakClients = 16
	soakPause   = 16 * time.Millisecond // so at most 1,000 requests a second
	soakGroups  = 1000
	soakSpans   = 10
	// mostGrowth is how far the last span's memory may stand above the third's,
	// by when every group, window and cache has filled.
	mostGrowth = 1.15
)

var soakModels = []string{
	`{"formula": "y ~ x1 + x2 + x3 + kind"}`,
	`{"formula": "y ~ x1 + x2", "by": "shop", "half_life": 100}`,
	`{"formula": "y ~ x1 + x2 + kind", "window": 1000}`,
	`{"formula": "y ~ x1 + x2 + kind", "cluster": "shop"}`,
	`{"formula": "y ~ x1 + (1 | shop)", "family": "student"}`,
	`{"formula": "I(y > 0) ~ x1 + x2 + kind", "family": "binomial"}`,
}

// soak sends every kind of request at a steady rate, and watches the memory.
func soak(ctx context.Context, blr *servetest.Process, length time.Duration) error {
	for i, settings := range soakModels {
		if _, err := blr.Send(ctx, http.MethodPut, "/v1/models/m"+strconv.Itoa(i), settings); err != nil {
			return err
		}
	}
	if _, err := blr.Send(ctx, http.MethodPut, "/v1/bandits/b", `{"arms": ["a", "b"], "features": ["x"], "half_life": 1000}`); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	var group sync.WaitGroup
	defer group.Wait()
	defer stop(nil)
	var requests atomic.Int64
	for client := range soakClients {
		group.Go(func() {
			rng := rand.New(rand.NewPCG(uint64(client), 0))
			for tick := time.Tick(soakPause); ctx.Err() == nil; <-tick {
				method, path, key, body := soakRequest(rng)
				if _, _, err := blr.Call(ctx, method, path, key, strings.NewReader(body)); err != nil {
					stop(err)
				}
				requests.Add(1)
			}
		})
	}

	fmt.Println("| After | Requests | Own memory, MB | Mapped from files, MB |\n|--:|--:|--:|--:|")
	var own []float64
	for span := 1; span <= soakSpans; span++ {
		var samples []float64
		var mapped float64
		for range 15 {
			time.Sleep(length / soakSpans / 15)
			status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", blr.Process.Pid))
			if err != nil {
				return fmt.Errorf("the soak reads memory as Linux reports it: %w", err)
			}
			samples, mapped = append(samples, megabytesOf(status, "RssAnon")), megabytesOf(status, "RssFile")
		}
		if err := context.Cause(ctx); err != nil {
			return err
		}
		own = append(own, median(samples))
		fmt.Printf("| %v | %d | %.1f | %.1f |\n", length*time.Duration(span)/soakSpans, requests.Load(), median(samples), mapped)
	}
	if last := own[soakSpans-1]; slices.Min(own) == 0 || last > mostGrowth*own[2] {
		return fmt.Errorf("memory went from %.1f to %.1f MB", own[2], last)
	}
	return nil
}

func soakRequest(rng *rand.Rand) (method, path, key, body string) {
	model, key := "/v1/models/m"+strconv.Itoa(rng.IntN(len(soakModels))), strconv.FormatUint(rng.Uint64(), 16)
	body = randomRow(rng, soakGroups)
	switch kind := rng.IntN(100); {
	case kind < 3:
		for range 20 {
			body += "\n" + randomRow(rng, soakGroups)
		}
		fallthrough
	case kind < 45:
		return http.MethodPost, model + "/learn", key, body
	case kind < 85:
		return http.MethodPost, model + "/predict", "", body
	case kind < 92:
		return http.MethodPost, "/v1/bandits/b/choose", "", fmt.Sprintf(`{"features": {"x": %v}}`, rng.Float64())
	case kind < 99:
		return http.MethodPost, "/v1/bandits/b/reward", key, fmt.Sprintf(`{"arm": "%c", "features": {"x": %v}, "reward": %v}`, 'a'+rng.IntN(2), rng.Float64(), rng.Float64())
	}
	return http.MethodGet, []string{model + "/progress", "/v1/models/m0", "/v1/models/m0/file", "/metrics"}[rng.IntN(4)], "", ""
}

// megabytesOf reads a line of /proc/PID/status, or else returns 0.
func megabytesOf(status []byte, name string) float64 {
	match := regexp.MustCompile(name + `:\s+(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return 0
	}
	kilobytes, _ := strconv.ParseFloat(string(match[1]), 64) // they are digits
	return kilobytes * 1024 / 1e6
}
