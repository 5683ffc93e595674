package browsertest

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"golang.org/x/net/websocket"
)

// preferences keep Firefox off the network: no name resolves, and it probes nothing.
// The last two spare it some processes.
const preferences = `
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.trr.mode", 5);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("browser.region.update.enabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("dom.push.connection.enabled", false);
user_pref("fission.autostart", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
`

type object = map[string]any

// A firefox is a session of WebDriver BiDi, which carries one command at a time.
type firefox struct {
	socket *websocket.Conn
	sent   int
}

// StartFirefox runs Firefox until the test ends. Its pages must be used from
// one goroutine, at addresses that need no name resolved.
func StartFirefox(t testing.TB) *Browser {
	t.Helper()
	const origin = "http://127.0.0.1"
	path, profile := find(t, "firefox-esr"), t.TempDir()
	check(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(preferences), 0o666))
	cmd := exec.Command(path, "--headless", "--no-remote", "--profile", profile,
		"--remote-debugging-port", "0", "--remote-allow-origins", origin, "about:blank")
	cmd.Env = append(os.Environ(), "HOME="+profile, "MOZ_CRASHREPORTER_DISABLE=1")
	// Its children inherit this pipe, so Wait returns only once none can write to the profile.
	cmd.Stderr, cmd.WaitDelay = io.Discard, patience
	check(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })

	var server struct {
		Port int `json:"ws_port"`
	}
	for start := time.Now(); server.Port == 0; time.Sleep(20 * time.Millisecond) {
		text, _ := os.ReadFile(filepath.Join(profile, "WebDriverBiDiServer.json"))
		if json.Unmarshal(text, &server) != nil && time.Since(start) > 2*patience {
			t.Fatalf("%s did not start", path)
		}
	}
	socket, err := websocket.Dial(fmt.Sprintf("ws://127.0.0.1:%d/session", server.Port), "", origin)
	check(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	f := &firefox{socket: socket}
	f.call(t, "session.new", object{"capabilities": object{}})
	f.call(t, "session.subscribe", object{"events": []string{"log.entryAdded"}})
	return &Browser{f.newTab}
}

// An answer holds the fields that matter here of any command's result.
type answer struct {
	Context          string
	Data             []byte
	Result           remoteValue
	ExceptionDetails *struct{ Text string }
}

func (f *firefox) call(t testing.TB, method string, params object) answer {
	t.Helper()
	a, err := f.try(t, method, params)
	check(t, err)
	return a
}

// try sends a command, and reports the errors that pages log until it is answered.
func (f *firefox) try(t testing.TB, method string, params object) (answer, error) {
	t.Helper()
	f.sent++
	check(t, f.socket.SetDeadline(time.Now().Add(patience)))
	check(t, websocket.JSON.Send(f.socket, object{"id": f.sent, "method": method, "params": params}))
	for {
		var m struct {
			ID             int
			Error, Message string
			Params         struct{ Level, Text string }
			Result         answer
		}
		check(t, websocket.JSON.Receive(f.socket, &m))
		switch {
		case m.Params.Level == "error":
			t.Errorf("in the page: %s", m.Params.Text)
		case m.Error != "":
			return answer{}, fmt.Errorf("%s: %s: %s", method, m.Error, m.Message)
		case m.ID == f.sent:
			return m.Result, nil
		}
	}
}

type firefoxTab struct {
	t       testing.TB
	browser *firefox
	id      string
}

func (f *firefox) newTab(t testing.TB) tab {
	t.Helper()
	b := firefoxTab{t, f, f.call(t, "browsingContext.create", object{"type": "tab"}).Context}
	t.Cleanup(func() { b.call("browsingContext.close", object{}) })
	b.call("browsingContext.setViewport", object{"viewport": object{"width": width, "height": height}})
	return b
}

func (b firefoxTab) call(method string, params object) answer {
	b.t.Helper()
	params["context"] = b.id
	return b.browser.call(b.t, method, params)
}

func (b firefoxTab) navigate(url string) {
	b.call("browsingContext.navigate", object{"url": url, "wait": "complete"})
}

func (b firefoxTab) picture() []byte {
	return b.call("browsingContext.captureScreenshot", object{"origin": "document"}).Data
}

func (b firefoxTab) evaluate(expression string) (json.RawMessage, error) {
	b.t.Helper()
	a, err := b.browser.try(b.t, "script.evaluate", object{"expression": expression, "target": object{"context": b.id}, "awaitPromise": true})
	if err != nil {
		return nil, err
	}
	if a.ExceptionDetails != nil {
		return nil, fmt.Errorf("%s: %s", expression, a.ExceptionDetails.Text)
	}
	return json.Marshal(a.Result)
}

func (b firefoxTab) act(device string, actions ...object) {
	b.t.Helper()
	b.call("input.performActions", object{"actions": []object{{"type": device, "id": device, "actions": actions}}})
}

func (b firefoxTab) click(x, y float64) {
	b.act("pointer", object{"type": "pointerMove", "x": x, "y": y},
		object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0})
}

// webDriverKeys respells chromedp's keys.
var webDriverKeys = strings.NewReplacer(
	kb.Backspace, "\uE003", kb.Tab, "\uE004", kb.Enter, "\uE006", kb.Escape, "\uE00C", kb.End, "\uE010", kb.Home, "\uE011",
	kb.ArrowLeft, "\uE012", kb.ArrowUp, "\uE013", kb.ArrowRight, "\uE014", kb.ArrowDown, "\uE015", kb.Delete, "\uE017")

func (b firefoxTab) keys(keys string) {
	var actions []object
	for _, key := range webDriverKeys.Replace(keys) {
		actions = append(actions, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	b.act("key", actions...)
}

// A remoteValue is how BiDi writes a JavaScript value.
type remoteValue struct {
	Type  string
	Value json.RawMessage
}

// UnmarshalJSON also takes a bare string, which is how an object's keys are written.
func (v *remoteValue) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		v.Value = slices.Clone(text)
		return nil
	}
	type fields remoteValue
	return json.Unmarshal(text, (*fields)(v))
}

// MarshalJSON writes the value as JSON.stringify would.
func (v remoteValue) MarshalJSON() ([]byte, error) {
	switch v.Type {
	case "array":
		var items []remoteValue
		if err := json.Unmarshal(v.Value, &items); err != nil {
			return nil, err
		}
		return json.Marshal(items)
	case "object":
		var pairs [][2]remoteValue
		if err := json.Unmarshal(v.Value, &pairs); err != nil {
			return nil, err
		}
		fields := object{}
		for _, pair := range pairs {
			var key string
			if err := json.Unmarshal(pair[0].Value, &key); err != nil {
				return nil, err
			}
			fields[key] = pair[1]
		}
		return json.Marshal(fields)
	}
	if v.Type == "number" && string(v.Value) == `"-0"` {
		return []byte("0"), nil
	}
	return json.Marshal(v.Value)
}
