package browsertest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

// complaints collects what would fail a test.
type complaints struct {
	testing.TB
	heard chan string
}

func (c complaints) Errorf(format string, args ...any) { c.heard <- fmt.Sprintf(format, args...) }

func TestBothBrowsersDoTheSame(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><input><p style="height: 200vh"></p><output></output>
			<button onclick="document.querySelector('output').value = document.querySelector('input').value">Copy</button>`)
	}))
	defer server.Close()
	for name, start := range map[string]func(testing.TB) *Browser{"Chromium": Start, "Firefox": StartFirefox} {
		t.Run(name, func(t *testing.T) {
			c := complaints{t, make(chan string, 10)}
			p := start(t).Open(c, server.URL)
			p.Type("input", "bcx"+kb.Backspace+kb.Home+"A")
			p.Click("button")
			if got := p.Text("output"); got != "Abc" {
				t.Errorf("typed %q", got)
			}
			got := Eval[map[string][]any](p, `Promise.resolve({a: [1.5, 0, "b", true, null, [], innerWidth]})`)
			if want := "map[a:[1.5 0 b true <nil> [] 1280]]"; fmt.Sprint(got) != want {
				t.Errorf("evaluated %v, want %s", got, want)
			}
			p.Picture(name)
			Eval[int](p, `setTimeout(() => { throw new Error("uncaught") })`)
			p.until("a complaint", func() bool { return Eval[bool](p, "true") && len(c.heard) > 0 })
		})
	}
}
