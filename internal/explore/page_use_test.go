package explore

import (
	"math"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/browsertest"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// TestPageAtItsEdges goes where the lessons do not.
func TestPageAtItsEdges(t *testing.T) {
	browser := browsertest.Start(t)

	t.Run("one row determines neither weight of a flat prior", func(t *testing.T) {
		p := openTab(t, browser, New())
		p.keys("#prior-kind", kb.ArrowDown)
		p.press("#back")
		p.says("#position", "1 of 30 rows")
		p.is(`$("coefficients").innerText`, "(Intercept)\t–\tundetermined\nx\t–\tundetermined")
		p.Picture("one-row")
	})

	t.Run("a far outlier's strip is said to lie outside", func(t *testing.T) {
		table, _ := randomTable(2000)
		p := openTab(t, browser, serverOf(t, "y ~ u + v", table, knownNoise))
		p.keys("#data", kb.Enter)
		p.says("#likelihood", "Nearly level")
		p.keys("#data", strings.Repeat(kb.ArrowUp, 20)+kb.Enter)
		p.says("#likelihood", "outside")
		p.Picture("outlier")
	})

	t.Run("lines that wait for their level say so", func(t *testing.T) {
		p := openTab(t, browser, serverOf(t, "y ~ x + g", "x,g,y\n1,a,2\n2,a,5\n3,a,5\n1,b,7\n2,b,7\n3,b,9\n4,b,9\n", formula.Options{}))
		p.keys("#across", kb.Home)
		p.keys("#up", kb.ArrowUp)
		p.keys("#scrub", strings.Repeat(kb.ArrowLeft, 4))
		p.says("#data", "g = b")
	})

	t.Run("undo takes back the arrows, and then the drag", func(t *testing.T) {
		p := openTab(t, browser, threePoints(t))
		from, to := p.pixel("data", 1, 0), p.pixel("data", 0.5, 1.5)
		p.mouse(chromedp.DragAndDropXY(from[0], from[1], to[0], to[1], 4))
		p.keys("#data", strings.Repeat(kb.ArrowUp, 5))
		p.press("#undo")
		p.shows(1, 0.3, first, second, []float64{1, 0.5, 1.5})
		p.press("#undo")
		p.shows(1, 0.3, first, second, third)
	})

	t.Run("buttons keep the focus", func(t *testing.T) {
		p := openTab(t, browser, New())
		p.Download("#save-svg", "blr-row-2.svg")
		p.settle()
		p.is("document.activeElement.id", "save-svg")
		for _, id := range []string{"clear", "undo"} {
			p.keys("#"+id, kb.Enter+kb.Enter) // the second finds nothing to do
			p.is("document.activeElement.id", id)
			p.is("document.activeElement.ariaDisabled", "true")
		}
	})

	t.Run("on a phone, the player is reached without scrolling and hides no focus", func(t *testing.T) {
		p := openTab(t, browser, New(), browsertest.Phone())
		browsertest.Eval[any](p.Page, `{document.getElementById("clear").focus(); scrollTo(0, 250)}`)
		for _, id := range []string{"first", "back", "play", "next", "last", "scrub"} {
			p.mouse(chromedp.KeyEvent(kb.Tab))
			p.is("document.activeElement.id + ' at ' + scrollY", id+" at 250")
		}
		browsertest.Eval[any](p.Page, `scrollBy(0, document.getElementById("undo").getBoundingClientRect().bottom - innerHeight + 5)`)
		p.keys("#undo", "")
		p.is(`$("undo").getBoundingClientRect().bottom <= $("player").getBoundingClientRect().top`, true)
		p.load("days.csv", "day,sales\n01/02/2024,5\n03/02/2024,9\n")
		p.is(`document.documentElement.scrollWidth <= 360 && $("problem").getBoundingClientRect().top >= 0`, true)
		p.Picture("phone-message")
	})
}

func TestMainPathInFirefox(t *testing.T) {
	p := openTab(t, browsertest.StartFirefox(t), threePoints(t))
	p.shows(1, 0.3, first, second, third)
	at := p.pixel("data", 0, 1)
	p.ClickAt(at[0], at[1])
	p.settle()
	added := p.marks("data", ".newest")[0][0] // Firefox clicks on whole pixels
	near(t, "the new point's distance from the click", math.Hypot(added[0], added[1]-1), 0, 0.05)
	p.shows(1, 0.3, first, second, third, []float64{1, added[0], added[1]})
	p.keys("#data", "p"+kb.Delete)
	p.press("#back")
	p.shows(1, 0.3, first, second)
	p.press("#undo")
	p.says("#position", "4 of 4 rows")

	p.load("flats.csv", flats+"1,2,3,4,5\n")
	p.press(`#remedies [name="skip bad"]`)
	p.fit("price ~ area + age")
	p.says("#position", "6 of 6 rows")
	p.keys("#prior-sd", kb.End)
	p.is(`$("prior-kind").value`, "normal")
	p.marks("posterior", ".mass")
	p.is(`$("problem").hidden`, true)
	p.Picture("firefox")
}
