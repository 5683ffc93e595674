package server

import (
	"fmt"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/browsertest"
)

func TestProgressScoresEachRowBeforeLearningIt(t *testing.T) {
	s := start(t).create(`{"formula": "y ~ x + kind"}`)
	for from := 0; from < 2000; from += 10 {
		s.learn(objects(from, from+10))
	}
	got := decode[struct {
		Score struct {
			Scored         int
			Coverage, RMSE float64
		}
		History []moment
	}](s.want(200, "GET /v1/models/m/progress", ""))
	wantNear(t, "rows scored", float64(got.Score.Scored), 2000*16/17, 0.02)
	wantNear(t, "coverage", got.Score.Coverage, 0.95, 0.02)
	wantNear(t, "RMSE", got.Score.RMSE, 1, 0.07)
	if n := len(got.History); n < 20 || n > 50 {
		t.Fatalf("the history has %d moments", n)
	}
	want := must(fit("y ~ x + kind", formula.Options{}, objects(0, 20)).Fit().Summary(0.95))
	wantNear(t, "the slope's error after two requests", got.History[1].Coefficients[1].StdError, float64(want.Coefficients[1].StdError), 1e-12)
}

func TestTheLivePage(t *testing.T) {
	browser := browsertest.Start(t)
	says := func(selector, text string) string {
		return fmt.Sprintf(`document.querySelector(%q)?.textContent.includes(%q)`, selector, text)
	}
	submit := func(p *browsertest.Page, input, text, button string) {
		browsertest.Eval[string](p, fmt.Sprintf(`document.querySelector(%q).value = %q`, input, text))
		p.Click(button)
	}

	t.Run("weights narrow", func(t *testing.T) {
		s := start(t).create(`{"formula": "y ~ x + kind"}`)
		p := browser.Open(t, s.url)
		p.Wait(says("#models", "y ~ x + kind"))
		p = browser.Open(t, s.url+browsertest.Eval[string](p, `document.querySelector("#models a").pathname`))
		p.Wait(says("#warnings", "no rows have been learned"))
		for from, to := 0, 8; to < 3000; from, to = to, to+1+to/8 {
			s.learn(objects(from, to))
		}
		rows, _ := s.model().Rows()
		p.Wait(says("#rows", fmt.Sprintf("%d,%03d", rows/1000, rows%1000)))
		p.Picture("live")
		// The band's outline starts and ends at the latest row, and turns at the first.
		heights := browsertest.Eval[[2]float64](p, `(() => {
			const ys = document.querySelectorAll(".weight .band")[1].getAttribute("d").match(/[-\d.]+(?=[LZ])/g).map(Number);
			return [ys[ys.length / 2 - 1] - ys[ys.length / 2], ys[0] - ys.at(-1)];
		})()`)
		if first, last := heights[0], heights[1]; !(last > 0 && first > 5*last) {
			t.Errorf("the slope's band goes from %v pixels to %v", first, last)
		}
		coverage := decode[struct{ Score score }](s.want(200, "GET /v1/models/m/progress", "")).Score.Coverage
		if got, want := p.Text("#covered"), fmt.Sprintf("%.1f%%", 100*coverage); got != want {
			t.Errorf("the page's coverage is %s, want %s", got, want)
		}
		p.Wait(`document.querySelector(".line.coverage").getAttribute("d").split("L").length > 20`)
		s.stop()
		p.Wait(says("#error", "does not answer"))
	})

	t.Run("a token, groups and a phone", func(t *testing.T) {
		s := start(t, func(c *Config) { c.Token = token }).create(`{"formula": "y ~ x + kind", "by": "shop"}`)
		s.learn(strings.ReplaceAll(objects(0, 300), `"c"`, `"<b>c</b>"`))
		p := browser.Open(t, s.url+"/models/m?group=s0", browsertest.Phone())
		p.Wait(`!document.querySelector("#sign-in").hidden`)
		submit(p, "#token", "wrong", "#sign-in button")
		p.Wait(says("#error", "not this server's token"))
		submit(p, "#token", token, "#sign-in button")
		p.Wait(says("#groups", "s0 has"))
		submit(p, "#keys input", "s2", "#show")
		p.Wait(says("#groups", "s2 has"))
		p.Wait(says("#weights", "kind[a]") + ` && ` + says("#model", "kind[b]"))
		s.learn(`{"x": 1, "y": 1, "shop": "s2", "kind": "z<i>"}`)
		p.Wait(says("#weights", "kind[z<i>]"))
		p.Picture("phone")
		if browsertest.Eval[bool](p, `document.documentElement.scrollWidth > 360`) {
			t.Error("the page is wider than a phone")
		}
	})
}
