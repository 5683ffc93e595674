package server

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/blr-go/blr/internal/browsertest"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// mainPath goes from an empty server to a model and a bandit, by what the pages say to do.
func mainPath(t *testing.T, browser *browsertest.Browser) {
	s := start(t, func(c *Config) { c.Token = token })
	p, variable := s.open(browser, "/"), "BLR_TOKEN="+token
	p.says("#sign-in", "token")
	p.Type("#token", token+kb.Enter)
	p.runs("#create-model", "", variable)
	p.runs("#create-bandit", "", variable)
	p.holds("the token stays out of sight", fmt.Sprintf(`!document.body.textContent.includes(%q)`, token))

	p.Click("#all-models a")
	p.runs("#teach", five, variable)
	p.says("#weights", "2.2", "0.6")
	s.want(200, "POST /v1/models/first/learn", five)
	p.says("#rows", "10")
	p.says("#scored", "5 rows scored")
	slope := p.marks(".weight[data-key=x]", ".dots")[0][0]
	wantNear(t, "the rows at the slope's dot", slope[0], 10, 0.01)
	wantNear(t, "the slope", slope[1], 0.6, 0.01)
	p.Click("#weight-list button")
	p.says("#drawn", "1 of 2")
	p.Picture("model")

	p.Click("h1 a")
	p.Click("#all-bandits a")
	p.runs("#choose", "", variable)
	p.runs("#reward", "", variable)
	p.says("#choices", "1")
	p.says("#arm-notes", "chosen at random")
	p.Picture("bandit")
}

func TestThePagesInFirefox(t *testing.T) { mainPath(t, browsertest.StartFirefox(t)) }

func TestThePages(t *testing.T) {
	browser := browsertest.Start(t)
	t.Run("from an empty server", func(t *testing.T) { mainPath(t, browser) })

	t.Run("a bandit is listed and shown", func(t *testing.T) {
		s := start(t)
		p := s.open(browser, "/")
		p.says("#no-bandits", "curl")
		p.fits("empty")
		s.nudge()
		s.create(`{"formula": "a_long_name_for_a_response ~ another_long_name + x"}`)
		p.says("#all-bandits", "early, late, <b>never</b>", "300")
		p.fits("index")
		p.Click("#all-bandits a")
		s.want(200, "POST /v1/bandits/b/choose", `[{"features": {"hour": 0}}, {"features": {"hour": 0}}, {"features": {"hour": 0}}, {"features": {"hour": 23}}]`)
		p.says("[data-key=early]", "early1002.", "100%75.0%")
		p.says("[data-key=late]", "late100−2.", "0%25.0%")
		p.says("#arms", "<b>never</b>")
		p.fits("bandit")
		p.Type("#features input", kb.End+strings.Repeat(kb.Backspace, 3)+"19"+kb.Enter)
		p.says("[data-key=late]", "100%25.0%")
		p.Click("#usual")
		p.says("[data-key=early]", "100%75.0%")
	})

	t.Run("a formula's features take text", func(t *testing.T) {
		s := start(t)
		s.banners()
		p := s.open(browser, "/bandits/b")
		p.says("#about", "yes or no", "~ device + hour")
		p.fits("formula-bandit")
		p.Type("#features label:first-child input", "phone")
		p.Type("#features label:last-child input", "noon"+kb.Enter)
		p.says("#refusal", "hour", "text")
		p.Type("#features label:last-child input", kb.End+strings.Repeat(kb.Backspace, 4)+"9"+kb.Enter)
		p.says("[data-key=small]", "100%")
	})

	t.Run("names stay text in a command", func(t *testing.T) {
		s := start(t)
		s.want(201, "PUT /v1/bandits/b", `{"features": ["it's $(false) \"so\""]}`)
		p := s.open(browser, "/bandits/b?at=1&at=2")
		p.runs("#add-arm", "")
		p.says("#reward", "first")
		p.fits("new-bandit")
		p.runs("#choose", "")
		p.runs("#reward", "")
	})

	t.Run("a wrong token gets another try", func(t *testing.T) {
		s := start(t, func(c *Config) { c.Token = token }).create(`{"formula": "y ~ x"}`)
		p := s.open(browser, "/models/m")
		for _, wrong := range []string{"“" + token + "”", "wrong"} {
			p.says("#sign-in", "token")
			browsertest.Eval[bool](p.Page, `document.querySelector("#refused").hidden = true`)
			p.Type("#token", wrong+kb.Enter)
			p.says("#refused", "not this server's token")
			p.lacks("#notice")
		}
		p.fits("token")
		p.Type("#token", token+kb.Enter)
		p.says("#teach", "curl")
		p.lacks("#sign-in")
	})

	t.Run("a click and the focus outlast an update", func(t *testing.T) {
		s := start(t).create(`{"formula": "y ~ x"}`)
		p := s.open(browser, "/")
		p.says("#all-models", "y ~ x")
		at := browsertest.Eval[[2]float64](p.Page, `{const box = document.querySelector("#all-models a").getBoundingClientRect(); [box.x + 4, box.y + 8]}`)
		p.Do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, at[0], at[1], chromedp.ButtonLeft, chromedp.ClickCount(1)))
		s.learn(five)
		s.want(201, "PUT /v1/models/n", `{"formula": "y ~ z"}`)
		p.says("#all-models", "y ~ x5", "y ~ z")
		p.holds("the link has the focus", `document.activeElement.pathname === "/models/m"`)
		p.Do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, at[0], at[1], chromedp.ButtonLeft, chromedp.ClickCount(1)))
		p.says("#rows", "5")
	})

	t.Run("a stall is told, and soon forgotten", func(t *testing.T) {
		s := start(t).create(`{"formula": "y ~ x + kind"}`)
		s.learn(objects(0, 5))
		var stall sync.RWMutex
		proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(s.url)))
		front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			stall.RLock()
			defer stall.RUnlock()
			proxy.ServeHTTP(w, r)
		}))
		defer front.Close()
		p := tab{browser.Open(t, front.URL+"/models/m", browsertest.Phone()), t}
		p.says("#rows", "5")
		stall.Lock()
		resume := sync.OnceFunc(stall.Unlock)
		defer resume()
		p.says("#notice", "slow to answer")
		p.holds("the notice is in view at the end of the page", `{
			scrollTo(0, 1e6);
			const box = document.querySelector("#notice").getBoundingClientRect();
			scrollY > 0 && box.top >= 0 && box.bottom <= innerHeight}`)
		p.fits("stall")
		// The page's clock jumps by 30 s, and its pauses are noted.
		browsertest.Eval[any](p.Page, `{
			const [now, later] = [performance.now.bind(performance), setTimeout];
			window.pauses = [];
			performance.now = () => now() + 30000;
			window.setTimeout = (task, pause, ...rest) => (task.name === "follow" && pauses.push(pause), later(task, pause, ...rest));
			null}`)
		resume()
		p.lacks("#notice")
		s.learn(objects(6, 8))
		p.says("#rows", "7")
		p.Wait(`pauses.length`)
		p.holds("the pause after the stall is short", `pauses[0] < 5000`)
		front.Close()
		p.says("#notice", "does not answer", "keeps trying")
	})

	t.Run("skipped rows and a full disk are told", func(t *testing.T) {
		s := start(t, func(c *Config) { c.MaxDisk = 128 << 10 }).create(`{"formula": "y ~ x"}`)
		p := s.open(browser, "/models/m")
		const blank = `[{"x": null, "y": 1}, {"x": 2, "y": null}]`
		s.learn(blank)
		p.says("#warnings", "every row so far was skipped")
		p.says("#skipped", "2 skipped")
		p.fits("skipped")
		s.learn(line(100, 2))
		p.lacks("#warnings")
		s.learn(blank)
		s.learn(blank)
		p.says("#warnings", "every row of the last 2 requests was skipped")
		for i := range 500 {
			if s.send("POST /v1/models/m/learn", strings.NewReader(line(500, 2)), "Idempotency-Key", fmt.Sprint(i)).status != 200 {
				break
			}
		}
		p.says("#notice", "disk", "full")
		p.fits("full")
		s.open(browser, "/").says("#notice", "disk")
	})
}
