package server

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// discarded is a reply that costs nothing, so that a profile shows only the handler.
type discarded struct{ header http.Header }

func (d discarded) Header() http.Header       { return d.header }
func (discarded) Write(p []byte) (int, error) { return len(p), nil }
func (discarded) WriteHeader(status int) {
	if status >= 400 {
		panic(status)
	}
}

func BenchmarkOneRow(b *testing.B) {
	c := Defaults()
	c.Data, c.Logger = b.TempDir(), slog.New(slog.DiscardHandler)
	s := must(open(c))
	defer s.store.Close()
	handler, w := s.handler(), discarded{http.Header{}}
	sender := func(method, path, text string) func() {
		body := strings.NewReader(text)
		r := httptest.NewRequest(method, "http://localhost/v1/models/"+path, body)
		return func() {
			must(body.Seek(0, io.SeekStart))
			handler.ServeHTTP(w, r)
		}
	}
	for name, settings := range map[string]string{"narrow": `"y ~ x + kind"`, "wide": `"y ~ x + factor(t)"`, "groups": `"y ~ x", "by": "t"`} {
		sender("PUT", name, `{"formula": `+settings+`}`)()
		sender("POST", name+"/learn", strings.Repeat(objects(0, 1000), 3))()
		learn, predict := sender("POST", name+"/learn", objects(1, 2)), sender("POST", name+"/predict", objects(1, 2))
		for verb, work := range map[string]func(){"predict": predict, "learn and predict": func() { learn(); predict() }} {
			b.Run(name+"/"+verb, func(b *testing.B) {
				for b.ReportAllocs(); b.Loop(); {
					work()
				}
			})
		}
	}
}
