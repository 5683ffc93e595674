package jsonl

import (
	"bytes"
	"encoding/json"
	"testing"
)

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
