// Package browsertest drives a page in headless Chromium or Firefox, for tests.
// Where a browser is not on PATH its tests are skipped, or fail if CI is set.
package browsertest

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

const (
	patience      = time.Minute // bounds each step, on a machine that may be busy
	width, height = 1280, 900
)

// A Browser is a running browser. It takes a second or more to start, so
// subtests should share one.
type Browser struct{ newTab func(testing.TB) tab }

// A tab is what both browsers can do. It closes when its test ends.
type tab interface {
	navigate(url string)
	evaluate(expression string) (json.RawMessage, error)
	click(x, y float64)
	keys(keys string)
	picture() (png []byte)
}

func find(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") != "" {
		t.Fatalf("CI needs %s: %v", program, err)
	} else if err != nil {
		t.Skip(err)
	}
	return path
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A Page is a tab. Its methods end the test on any failure.
type Page struct {
	t   testing.TB
	tab tab
}

// Open loads url in a new 1280×900 tab, after any steps that set Chromium's tab up.
// An uncaught exception, an error on the console or a breach of the content
// policy fails the test; a request that the server refuses does not.
func (b *Browser) Open(t testing.TB, url string, setup ...chromedp.Action[chromedp.Void]) *Page {
	t.Helper()
	p := &Page{t, b.newTab(t)}
	if len(setup) > 0 {
		p.Do(setup...)
	}
	p.tab.navigate(url)
	return p
}

// Eval returns the value of a JavaScript expression, awaited if it is a promise.
func Eval[T any](p *Page, expression string) (value T) {
	p.t.Helper()
	text, err := p.tab.evaluate(expression)
	if check(p.t, err); len(text) > 0 {
		check(p.t, json.Unmarshal(text, &value))
	}
	return value
}

// Wait returns once a JavaScript expression is true. An error counts as false,
// since a page that is being replaced cannot evaluate anything.
func (p *Page) Wait(expression string) {
	p.t.Helper()
	p.until(expression, func() bool {
		value, _ := p.tab.evaluate("Boolean(" + expression + ")")
		return string(value) == "true"
	})
}

func (p *Page) until(what string, done func() bool) {
	p.t.Helper()
	for start := time.Now(); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > patience {
			p.t.Fatalf("gave up waiting for %s; the page says:\n%s", what, Eval[string](p, "document.body.innerText"))
		}
	}
}

// element waits for a CSS selector to match, and returns an expression for the first match.
func (p *Page) element(selector string) string {
	p.t.Helper()
	expression := fmt.Sprintf("document.querySelector(%q)", selector)
	p.Wait(expression)
	return expression
}

// Text returns the text of the first element that a CSS selector matches.
func (p *Page) Text(selector string) string {
	p.t.Helper()
	return Eval[string](p, p.element(selector)+".textContent")
}

// Click clicks the first element that a CSS selector matches, once it is shown.
func (p *Page) Click(selector string) {
	p.t.Helper()
	element := p.element(selector)
	p.Wait(element + ".checkVisibility()")
	// After typing, Firefox scrolls back to the caret a frame later, so the page must first be still.
	at := Eval[[2]float64](p, `(async () => {
		const frames = async () => { for (let i = 0; i < 2; i++) await new Promise(requestAnimationFrame) };
		await frames();
		`+element+`.scrollIntoView({block: "nearest", inline: "nearest"});
		await frames();
		const box = `+element+`.getClientRects()[0];
		return [box.x + box.width / 2, box.y + box.height / 2]})()`)
	p.ClickAt(at[0], at[1])
}

// ClickAt clicks a point of the window.
func (p *Page) ClickAt(x, y float64) {
	p.t.Helper()
	p.tab.click(x, y)
}

// Type gives an element the focus, and presses keys: letters, and the editing
// and arrow keys of chromedp's package kb.
func (p *Page) Type(selector, keys string) {
	p.t.Helper()
	Eval[any](p, p.element(selector)+".focus()")
	p.tab.keys(keys)
}

// Picture saves the whole page as NAME.png among the test's artifacts, which
// "go test -artifacts" keeps.
func (p *Page) Picture(name string) {
	p.t.Helper()
	check(p.t, os.WriteFile(filepath.Join(p.t.ArtifactDir(), name+".png"), p.tab.picture(), 0o666))
}
