package browsertest

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"
)

// Start runs Chromium until the test ends.
func Start(t testing.TB) *Browser {
	t.Helper()
	path := find(t, "chromium")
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
	return &Browser{func(t testing.TB) tab { return newChromiumTab(ctx, t) }}
}

type chromiumTab struct {
	t   testing.TB
	ctx context.Context
}

func newChromiumTab(browser context.Context, t testing.TB) chromiumTab {
	t.Helper()
	ctx, cancel := chromedp.NewContext(browser)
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
	c := chromiumTab{t, ctx}
	run(c, chromedp.EmulateViewport(width, height))
	return c
}

func run[T any](c chromiumTab, action chromedp.Action[T]) T {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	check(c.t, err)
	return result
}

func (c chromiumTab) navigate(url string) { run(c, chromedp.Navigate(url)) }
func (c chromiumTab) keys(keys string)    { run(c, chromedp.KeyEvent(keys)) }
func (c chromiumTab) picture() []byte     { return run(c, chromedp.FullScreenshot(100)) }
func (c chromiumTab) click(x, y float64)  { run(c, chromedp.MouseClickXY(x, y)) }

func (c chromiumTab) evaluate(expression string) (json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(c.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[json.RawMessage](expression, chromedp.EvalAwaitPromise))
}

// What follows is for Chromium only.

// Phone sets a tab up as a touch screen 360 pixels wide.
func Phone() chromedp.Action[chromedp.Void] {
	return chromedp.EmulateViewport(360, 740, chromedp.EmulateMobile, chromedp.EmulateTouch, chromedp.EmulateScale(2))
}

func (p *Page) chromium() chromiumTab {
	p.t.Helper()
	c, ok := p.tab.(chromiumTab)
	if !ok {
		p.t.Fatal("this step needs Chromium")
	}
	return c
}

// Run returns the result of an action.
func Run[T any](p *Page, action chromedp.Action[T]) T {
	p.t.Helper()
	return run(p.chromium(), action)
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

// Download clicks an element, and returns the file of that name which the page
// then saves.
func (p *Page) Download(selector, name string) (content []byte) {
	p.t.Helper()
	dir := p.t.TempDir()
	_, err := chromedp.CallBrowser(p.chromium().ctx, browser.SetDownloadBehavior,
		browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir})
	check(p.t, err)
	p.Click(selector)
	p.until(name, func() bool {
		content, _ = os.ReadFile(filepath.Join(dir, name)) // it gets its name once it is whole
		return len(content) > 0
	})
	return content
}
