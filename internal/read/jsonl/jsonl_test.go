package jsonl_test

import (
	"strings"
	"testing"

	"github.com/blr-go/blr/internal/read"
	"github.com/blr-go/blr/internal/read/readtest"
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
		if got := readtest.MustRead(t, text, read.Options{}); got.String() != want || got.Bad != nil {
			t.Errorf("%s: got %v, %q", name, got, got.Bad)
		}
	}
}

func TestJSONRowsArePassedOn(t *testing.T) {
	got := readtest.MustRead(t, `{"=x":-1.50,"g":"=a","list":[1,"]"],"b":true}`+"\n{}", read.Options{})
	readtest.WantEqual(t, "rows", append([]string{got.Header}, got.Echoes...), []string{"'=x,g,list,b", `-1.50,'=a,"[1,""]""]",true`, ",,,"})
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
		readtest.WantParts(t, readtest.Complaint(readtest.Read(strings.NewReader(text), read.Options{})), want...)
	}
}
