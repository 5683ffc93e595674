package explore

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/blr-go/blr/internal/browsertest"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// watchDrag collects, for each redraw, the milliseconds from the pointer event
// that it answers until the browser has painted. The dragged point is drawn
// with the posterior that it gave, so its place tells which event that was.
const watchDrag = `{
	const panel = document.getElementById("data"), area = panel.querySelector(".area");
	const left = panel.getBoundingClientRect().left + Number(area.getAttribute("x"));
	const moved = new Map(), painted = new MessageChannel();
	window.delays = [];
	addEventListener("pointerrawupdate", (event) => moved.set(Math.round(event.clientX), event.timeStamp), true);
	painted.port1.onmessage = ({data}) => delays.push(performance.now() - data);
	new MutationObserver(() => {
		const x = Math.round(left + parseFloat(area.querySelector(".held")?.getAttribute("d").slice(1)));
		if (moved.has(x)) painted.port2.postMessage(moved.get(x));
		moved.delete(x);
	}).observe(area, {subtree: true, attributes: true});
}`

// BenchmarkDrag drags a point in Chromium, a move for each frame that the page
// takes, and reports how far the picture lags and how often it changes.
func BenchmarkDrag(b *testing.B) {
	browser := browsertest.Start(b)
	for _, c := range []struct {
		text string
		rows int
	}{{"y ~ u", 30}, {"y ~ u + v", 1000}, {"y ~ bs(u, 18, -5, 5) + v", 20_000}, {"y ~ u", maxRows}, {"y ~ bs(u, 98, -5, 5) + v", maxRows}} {
		b.Run(fmt.Sprint(c.text, "/", c.rows), func(b *testing.B) {
			table, _ := randomTable(c.rows)
			p := openTab(b, browser, serverOf(b, c.text, table, knownNoise))
			at := p.pixel("data", 0, 0)
			event := func(kind input.DispatchMouseEventType, step int) chromedp.Action[chromedp.Void] {
				return chromedp.MouseEvent(kind, math.Round(at[0])+float64(step%100), at[1], chromedp.ButtonLeft, chromedp.ClickCount(1))
			}
			p.mouse(event(input.DispatchMouseEventTypeMousePressed, 0), event(input.DispatchMouseEventTypeMouseMoved, 50))
			browsertest.Eval[any](p.Page, watchDrag)
			for step := 0; b.Loop(); step++ {
				p.Do(event(input.DispatchMouseEventTypeMouseMoved, step))
			}
			p.settle()
			delays := browsertest.Eval[[]float64](p.Page, "delays")
			if len(delays) == 0 {
				b.Fatal("the drag redrew nothing")
			}
			slices.Sort(delays)
			b.ReportMetric(delays[len(delays)/2], "median-ms")
			b.ReportMetric(delays[len(delays)*95/100], "p95-ms")
			b.ReportMetric(float64(len(delays))/b.Elapsed().Seconds(), "redraws/s")
		})
	}
}
