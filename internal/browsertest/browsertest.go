// Package browsertest drives a page in headless Chromium, for tests.
package browsertest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"
)

// patience bounds each step, on a machine that may be busy.
const patience = time.Minute

// A Browser is a running Chromium. It takes a second to start, so subtests
// should share one.
type Browser struct{ ctx context.Context }

// Start runs Chromium until the test ends. Where that is not on PATH the test
// is skipped, or fails if CI is set.
func Start(t testing.TB) *Browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") != "" {
		t.Fatalf("CI needs Chromium: %v", err)
	} else if err != nil {
		t.Skipf("no Chromium: %v", err)
	}
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		// A page must work offline, so no name but localhost resolves.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, cancel := chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("starting %s: %v", path, err)
	}
	return &Browser{ctx}
}

// A Page is a tab. Its methods end the test on any failure.
type Page struct {
	t   testing.TB
	ctx context.Context
}

// Open loads url in a new 1280×900 tab, after any steps that set the tab up.
// An uncaught exception, an error on the console or a breach of the content
// policy fails the test; a request that the server refuses does not.
func (b *Browser) Open(t testing.TB, url string, setup ...chromedp.Action[chromedp.Void]) *Page {
	t.Helper()
	ctx, cancel := chromedp.NewContext(b.ctx)
	messages := chromedp.Console(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.IsException() || m.Type == "error" && m.Source != "network" {
				t.Errorf("in the page, at %s:%d: %s", m.URL, m.Line+1, m.Text)
			}
		}
	})
	t.Cleanup(func() { cancel(); watcher.Wait() })
	p := &Page{t, ctx}
	p.Do(chromedp.EmulateViewport(1280, 900), chromedp.Steps(setup...), chromedp.Navigate(url))
	return p
}

// Phone sets a tab up as a touch screen 360 pixels wide.
func Phone() chromedp.Action[chromedp.Void] {
	return chromedp.EmulateViewport(360, 740, chromedp.EmulateMobile, chromedp.EmulateTouch, chromedp.EmulateScale(2))
}

// Run returns the result of an action.
func Run[T any](p *Page, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		p.t.Fatal(err)
	}
	return result
}

// Eval returns the value of a JavaScript expression, awaited if it is a promise.
func Eval[T any](p *Page, expression string) T {
	p.t.Helper()
	return Run(p, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Call sends the tab a command of the DevTools protocol.
func Call[P, R any](p *Page, command cdp.Command[P, R], params P) R {
	p.t.Helper()
	return Run(p, func(ctx context.Context, _ *chromedp.Target) (R, error) { return chromedp.Call(ctx, command, params) })
}

// Do runs the steps in order.
func (p *Page) Do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	Run(p, chromedp.Steps(steps...))
}

// Wait returns once a JavaScript expression is true.
func (p *Page) Wait(expression string) {
	p.t.Helper()
	p.until(expression, func() bool { return Eval[bool](p, "Boolean("+expression+")") })
}

func (p *Page) until(what string, done func() bool) {
	p.t.Helper()
	for start := time.Now(); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > patience {
			p.t.Fatalf("gave up waiting for %s; the page says:\n%s", what, Eval[string](p, "document.body.innerText"))
		}
	}
}

// Text returns the text of the first element that a CSS selector matches.
func (p *Page) Text(selector string) string {
	p.t.Helper()
	return Run(p, chromedp.TextContent(chromedp.CSS(selector)))
}

// Click clicks the first element that a CSS selector matches.
func (p *Page) Click(selector string) {
	p.t.Helper()
	p.Do(chromedp.Click(chromedp.CSS(selector)))
}

// Download clicks an element, and returns the file of that name which the page
// then saves.
func (p *Page) Download(selector, name string) (content []byte) {
	p.t.Helper()
	dir := p.t.TempDir()
	_, err := chromedp.CallBrowser(p.ctx, browser.SetDownloadBehavior,
		browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir})
	if err != nil {
		p.t.Fatal(err)
	}
	p.Click(selector)
	p.until(name, func() bool {
		content, _ = os.ReadFile(filepath.Join(dir, name)) // it gets its name once it is whole
		return len(content) > 0
	})
	return content
}

// Picture saves the whole page as NAME.png among the test's artifacts, which
// "go test -artifacts" keeps.
func (p *Page) Picture(name string) {
	p.t.Helper()
	png := Run(p, chromedp.FullScreenshot(100))
	if err := os.WriteFile(filepath.Join(p.t.ArtifactDir(), name+".png"), png, 0o666); err != nil {
		p.t.Fatal(err)
	}
}
