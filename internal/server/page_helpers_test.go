package server

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/blr-go/blr/internal/browsertest"
	"github.com/chromedp/chromedp"
)

// line returns a table of y = 10.29 + slope·x, with unit noise.
func line(rows int, slope float64) string {
	rng, text := rand.New(rand.NewPCG(uint64(rows), 3)), []byte("x,y\n")
	for range rows {
		x := rng.NormFloat64()
		text = fmt.Appendf(text, "%.3f,%.3f\n", x, 10.29+slope*x+rng.NormFloat64())
	}
	return string(text)
}

// A tab is a page of the service, read as a person would.
type tab struct {
	*browsertest.Page
	t *testing.T
}

func (s *service) open(b *browsertest.Browser, path string, setup ...chromedp.Action[chromedp.Void]) tab {
	s.t.Helper()
	return tab{b.Open(s.t, s.url+path, setup...), s.t}
}

// says waits until an element is shown, and has each of the texts.
func (p tab) says(selector string, texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		p.Wait(fmt.Sprintf(`[...document.querySelectorAll(%q)].some((e) => e.checkVisibility() && e.textContent.includes(%q))`, selector, text))
	}
}

// lacks waits until no element that a selector matches is shown.
func (p tab) lacks(selector string) {
	p.t.Helper()
	p.Wait(fmt.Sprintf(`![...document.querySelectorAll(%q)].some((e) => e.checkVisibility())`, selector))
}

func (p tab) holds(claim, expression string) {
	p.t.Helper()
	if !browsertest.Eval[bool](p.Page, expression) {
		p.t.Errorf("it is false that %s", claim)
	}
}

// runs gives a shell the command that the page offers.
func (p tab) runs(selector, input string, environment ...string) {
	p.t.Helper()
	p.says(selector, "curl")
	command := strings.Replace(p.Text(selector), "@rows.csv", "@-", 1)
	cmd := exec.Command("sh", "-c", command+" --fail-with-body --silent --noproxy '*'")
	cmd.Stdin, cmd.Env = strings.NewReader(input), append(cmd.Environ(), environment...)
	if out, err := cmd.CombinedOutput(); err != nil {
		p.t.Fatalf("%s: %v: %s", command, err, out)
	}
}

// marks returns the corners of each path in a figure that a selector matches,
// in the units of its linear axes' ticks.
func (p tab) marks(figure, selector string) [][][2]float64 {
	p.t.Helper()
	return browsertest.Eval[[][][2]float64](p.Page, fmt.Sprintf(`{
		const svg = document.querySelector(%q), area = svg.querySelector(".area");
		const axes = [".tick:not(.y)", ".tick.y"].map((selector, k) => {
			const [a, b] = [...svg.querySelectorAll(selector)].map((tick) =>
				[Number(tick.textContent.replace("−", "-")), tick.transform.baseVal[0].matrix[k ? "f" : "e"] - 4 * k]);
			return (pixel) => a[0] + (pixel + Number(area.getAttribute(k ? "y" : "x")) - a[1]) * (b[0] - a[0]) / (b[1] - a[1]);
		});
		[...area.querySelectorAll(%q)].map((path) => [...path.getAttribute("d").matchAll(/[ML]([-\d.]+) ([-\d.]+)/g)]
			.map((match) => axes.map((axis, k) => axis(Number(match[k + 1])))))}`, figure, selector))
}

// fits checks, at a desk's width and a phone's, that no text lies outside the window
// or its card, and takes a picture of each. It leaves the tab at a phone's width.
func (p tab) fits(picture string) {
	p.t.Helper()
	for _, width := range []int64{1280, 360} {
		p.Do(chromedp.EmulateViewport(width, 800))
		cut := browsertest.Eval[[]string](p.Page, `new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))).then(() =>
			[...document.querySelectorAll("td, th, dd, p, li, pre, h1, h2, code, button, input")].filter((e) => {
				const range = document.createRange();
				range.selectNodeContents(e);
				const right = Math.max(range.getBoundingClientRect().right, e.getBoundingClientRect().right);
				return right > Math.min(innerWidth, e.closest(".card")?.getBoundingClientRect().right ?? Infinity);
			}).map((e) => e.textContent))`)
		if len(cut) > 0 {
			p.t.Errorf("at %d pixels these are cut: %q", width, cut)
		}
		p.Picture(fmt.Sprint(picture, "-", width))
	}
}
