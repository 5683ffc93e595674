package explore

import (
	"bytes"
	"fmt"
	"image/gif"
	"math"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/browsertest"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// The rows of threePoints, as the constant, x and y.
var first, second, third = []float64{1, -1, -1}, []float64{1, 2, 2}, []float64{1, 1, 0}

func threePoints(t *testing.T) *Server {
	return serverOf(t, "y ~ x", "x,y\n-1,-1\n2,2\n1,0\n", formula.Options{Priors: []string{"normal(0,1)"}, NoiseSD: 0.3})
}

func TestPage(t *testing.T) {
	browser := browsertest.Start(t)

	t.Run("the panels show the posterior", func(t *testing.T) {
		p := openTab(t, browser, threePoints(t))
		p.shows(1, 0.3, first, second, third)
		p.ellipsesAre("prior", newTextbook(2, 1, 0.3, first, second))
		for _, w := range p.marks("likelihood", ".strip")[0] { // the widest strip holds 99%
			near(t, "the strip's distance from the third row", math.Abs(w[0]+w[1]), 2.5758*0.3, 0.005)
		}
		for k := range draws {
			class := fmt.Sprintf(".draw-%d", k)
			p.lineIs(class, p.marks("posterior", class)[0][0])
		}
		p.mouse(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, p.pixel("posterior", 0, 1)[0], p.pixel("posterior", 0, 1)[1]))
		p.lineIs(".probe", [2]float64{0, 1})
	})

	t.Run("the mouse adds, drags and removes", func(t *testing.T) {
		p := openTab(t, browser, threePoints(t))
		from, to := p.pixel("data", 0, 1), p.pixel("data", 0.5, 1.5)
		p.mouse(chromedp.MouseClickXY(from[0], from[1]))
		p.shows(1, 0.3, first, second, third, []float64{1, 0, 1})
		p.mouse(chromedp.DragAndDropXY(from[0], from[1], to[0], to[1], 4))
		p.shows(1, 0.3, first, second, third, []float64{1, 0.5, 1.5})
		p.Wait(fmt.Sprint("performance.now() > ", browsertest.Eval[float64](p.Page, "performance.now()")+700))
		at := p.pixel("data", 2, 2)
		p.mouse(chromedp.MouseClickXY(at[0], at[1]), chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(2)))
		p.shows(1, 0.3, first, third, []float64{1, 0.5, 1.5})
		p.press("#clear")
		p.shows(1, 0.3)
		for range 4 {
			p.press("#undo")
		}
		p.shows(1, 0.3, first, second, third)
	})

	t.Run("the keyboard does all that too", func(t *testing.T) {
		p := openTab(t, browser, threePoints(t))
		limits := sceneOf(t, p.server, firstState(t, p.server)).DataLimits
		across, up, middle := (limits[0][1]-limits[0][0])/50, (limits[1][1]-limits[1][0])/50, (limits[1][0]+limits[1][1])/2
		p.keys("#data", kb.ArrowUp+kb.Enter)
		p.shows(1, 0.3, first, second, third, []float64{1, 0.5, middle + up})
		p.keys("#data", "pp"+strings.Repeat(kb.ArrowRight, 5))
		p.shows(1, 0.3, first, second, []float64{1, 1 + 5*across, 0}, []float64{1, 0.5, middle + up})
		p.keys("#data", "n"+kb.Delete)
		p.keys("#scrub", kb.ArrowLeft)
		p.shows(1, 0.3, first, second)
		p.keys("#prior-sd", kb.Home)
		p.keys("#noise", kb.End)
		p.shows(p.number("#prior-sd-value"), p.number("#noise-value"), first, second)
		if sd := p.number("#prior-sd-value"); sd >= 0.1 {
			t.Errorf("the prior's sd at its lowest is %v", sd)
		}
		p.keys("#posterior", kb.ArrowLeft+kb.ArrowUp)
		p.lineIs(".probe", p.marks("posterior", ".probe")[0][0])
	})

	t.Run("a finger does it on a phone", func(t *testing.T) {
		p := openTab(t, browser, threePoints(t), browsertest.Phone())
		if browsertest.Eval[bool](p.Page, "document.documentElement.scrollWidth > 360") {
			t.Error("the page is wider than the phone")
		}
		p.touch(p.pixel("data", 0, 1))
		p.shows(1, 0.3, first, second, third, []float64{1, 0, 1})
		p.touch(p.pixel("data", 2, 2), p.pixel("data", 2, 1.5), p.pixel("data", 2, 0.5))
		p.shows(1, 0.3, first, []float64{1, 2, 0.5}, third, []float64{1, 0, 1})
		p.press("#remove")
		p.shows(1, 0.3, first, third, []float64{1, 0, 1})
		p.Picture("phone")
	})

	t.Run("it steps, plays and saves", func(t *testing.T) {
		p := openTab(t, browser, threePoints(t))
		p.press("#first")
		p.press("#next")
		p.shows(1, 0.3, first)
		p.Click("#play")
		p.Wait(`document.querySelector("#position").textContent === "3 of 3 rows" && document.querySelector("#play").textContent === "Play"`)
		p.press("#back")
		if svg := p.Download("#save-svg", "blr-row-2.svg"); !bytes.Contains(svg, []byte("Likelihood")) {
			t.Errorf("saved %.200q", svg)
		}
		if film, err := gif.DecodeAll(bytes.NewReader(p.Download("#save-gif", "blr-updates.gif"))); err != nil || len(film.Image) != 3 {
			t.Errorf("saved a GIF that is not three frames: %v", err)
		}
	})

	t.Run("it loads a file, whose names stay text", func(t *testing.T) {
		p := openTab(t, browser, New())
		p.says("#position", "2 of 30 rows")
		p.Picture("example")
		const name = "<img src=x onerror=alert(1)>"
		table := "row;" + name + ";Größe (m)\r\n1;5,0;5\r\n2;2,0;4\r\n3;4,0;4\r\n4;1,0;2\r\n5;3,0;5\r\n6;2,5;NA\r\n7;3kg;1\r\n"
		p.load("mine.csv", table)
		p.says("#problem", "mine.csv:8")
		p.press(`#remedies [name="skip bad"]`)
		p.says("#coefficients", name+"0.60−0.30 to 1.50")
		p.says("#data", "Größe (m)")
		p.says("#notes", "skipped for a missing or bad value: 2")
		p.says("#evidence-value", "none")
		if n := browsertest.Eval[int](p.Page, `document.querySelectorAll("main img, #file-columns img").length`); n > 0 {
			t.Errorf("a name became %d elements", n)
		}
	})

	t.Run("axes follow the posterior until they are zoomed", func(t *testing.T) {
		p := openTab(t, browser, threePoints(t))
		width := func() float64 { return p.pixel("posterior", 1, 0)[0] - p.pixel("posterior", 0, 0)[0] }
		narrow := width()
		p.press("#zoom-in")
		p.press("#first")
		near(t, "the zoom", width()/narrow, 2, 0.02)
		p.press("#follow")
		if width() > narrow/2 {
			t.Errorf("a unit takes %v pixels for the prior, and %v for the posterior", width(), narrow)
		}
	})

	t.Run("an exact fit is a point, with a table that can be read", func(t *testing.T) {
		p := openTab(t, browser, serverOf(t, "y ~ x + z", "x,z,y\n0.1,3,0.21\n0.2,1,0.42\n0.3,4,0.63\n0.7,1,1.47\n0.9,5,1.89\n", formula.Options{}))
		at := p.marks("posterior", ".dots")[0][0]
		near(t, "the weight of x", at[0], 2.1, 0.01)
		near(t, "the weight of z", at[1], 0, 0.01)
		p.labelsAreApart()
		p.is(`$("coefficients").innerText`, "(Intercept)\t0\texact fit\nx\t2.1\texact fit\nz\t0\texact fit")
		p.is(`$("coefficients").rows[0].offsetHeight === $("coefficients").rows[1].offsetHeight`, true)
		p.Picture("exact")
	})

	t.Run("real rows in real units", func(t *testing.T) {
		p := openTab(t, browser, serverOf(t, "body_mass_g ~ flipper_length_mm + bill_depth_mm + species", realTable(t, "penguins.csv"), formula.Options{}))
		p.says("#position", "342 of 342 rows")
		p.keys("#predictor", kb.ArrowDown)
		p.says("#data", "bill_depth_mm")
		p.says("#notes", "flipper_length_mm = 201, species = Adelie")
		p.labelsAreApart()
		p.Picture("penguins")
		p.press("#first")
		p.says("#posterior", "Flat")
	})
}
