package server

import (
	"bufio"
	"bytes"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const token = "0123456789abcdef"

func TestOnlyLoopbackGoesWithoutATokenAndTLS(t *testing.T) {
	for _, c := range []struct {
		addr, token string
		tls, proxy  bool
		refusal     string
	}{
		{addr: "127.0.0.1:8080"}, {addr: "localhost:0"}, {addr: "[::1]:80"},
		{addr: ":8080", tls: true, refusal: "needs a token"},
		{addr: "0.0.0.0:8080", refusal: "needs a token"},
		{addr: "[::]:8080", refusal: "needs a token"},
		{addr: "localhost.example:80", refusal: "needs a token"},
		{addr: "192.0.2.1:80", proxy: true, refusal: "needs a token"},
		{addr: "127.0.0.1:80", proxy: true, refusal: "needs a token"},
		{addr: "192.0.2.1:80", token: token, refusal: "needs TLS"},
		{addr: "192.0.2.1:80", token: "short", tls: true, refusal: "at least 16"},
		{addr: "192.0.2.1:80", token: token, tls: true},
		{addr: ":80", token: token, proxy: true},
		{addr: "8080", refusal: "a host and a port"},
	} {
		config := Defaults()
		config.Data, config.Addr, config.Token, config.BehindProxy = "d", c.addr, c.token, c.proxy
		if c.tls {
			config.TLSCert, config.TLSKey = "cert", "key"
		}
		if err := config.Check(); (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestAForeignHostOrOriginIsRefused(t *testing.T) {
	s := start(t).create(`{"formula": "y ~ x"}`)
	s.want(403, "POST /v1/models/m/learn", five, "Host", "other.example")
	s.want(403, "POST /v1/models/m/learn", five, "Origin", "http://other.example")
	s.wantRows(0)
	s.learn(five, "Origin", s.url)
}

func TestEveryRouteToDataNeedsTheToken(t *testing.T) {
	s := start(t, func(c *Config) { c.Token, c.BehindProxy = token, true }).create(`{"formula": "y ~ x"}`)
	for _, operation := range described().operations {
		request, want := strings.NewReplacer("{name}", "m", "{arm}", "a").Replace(operation), 401
		if operation == "GET /healthz" || operation == "GET /openapi.json" {
			want = 200
		}
		for _, given := range []string{"", "Bearer", "Bearer " + token + "0", "Basic " + token} {
			s.want(want, request, "", "Authorization", given)
		}
	}
	s.learn(five, "Host", "models.example")
}

func TestTLS(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1, and a client that trusts it
	lender.Close()
	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "pem")
		must(0, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	s := start(t, func(c *Config) {
		c.Token, c.TLSCert = token, write("CERTIFICATE", lender.Certificate().Raw)
		c.TLSKey = write("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)))
	})
	if s.client = lender.Client(); !strings.HasPrefix(s.url, "https://") {
		t.Errorf("the URL is %s", s.url)
	}
	s.create(`{"formula": "y ~ x"}`).learn(five)
}

// status reads a reply from a connection, and returns 0 if there is none.
func status(conn net.Conn) int {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return 0
	}
	return response.StatusCode
}

func TestBodiesAndModelsAreLimited(t *testing.T) {
	s := start(t, func(c *Config) { c.MaxBody, c.MaxModels = 100_000, 1 }).create(`{"formula": "y ~ x"}`)
	body := "x,y\n" + strings.Repeat("1,2\n", 25_000)
	s.want(413, "POST /v1/models/m/learn", body).has("100000 bytes")
	if got := s.send("POST /v1/models/m/learn", io.MultiReader(strings.NewReader(body))); got.status != 413 {
		t.Errorf("a body of unknown length got %d %s", got.status, got.text)
	}
	s.want(400, "POST /v1/models/m/learn", five, "Idempotency-Key", strings.Repeat("k", 256))
	s.wantRows(0)
	s.learn(body[:100_000])
	s.want(507, "PUT /v1/models/n", `{"formula": "y ~ x"}`).has("--max-models")
}

func TestTimeAndConnectionsAreLimited(t *testing.T) {
	const timeout = 300 * time.Millisecond
	s := start(t).create(`{"formula": "y ~ x"}`)
	s.config.Timeout, s.config.MaxConnections = timeout, 1
	s.restart()
	begun := time.Now()
	slow := s.begin("/v1/models/m/learn", five, len(five)+1)
	s.want(200, "GET /healthz", "")
	if waited := time.Since(begun); waited < timeout {
		t.Errorf("a second connection was served after %v, while the first was open", waited)
	}
	if got := status(slow); got != 408 {
		t.Errorf("a slow request got status %d", got)
	}
}

func TestShutdownFinishesRequestsInProgress(t *testing.T) {
	s := start(t).create(`{"formula": "y ~ x"}`)
	conn := must(net.Dial("tcp", strings.TrimPrefix(s.url, "http://")))
	defer conn.Close()
	must(io.WriteString(conn, "POST /v1/models/m/learn HTTP/1.1\r\nHost: localhost\r\nContent-Length: 8\r\nExpect: 100-continue\r\n\r\n"))
	if got := status(conn); got != 100 { // so the handler is running
		t.Fatalf("got status %d", got)
	}
	go s.stop()
	time.Sleep(50 * time.Millisecond)
	must(io.WriteString(conn, "x,y\n1,2\n"))
	if got := status(conn); got != 200 {
		t.Errorf("got status %d", got)
	}
	s.restart()
	s.wantRows(1)
}

func TestMetricsAndLogs(t *testing.T) {
	var log bytes.Buffer
	s := start(t, func(c *Config) { c.Logger = slog.New(slog.NewJSONHandler(&log, nil)) }).create(`{"formula": "y ~ x"}`)
	s.learn(five)
	s.learn("x,y\n3,4\n3,400\n")
	s.want(200, "POST /v1/models/m/predict", five)
	s.want(400, "POST /v1/models/m/predict", "x\n1\nz\n")
	s.want(200, "GET /healthz", "").has(`"ok"`)
	s.want(200, "GET /metrics", "").has("blr_rows_learned_total 7\n", "blr_rows_predicted_total 5\n", "blr_models 1\n",
		`blr_model_scored_total{model="m"} 2`, `blr_model_covered_total{model="m"} 1`, "blr_commit_failures_total 0\n", "go_goroutines",
		`blr_request_duration_seconds_count{code="200",route="POST /v1/models/{name}/learn"} 2`)
	s.stop()

	var said []string
	for line := range bytes.Lines(log.Bytes()) {
		var entry struct{ Msg, Path, Error string }
		must(0, json.Unmarshal(line, &entry))
		said = append(said, entry.Msg+entry.Path+entry.Error[:min(len(entry.Error), 6)])
	}
	if got, want := strings.Join(said, " "), "serving request/v1/models/m/predictbody:3 stopped"; got != want {
		t.Errorf("the log says %q, want %q", got, want)
	}
}

func TestEveryRequestRefusesAnUnknownParameter(t *testing.T) {
	s := start(t).create(`{"formula": "y ~ x"}`)
	s.want(201, "PUT /v1/bandits/m", `{"arms": ["a"]}`)
	for _, operation := range described().operations {
		if strings.Contains(operation, "/v1/") {
			s.want(400, strings.NewReplacer("{name}", "m", "{arm}", "a").Replace(operation)+"?only=a", "").has(`"field":"only"`)
		}
	}
	s.wantRows(0)
}

func TestAMessageNamesTheParameterThatHelps(t *testing.T) {
	s := start(t).create(`{"formula": "y ~ day"}`)
	const rows = "day,y\n01/02/2024,1\n01/03/2024,2\n"
	if got := s.want(400, "POST /v1/models/m/learn", rows).text; strings.Contains(got, "Options.") {
		t.Errorf("got %s", got)
	}
	s.want(200, "POST /v1/models/m/learn?date_order=dmy", rows)
	s.want(200, "POST /v1/models/m/learn?date-order=dmy", rows)
	w := httptest.NewRecorder()
	if answerError(w, errors.New("say which with Options.DateOrder")); !strings.Contains(w.Body.String(), "with date_order") {
		t.Errorf("got %s", w.Body)
	}
}
