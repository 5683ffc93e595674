package servetest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	writers = 16
	// pause bounds a writer's rate.
	pause = 5 * time.Millisecond
)

// Each request to a model makes a group of its own, whose count of rows then
// shows if that very request was lost, repeated or cut short.
var settings = map[string]string{
	"/v1/models/plain":     `{"formula": "y ~ x", "by": "id"}`,
	"/v1/models/forgetful": `{"formula": "y ~ x", "by": "id", "half_life": 100}`,
	"/v1/models/window":    `{"formula": "y ~ x", "by": "id", "window": 2}`,
}

var models = []string{"/v1/models/plain", "/v1/models/forgetful", "/v1/models/window"}

const banditPath = "/v1/bandits/b"

// A Tally is what a run of Crash did.
type Tally struct {
	Requests, Rows int64 // that were acknowledged
	Retries        int64 // of requests that a kill cut off
	Replayed       int64 // retries whose first try was already on disk
}

// Crash kills the server so many times while writers send it rows and rewards,
// and retry each request until it is acknowledged. It returns an error unless
// the server then holds every row exactly once.
func Crash(ctx context.Context, binary, dir string, rounds int, longestLife time.Duration) (Tally, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	c := &crash{sent: map[string]map[string]int64{}}
	p, err := Serve(ctx, binary, dir)
	if err == nil {
		err = c.create(ctx, p)
	}
	if err != nil {
		return Tally{}, err
	}
	var group sync.WaitGroup
	for w := range writers {
		group.Go(func() {
			if err := c.write(ctx, w); err != nil {
				fail(err)
			}
		})
	}
	for round := 0; err == nil; round++ {
		if c.server.Store(p); round == rounds {
			break
		}
		time.Sleep(longestLife/10 + rand.N(longestLife*9/10))
		c.server.Store(nil)
		if err = p.Kill(); err == nil {
			p, err = Serve(ctx, binary, dir)
		}
	}
	if c.stopping.Store(true); err != nil {
		fail(err)
	}
	group.Wait()
	if err := context.Cause(ctx); err != nil {
		return c.Tally, err
	}
	return c.Tally, errors.Join(c.verify(ctx, p), p.Kill())
}

type crash struct {
	server   atomic.Pointer[Process] // nil while it is down
	stopping atomic.Bool

	mu sync.Mutex
	Tally
	sent map[string]map[string]int64 // by path, then by group or arm
}

func (c *crash) create(ctx context.Context, p *Process) error {
	arms := make([]string, writers)
	for w := range arms {
		arms[w] = strconv.Quote(strconv.Itoa(w))
	}
	c.sent[banditPath] = map[string]int64{}
	_, err := p.Send(ctx, http.MethodPut, banditPath, `{"arms": [`+strings.Join(arms, ",")+`]}`)
	for _, path := range models {
		c.sent[path] = map[string]int64{}
		_, failed := p.Send(ctx, http.MethodPut, path, settings[path])
		err = errors.Join(err, failed)
	}
	return err
}

func (c *crash) write(ctx context.Context, writer int) error {
	rng := rand.New(rand.NewPCG(uint64(writer), 0))
	for n := 0; !c.stopping.Load(); n++ {
		key, rows := fmt.Sprintf("w%d-%d", writer, n), 1+rng.IntN(3)
		path, verb, owner := models[rng.IntN(len(models))], "/learn", key
		body := strings.Repeat(fmt.Sprintf(`{"id": %q, "x": %v, "y": %v}`+"\n", key, rng.Float64(), rng.Float64()), rows)
		switch kind := rng.IntN(400); {
		case kind < 80:
			path, verb, owner = banditPath, "/reward", strconv.Itoa(writer)
			body = "[" + strings.Repeat(fmt.Sprintf(`,{"arm": %q, "reward": %v}`, owner, rng.Float64()), rows)[1:] + "]"
		case kind == 80 || writer == 0 && n%10 == 5 && n < 100: // large enough for a snapshot in place of the log
			rows = 5000
			body = "id,x,y,note\n" + strings.Repeat(key+",1,2,"+strings.Repeat("z", 250)+"\n", rows)
		}
		retries, replayed, err := c.insist(ctx, path+verb, key, body)
		if err != nil {
			return err
		}
		c.mu.Lock()
		c.sent[path][owner] += int64(rows)
		c.Requests, c.Rows, c.Retries = c.Requests+1, c.Rows+int64(rows), c.Retries+retries
		if replayed {
			c.Replayed++
		}
		c.mu.Unlock()
	}
	return nil
}

// insist sends a request until a server answers it.
func (c *crash) insist(ctx context.Context, path, key, body string) (retries int64, replayed bool, err error) {
	for ctx.Err() == nil {
		time.Sleep(pause)
		if p := c.server.Load(); p != nil {
			_, replayed, err = p.Call(ctx, http.MethodPost, path, key, strings.NewReader(body))
			if _, refused := errors.AsType[*Refusal](err); err == nil || refused {
				return retries, replayed, err
			}
			retries++
		}
	}
	return retries, false, ctx.Err()
}

func (c *crash) verify(ctx context.Context, p *Process) error {
	for path, sent := range c.sent {
		reply, err := p.Send(ctx, http.MethodGet, path, "")
		if err != nil {
			return err
		}
		held := map[string]int64{}
		for line := range bytes.Lines(reply) {
			var o struct {
				Group   struct{ ID string }
				Rows    int64
				Rewards map[string]int64
			}
			if err := json.Unmarshal(line, &o); err != nil {
				return err
			}
			if held[o.Group.ID] = o.Rows; o.Rewards != nil {
				held = o.Rewards
			}
		}
		for _, owners := range []map[string]int64{sent, held} {
			for owner := range owners {
				if held[owner] != sent[owner] {
					return fmt.Errorf("%s holds %d rows of %q, and %d were acknowledged", path, held[owner], owner, sent[owner])
				}
			}
		}
	}
	return nil
}
