package explore

import (
	"fmt"
	"math"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/blr-go/blr/internal/browsertest"
	"github.com/blr-go/blr/internal/scene"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// A tab is the page, read as a person would: by its ticks and its words.
type tab struct {
	*browsertest.Page
	t      testing.TB
	server *Server
}

func openTab(t testing.TB, b *browsertest.Browser, s *Server, setup ...chromedp.Action[chromedp.Void]) tab {
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	p := tab{b.Open(t, server.URL+s.Path(), setup...), t, s}
	p.settle()
	return p
}

func (p tab) settle() {
	p.t.Helper()
	browsertest.Eval[float64](p.Page, "new Promise(requestAnimationFrame)") // input is delivered with a frame
	p.Wait(`document.body.ariaBusy === "false"`)
}

func (p tab) mouse(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	p.Do(steps...)
	p.settle()
}

func (p tab) press(selector string) {
	p.t.Helper()
	p.Click(selector)
	p.settle()
}

func (p tab) keys(selector, keys string) {
	p.t.Helper()
	p.Type(selector, keys)
	p.settle()
}

// fit replaces the formula, and presses Enter.
func (p tab) fit(text string) {
	p.t.Helper()
	browsertest.Eval[any](p.Page, fmt.Sprintf(`document.getElementById("formula").value = %q`, text))
	p.keys("#formula", kb.Enter)
}

// load chooses a file, as the browser's dialog would.
func (p tab) load(name, content string) {
	p.t.Helper()
	browsertest.Eval[any](p.Page, fmt.Sprintf(`{
		const chosen = new DataTransfer(), upload = document.getElementById("upload");
		chosen.items.add(new File([%q], %q));
		upload.files = chosen.files;
		upload.dispatchEvent(new Event("change"))}`, content, name))
	p.settle()
}

// is checks a JavaScript expression, in which $ finds an element by its id.
func (p tab) is(expression string, want any) {
	p.t.Helper()
	got := browsertest.Eval[any](p.Page, "{const $ = (id) => document.getElementById(id); "+expression+"}")
	if fmt.Sprint(got) != fmt.Sprint(want) {
		p.t.Errorf("%s is %v, want %v", expression, got, want)
	}
}

// everything returns all that the page says, and all that its controls are set to.
// It leaves out the plots of weights, whose axes depend on what came before.
func (p tab) everything() string {
	p.t.Helper()
	return browsertest.Eval[string](p.Page, `[
		...[...document.querySelectorAll("header, figcaption, #data, main > section:not(#panels)")].map((part) => part.textContent),
		...[...document.querySelectorAll("header select, header input, main select, main input")].map((control) => control.value),
	].join(" ").replace(/\s+/g, " ")`)
}

// touch puts a finger down, moves it along a path and lifts it.
func (p tab) touch(path ...[2]float64) {
	p.t.Helper()
	event := input.DispatchTouchEventParams{Type: input.DispatchTouchEventTypeTouchStart}
	for _, at := range path {
		event.TouchPoints = []*input.TouchPoint{{X: at[0], Y: at[1]}}
		browsertest.Call(p.Page, input.DispatchTouchEvent, event)
		event.Type = input.DispatchTouchEventTypeTouchMove
	}
	browsertest.Call(p.Page, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: input.DispatchTouchEventTypeTouchEnd, TouchPoints: []*input.TouchPoint{}})
	p.settle()
}

func (p tab) says(selector, want string) {
	p.t.Helper()
	if got := p.Text(selector); !strings.Contains(got, want) {
		p.t.Errorf("%s says %q, want %q", selector, got, want)
	}
}

func (p tab) number(selector string) (x float64) {
	p.t.Helper()
	if _, err := fmt.Sscan(strings.ReplaceAll(p.Text(selector), "−", "-"), &x); err != nil {
		p.t.Fatalf("%s: %v", selector, err)
	}
	return x
}

// readAxes defines, for a panel, maps between its pixels and the values that
// its tick labels give them.
const readAxes = `
	const svg = document.getElementById(%q), area = svg.querySelector(".area");
	const origin = ["x", "y"].map((name) => Number(area.getAttribute(name)));
	const axes = [".tick:not(.y)", ".tick.y"].map((selector, k) => {
		const [a, b] = [...svg.querySelectorAll(selector)].map((tick) => ({
			value: Number(tick.textContent.replace("−", "-")),
			pixel: tick.transform.baseVal[0].matrix[k ? "f" : "e"] - 4 * k, // a label sits below its line
		}));
		const scale = (b.pixel - a.pixel) / (b.value - a.value);
		return {toPixel: (v) => a.pixel + (v - a.value) * scale, toValue: (p) => a.value + (p - a.pixel) / scale};
	});`

// pixel scrolls a panel into view, and returns where in the window a point is.
func (p tab) pixel(panel string, x, y float64) [2]float64 {
	p.t.Helper()
	return browsertest.Eval[[2]float64](p.Page, fmt.Sprintf(`{`+readAxes+`
		svg.scrollIntoView({block: "center"});
		const box = svg.getBoundingClientRect();
		[box.left + axes[0].toPixel(%v), box.top + axes[1].toPixel(%v)]}`, panel, x, y))
}

// marks returns the corners of each path in a panel that a selector matches.
func (p tab) marks(panel, selector string) [][][2]float64 {
	p.t.Helper()
	paths := browsertest.Eval[[][][2]float64](p.Page, fmt.Sprintf(`{`+readAxes+`
		[...area.querySelectorAll(%q)].map((path) => [...path.getAttribute("d").matchAll(/[ML]([-\d.]+) ([-\d.]+)/g)]
			.map((match) => axes.map((axis, k) => axis.toValue(origin[k] + Number(match[k + 1])))))}`, panel, selector))
	if len(paths) == 0 || len(paths[0]) == 0 {
		p.t.Fatalf("#%s has no %s", panel, selector)
	}
	return paths
}

// shows checks the posterior and the evidence of a straight line.
func (p tab) shows(priorSD, noiseSD float64, rows ...[]float64) {
	p.t.Helper()
	want := newTextbook(2, priorSD, noiseSD, rows...)
	p.says("#position", fmt.Sprint(len(rows), " of "))
	p.ellipsesAre("posterior", want)
	near(p.t, "the log evidence", p.number("#evidence-value"), want.logEvidence, 0.1)
}

// ellipsesAre checks that every corner of each contour is at its mass's distance,
// which ties down the centre, the axes and the tilt.
func (p tab) ellipsesAre(panel string, want textbook) {
	p.t.Helper()
	contours := p.marks(panel, ".mass")
	for i, mass := range scene.Masses {
		for _, w := range contours[i] {
			if got := math.Sqrt(want.distance(0, 1, w)); math.Abs(got-math.Sqrt(-2*math.Log(1-mass))) > 0.05 {
				p.t.Errorf("#%s: the contour for %v passes through %v, at a distance of %v", panel, mass, w, got)
				return
			}
		}
	}
}

func (p tab) lineIs(class string, w [2]float64) {
	p.t.Helper()
	line := p.marks("data", ".line"+class)[0]
	for _, at := range [][2]float64{line[0], line[len(line)/2], line[len(line)-1]} {
		near(p.t, "the height of "+class, at[1], w[0]+w[1]*at[0], 0.02)
	}
}

// labelsAreApart checks that no tick comes close to its axis's label.
func (p tab) labelsAreApart() {
	p.t.Helper()
	for _, text := range browsertest.Eval[[]string](p.Page, `[...document.querySelectorAll(".plot:not(#data) .tick.y")].filter((tick) => {
		const label = [...tick.parentNode.querySelectorAll(".label")].at(-1);
		return label.textContent && tick.getBoundingClientRect().left < label.getBoundingClientRect().right + 2;
	}).map((tick) => tick.textContent)`) {
		p.t.Errorf("the tick %s touches its axis's label", text)
	}
}
