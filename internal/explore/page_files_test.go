package explore

import (
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/browsertest"
	"github.com/chromedp/chromedp/kb"
)

const flats = "area,age,floor,price\n50,10,1,200\n70,30,4,240\n90,5,2,390\n60,40,3,170\n80,20,1,310\n45,15,5,180\n"

// TestPageKeepsTheUsersWork changes files and formulas under a user's edits and settings.
func TestPageKeepsTheUsersWork(t *testing.T) {
	browser := browsertest.Start(t)
	worked := func(t *testing.T) tab {
		p := openTab(t, browser, serverOf(t, "price ~ area", flats, formula.Options{}))
		p.fit("price ~ area + age")
		p.keys("#prior-sd", kb.End)
		p.keys("#data", kb.Enter)
		p.says("#position", "7 of 7 rows")
		p.is(`$("prior-kind").value`, "normal")
		return p
	}

	t.Run("a file that does not open leaves the page as it was", func(t *testing.T) {
		p := worked(t)
		before := p.everything()
		p.load("bad.csv", "u,v\n1,2\n3,4,5,6\n5,9\n7,7\n")
		p.says("#problem", "bad.csv:3")
		p.is(`$("formula").value + " in " + $("file").selectedOptions[0].text`, "price ~ area + age in table.csv")
		p.Picture("bad-file")
		p.press("#dismiss")
		if after := p.everything(); after != before {
			t.Errorf("the page says\n%s\nand said\n%s", after, before)
		}
		p.press("#undo")
		p.says("#position", "6 of 6 rows")
	})

	t.Run("another formula keeps the edits and the prior", func(t *testing.T) {
		p := worked(t)
		evidence, sd := p.Text("#evidence-value"), p.Text("#prior-sd-value")
		p.fit("price ~ age + area")
		p.says("#evidence-value", evidence)
		p.fit("price ~ area + age + floor")
		p.says("#position", "7 of 7 rows")
		p.fit("log(price) ~ area")
		p.says("#position", "6 of 6 rows")
		p.says("#set-aside", "price ~ area + age + floor")
		p.says("#prior-sd-value", sd)
		p.Picture("set-aside")
		p.fit("price ~ area + age")
		p.says("#evidence-value", evidence)
		p.is(`$("set-aside").checkVisibility()`, false)
		p.press("#undo")
		p.says("#position", "6 of 6 rows")
	})

	t.Run("each file comes back as it was left", func(t *testing.T) {
		p := worked(t)
		before := p.everything()
		p.keys("#file", kb.ArrowDown)
		p.says("#position", "2 of 30 rows")
		p.keys("#data", kb.Enter)
		p.keys("#file", kb.ArrowUp)
		if after := p.everything(); after != before {
			t.Errorf("the page says\n%s\nand said\n%s", after, before)
		}
		p.keys("#file", kb.ArrowDown)
		p.says("#position", "3 of 31 rows")
	})

	t.Run("the error of a formula stays as long as the formula", func(t *testing.T) {
		p := openTab(t, browser, New())
		p.keys("#formula", kb.End+"x"+kb.Enter)
		p.press("#next")
		p.says("#position", "3 of 30 rows")
		p.is(`$("problem").checkVisibility()`, true)
		p.says("#problem", `no column "xx"`)
		p.press("#dismiss")
		p.is(`$("formula").value`, "y ~ x")
		p.is(`document.activeElement.id`, "formula")
	})

	t.Run("a message offers the controls that it names", func(t *testing.T) {
		p := openTab(t, browser, New())
		p.load("days.csv", "day,sales\n01/02/2024,5\n03/02/2024,9\n04/02/2024,12\n07/02/2024,17\n")
		p.says("#problem", "“Date order”")
		if text := p.Text("#problem"); strings.Contains(text, "--") || strings.Contains(text, "Options.") {
			t.Errorf("the message is %q", text)
		}
		p.Picture("remedy")
		p.keys(`#remedies [name="date order"]`, "dmy"+kb.Enter)
		p.is(`$("problem").hidden`, true)
		p.says("#columns", "day, sales")

		// By least squares, the line starts at 5.22 on the first day.
		p.says("#notes", "day counts in days since 2024-02-01")
		p.says("#coefficients", "(Intercept)5.2")
		p.Picture("dates")
		p.fit("sales ~ poly(day, 2)")
		p.is(`$("problem").hidden`, true)
	})

	t.Run("penguins", func(t *testing.T) {
		p := openTab(t, browser, New())
		p.load("penguins.csv", realTable(t, "penguins.csv"))
		p.says("#columns", "species, island, bill_length_mm, bill_depth_mm, flipper_length_mm, body_mass_g, sex, year")
		for _, text := range []string{"body_mass_g ~ flipper_length_mm + species", "body_mass_g ~ flipper_length_mm + species * sex"} {
			p.fit(text)
			p.keys("#scrub", kb.Home+kb.PageUp) // a tenth of the way
			p.is(`$("problem").hidden`, true)
			p.marks("posterior", ".mass")
		}
		p.Picture("penguins")

		p.press("#clear")
		p.keys("#data", kb.Enter+strings.Repeat(kb.ArrowRight+kb.ArrowUp, 4)+kb.Enter)
		p.keys("#prior-kind", kb.Home)
		svg := string(p.Download("#save-svg", "blr-row-2.svg"))
		for _, want := range []string{"weight of " + browsertest.Eval[string](p.Page, `document.getElementById("up").value`), "band for the mean"} {
			if !strings.Contains(svg, want) {
				t.Errorf("the saved figure lacks %q", want)
			}
		}
	})

	t.Run("a panic is not blamed on the connection", func(t *testing.T) {
		s := New()
		p := openTab(t, browser, s)
		quietLog(t)
		s.mu.Lock()
		s.sources[0] = &source{opening: s.sources[0].opening}
		s.mu.Unlock()
		p.press("#next")
		p.says("#problem", "a bug in blr")
		p.says("#position", "2 of 30 rows")
	})
}
