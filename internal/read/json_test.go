package read

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

func TestSpellingsOfJSON(t *testing.T) {
	const want = `x g y; 1.234 "a\"é" _; -3 "b" 40`
	for name, text := range map[string]string{
		"lines":          `{"x":1.234,"g":"a\"\u00e9","y":null}` + "\n" + `{"x":-3,"g":"b","y":4e1}`,
		"spaced":         "\n" + ` { "x" : 1.234, "g": "a\"é", "y": NaN }` + "\r\n\r\n" + `{"y": "40", "\u0067": "b", "x": -3}` + "\r\n",
		"fenced":         "```json\n// note\n" + `{"x":1.234,"g":"a\"é"}` + "\n" + `{"x":-3,"g":"b","y":40}` + "\n```\n",
		"commas in text": `{"x":1.234,"g":"a\"é"}` + "\n" + `{"x":"-3,0","g":"b","y":"40,0"}`,
		"key omitted":    `{"x":1.234,"g":"a\"é"}` + "\n" + `{"x":-3,"g":"b","y":40}`,
		"array":          `[{"x":1.234,"g":"a\"é"},` + "\n" + `{"x":-3,"g":"b","y":40}]` + "\n",
		"indented":       "{\n" + `"x":1.234,"g":"a\"é"` + "\n}\n{\n" + `"x":-3,"g":"b","y":40` + "\n}",
	} {
		if got := mustRead(t, text, Options{}); got.String() != want || got.bad != nil {
			t.Errorf("%s: got %v, %q", name, got, got.bad)
		}
	}
}

func TestJSONRowsArePassedOn(t *testing.T) {
	got := mustRead(t, `{"=x":-1.50,"g":"=a","list":[1,"]"],"b":true}`+"\n{}", Options{})
	wantEqual(t, "rows", append([]string{got.header}, got.echoes...), []string{"'=x,g,list,b", `-1.50,'=a,"[1,""]""]",true`, ",,,"})
}

func TestJSONMessages(t *testing.T) {
	for text, want := range map[string][]string{
		`{"x":1}` + "\n\n" + `{"x":2`:        {"in:3:", "not one JSON object"},
		`{"x":1}` + "\n" + `{"x":"many"}`:    {"in:2:", `column "x"`, `"many"`},
		`{"x":1,"x":2}`:                      {"in:1:", "twice"},
		`[{"x":1},{"x":"many"}]`:             {"object 2", `"many"`},
		`[{"x":1},{"x":2}`:                   {"cut short"},
		`[{"x":1},{x:2}]`:                    {"object 2", "not valid JSON"},
		`{"x":1.5}` + "\n" + `{"x":"1,234"}`: {"in:2:", "ambiguous"},
		`[]`:                                 {"no JSON object"},
	} {
		wantParts(t, complaint(read(strings.NewReader(text), Options{})), want...)
	}
}

// FuzzObject holds the walk of an object to what encoding/json finds in it.
func FuzzObject(f *testing.F) {
	for _, line := range []string{`{}`, `{"a":-1.5e+3, "b\n":"\"", "c":[{"d":"}"}],"e":null}`, `{"a":1,}`, `{"a":1}x`, `{,}`} {
		f.Add([]byte(line))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		var want map[string]json.RawMessage
		valid := json.Unmarshal(line, &want) == nil && want != nil
		got := map[string][]byte{}
		o := newObject(line)
		for o.next() {
			var key string
			json.Unmarshal(o.key, &key) //nolint:errcheck // only a valid line is compared
			got[key] = o.value
		}
		if valid && (o.malformed || len(got) != len(want)) {
			t.Fatalf("got %q (malformed: %v), want %q", got, o.malformed, want)
		}
		for key, value := range want {
			if valid && !bytes.Equal(got[key], value) {
				t.Fatalf("%q: got %s, want %s", key, got[key], value)
			}
		}
	})
}
