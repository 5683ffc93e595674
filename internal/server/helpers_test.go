package server

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"math"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/table"
)

// five is a table small enough to work by hand: y = 2.2 + 0.6x.
const five = "x,y\n1,2\n2,4\n3,5\n4,4\n5,5\n"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A service is a server on the loopback address. Every reply that it gives is
// held to openapi.json.
type service struct {
	t      *testing.T
	config Config
	url    string
	client *http.Client
	stop   func()
}

func start(t *testing.T, changes ...func(*Config)) *service {
	t.Helper()
	s := &service{t: t, config: Defaults(), client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}}
	s.config.Data, s.config.Addr, s.config.Logger = t.TempDir(), "127.0.0.1:0", slog.New(slog.DiscardHandler)
	for _, change := range changes {
		change(&s.config)
	}
	s.run()
	return s
}

func (s *service) run() {
	s.t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	ready, ended := make(chan string), make(chan error, 1)
	go func() { ended <- Run(ctx, s.config, func(url string) { ready <- url }) }()
	select {
	case s.url = <-ready:
	case err := <-ended:
		s.t.Fatal(err)
	}
	s.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			s.t.Error(err)
		}
	})
	s.t.Cleanup(s.stop)
}

// restart takes no snapshot, so it replays the log as a start after a crash does.
func (s *service) restart() {
	s.t.Helper()
	s.stop()
	s.run()
}

type reply struct {
	t      *testing.T
	status int
	header http.Header
	text   string
}

// send makes a request such as "GET /healthz". Headers are names and values in turn.
func (s *service) send(request string, body io.Reader, headers ...string) reply {
	s.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r := must(http.NewRequest(method, s.url+path, body))
	if s.config.Token != "" {
		r.Header.Set("Authorization", "Bearer "+s.config.Token)
	}
	for i := 0; i < len(headers); i += 2 {
		if r.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			r.Host = headers[i+1]
		}
	}
	response := must(s.client.Do(r))
	defer response.Body.Close()
	got := reply{s.t, response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
	if err := conforms(r, got); err != nil {
		s.t.Errorf("%s: %v", request, err)
	}
	return got
}

// want is send for text, and fails unless the reply has the status.
func (s *service) want(status int, request, body string, headers ...string) reply {
	s.t.Helper()
	got := s.send(request, strings.NewReader(body), headers...)
	if got.status != status {
		s.t.Errorf("%s: got %d %.300s, want %d", request, got.status, got.text, status)
	}
	return got
}

func (r reply) has(parts ...string) reply {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(r.text, part) {
			r.t.Errorf("%.500q lacks %q", r.text, part)
		}
	}
	return r
}

func decode[T any](r reply) (value T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.text), &value); err != nil {
		r.t.Fatalf("%v in %.300q", err, r.text)
	}
	return value
}

// create makes the model "m".
func (s *service) create(settings string) *service {
	s.t.Helper()
	s.want(201, "PUT /v1/models/m", settings)
	return s
}

func (s *service) learn(rows string, headers ...string) reply {
	s.t.Helper()
	return s.want(200, "POST /v1/models/m/learn", rows, headers...)
}

func (s *service) file() string { return s.want(200, "GET /v1/models/m/file", "").text }

func (s *service) model() *formula.Model { return must(formula.Load(strings.NewReader(s.file()))) }

func (s *service) wantRows(want int64) {
	s.t.Helper()
	if got, _ := s.model().Rows(); got != want {
		s.t.Errorf("the model has %d rows, want %d", got, want)
	}
}

// fit learns tables as the command does.
func fit(text string, options formula.Options, tables ...string) *formula.Model {
	m := must(formula.New(text, options))
	for _, rows := range tables {
		must(0, table.Learn(context.Background(), m, table.Options{Unnoted: true}, table.Reader("rows", strings.NewReader(rows))))
	}
	return m
}

func saved(m *formula.Model) string {
	var file bytes.Buffer
	must(0, m.Save(&file))
	return file.String()
}

func wantNear[F ~float64](t *testing.T, what string, got F, want, tolerance float64) {
	t.Helper()
	if x := float64(got); !(math.Abs(x-want) <= tolerance*max(1, math.Abs(want)) || x == want || math.IsNaN(x) && math.IsNaN(want)) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func wantSameFit(t *testing.T, got, want *formula.Model) {
	t.Helper()
	ours, theirs := got.Fit(), want.Fit()
	if a, b := len(ours.Groups()), len(theirs.Groups()); a != b {
		t.Fatalf("got %d groups, want %d", a, b)
	}
	for _, group := range theirs.Groups() {
		a, b := must(ours.Summary(0.95, group...)), must(theirs.Summary(0.95, group...))
		if a.Rows != b.Rows || a.Skipped != b.Skipped || len(a.Coefficients) != len(b.Coefficients) {
			t.Fatalf("got %+v\nwant %+v", a, b)
		}
		for j, c := range b.Coefficients {
			wantNear(t, c.Term, a.Coefficients[j].Estimate, float64(c.Estimate), 1e-10)
			wantNear(t, c.Term+" error", a.Coefficients[j].StdError, float64(c.StdError), 1e-10)
		}
	}
}

// objects returns rows from up to to of an endless table, one JSON object a line.
// Some lack x, and t is the row's number.
func objects(from, to int) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		rng := rand.New(rand.NewPCG(uint64(i), 7))
		x, level := rng.NormFloat64(), rng.IntN(3)
		spelt := fmt.Sprint(x)
		if i%17 == 5 {
			spelt = "null"
		}
		fmt.Fprintf(&text, `{"t": %d, "x": %s, "kind": "%c", "shop": "s%d", "y": %v}`+"\n", i, spelt, 'a'+level, rng.IntN(3), 1+2*x+float64(level)+rng.NormFloat64())
	}
	return text.String()
}
