package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/blr-go/blr/internal/server/servetest"
)

const (
	clients = 64
	rounds  = 3
	spell   = 700 * time.Millisecond

	small, grouped = "/v1/models/small", "/v1/models/grouped"
	manyGroups     = 100_000
)

func serveEcho() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Println("http://" + listener.Addr().String())
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var value map[string]any
		if err := json.NewDecoder(r.Body).Decode(&value); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(value) // fails only if the client has gone
	}))
}

// randomRow has three numbers, a category, a group and the response.
func randomRow(rng *rand.Rand, groups int) string {
	x1, x2, x3, level := rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64(), rng.IntN(3)
	return fmt.Sprintf(`{"x1":%.4f,"x2":%.4f,"x3":%.4f,"kind":"%c","shop":"s%d","y":%.4f}`,
		x1, x2, x3, 'a'+level, rng.IntN(groups), 1+2*x1-x2+float64(level)+rng.NormFloat64())
}

func randomRows(n int) []string {
	rng, rows := rand.New(rand.NewPCG(1, 2)), make([]string, n)
	for i := range rows {
		rows[i] = randomRow(rng, manyGroups)
	}
	return rows
}

// A load is one kind of request.
type load struct {
	name, must string
	server     *servetest.Process
	path       string
	keyed      bool
	rows       []string
	rates      []float64
	requests   int
}

func compareRates(ctx context.Context, blr *servetest.Process) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	echo, err := servetest.Start(exec.CommandContext(ctx, self, "-echo"))
	if err != nil {
		return err
	}
	defer echo.Kill() //nolint:errcheck // a server that ended early has failed a request
	rows := randomRows(4096)
	if err := prepare(ctx, blr, small, "", rows); err != nil {
		return err
	}
	peer := &load{server: echo, path: "/", rows: rows}
	learn := &load{name: "Learn one row, durably", must: "0.25", server: blr, path: small + "/learn", rows: rows}
	keyed := &load{name: "The same, with a random Idempotency-Key", server: blr, path: small + "/learn", rows: rows, keyed: true}
	err = compare(peer, &load{name: "Predict one row", must: "0.70", server: blr, path: small + "/predict", rows: rows}, learn, keyed)
	if err != nil {
		return err
	}
	if s, err := summary(ctx, blr, small); err != nil {
		return err
	} else if sent := len(rows) + learn.requests + keyed.requests; s.Rows != int64(sent) {
		return fmt.Errorf("the model has %d rows, and %d were acknowledged", s.Rows, sent)
	}

	rows = randomRows(5 * manyGroups)
	if err := prepare(ctx, blr, grouped, `, "by": "shop"`, rows); err != nil {
		return err
	}
	return compare(&load{server: echo, path: "/", rows: rows},
		&load{name: "Predict one row, of 100,000 groups", server: blr, path: grouped + "/predict", rows: rows},
		&load{name: "Learn one row, of 100,000 groups", server: blr, path: grouped + "/learn", rows: rows})
}

// compare lets the loads take turns, and prints the median of each.
func compare(peer *load, loads ...*load) error {
	for range rounds {
		for _, l := range append(slices.Clip(loads), peer) {
			if err := l.run(); err != nil {
				return err
			}
		}
	}
	for _, l := range loads {
		l.print("requests/s", "JSON echo", peer.rates)
	}
	return nil
}

// prepare creates a model, and teaches it the rows.
func prepare(ctx context.Context, blr *servetest.Process, model, options string, rows []string) error {
	if _, err := blr.Send(ctx, http.MethodPut, model, `{"formula": "y ~ x1 + x2 + x3 + kind"`+options+`}`); err != nil {
		return err
	}
	_, err := blr.Send(ctx, http.MethodPost, model+"/learn", strings.Join(rows, "\n"))
	return err
}

func (l *load) print(unit, peer string, peerRates []float64) {
	ours, theirs := median(l.rates), median(peerRates)
	fmt.Printf("| %s | %.0f %s | %s | %.0f %s | %.2f | %s |\n", l.name, ours, unit, peer, theirs, unit, ours/theirs, l.must)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func (l *load) run() error {
	counts, errs := make([]int, clients), make([]error, clients)
	var group sync.WaitGroup
	start := time.Now()
	for i := range clients {
		group.Go(func() { counts[i], errs[i] = l.client(l.rows[i*len(l.rows)/clients:], start.Add(spell)) })
	}
	group.Wait()
	total := 0
	for _, n := range counts {
		total += n
	}
	l.rates, l.requests = append(l.rates, float64(total)/time.Since(start).Seconds()), l.requests+total
	return errors.Join(errs...)
}

// client sends one request after another. It speaks HTTP by hand, since net/http's
// client would take most of the machine, and so bring every ratio near 1.
func (l *load) client(rows []string, until time.Time) (n int, err error) {
	host := strings.TrimPrefix(l.server.URL, "http://")
	conn, err := net.Dial("tcp", host)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	err = conn.SetDeadline(until.Add(10 * time.Second))
	in := bufio.NewReader(conn)
	opening := "POST " + l.path + " HTTP/1.1\r\nHost: " + host + "\r\nContent-Type: application/json\r\n"
	for request := []byte(opening); err == nil && time.Now().Before(until); n++ {
		row := rows[n%len(rows)]
		if request = request[:len(opening)]; l.keyed {
			request = fmt.Appendf(request, "Idempotency-Key: %016x%016x\r\n", rand.Uint64(), rand.Uint64())
		}
		request = strconv.AppendInt(append(request, "Content-Length: "...), int64(len(row)), 10)
		request = append(append(request, "\r\n\r\n"...), row...)
		if _, err = conn.Write(request); err == nil {
			err = skipReply(in)
		}
	}
	return n, err
}

func skipReply(in *bufio.Reader) error {
	line, err := in.ReadSlice('\n')
	if err == nil && !bytes.HasPrefix(line, []byte("HTTP/1.1 200")) {
		return fmt.Errorf("the server answered %s", line)
	}
	length := 0
	for err == nil && len(line) > len("\r\n") {
		if text, ok := bytes.CutPrefix(line, []byte("Content-Length: ")); ok {
			length, _ = strconv.Atoi(string(bytes.TrimSpace(text))) // a wrong one spoils the next reply
		}
		line, err = in.ReadSlice('\n')
	}
	if err == nil {
		_, err = in.Discard(length)
	}
	return err
}
