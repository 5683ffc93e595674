package jsonl

import (
	"bytes"
	"encoding/json"
)

// An object walks the members of a JSON object that fills a line. Beyond the
// standard it takes NaN and Infinity, which Python writes.
type object struct {
	line []byte
	at   int

	key, value []byte // as they are spelt
	asExpected bool   // the key is the one that was expected
	malformed  bool
}

func newObject(line []byte) object {
	o := object{line: line}
	o.malformed = !o.take('{')
	return o
}

func isWellFormed(line []byte) bool {
	o := newObject(line)
	for o.next() { //nolint:revive // walking is the check
	}
	return !o.malformed
}

// next moves to the next member, and reports whether there is one.
func (o *object) next() bool { return o.nextExpecting(nil) }

// nextExpecting is next, and quicker if the key is the one given.
func (o *object) nextExpecting(key []byte) bool {
	if o.malformed {
		return false
	}
	if more := o.key != nil && o.take(','); !more {
		if closed := o.take('}'); closed || o.key != nil {
			o.skipSpace()
			o.malformed = !closed || o.at < len(o.line)
			return false
		}
	}
	o.skipSpace()
	if o.asExpected = len(key) > 0 && bytes.HasPrefix(o.line[o.at:], key); o.asExpected {
		o.key = key
	} else if o.key = stringAt(o.line[o.at:]); o.key == nil {
		o.malformed = true
		return false
	}
	o.at += len(o.key)
	if o.value = nil; o.take(':') {
		o.skipSpace()
		o.value = valueAt(o.line[o.at:])
		o.at += len(o.value)
	}
	o.malformed = len(o.value) == 0
	return !o.malformed
}

func (o *object) skipSpace() {
	for o.at < len(o.line) && isJSONSpace(o.line[o.at]) {
		o.at++
	}
}

func (o *object) take(b byte) bool {
	o.skipSpace()
	if o.at == len(o.line) || o.line[o.at] != b {
		return false
	}
	o.at++
	return true
}

func isJSONSpace(b byte) bool { return b <= ' ' && (b == ' ' || b == '\n' || b == '\r' || b == '\t') }

// valueAt returns the value at the start of text, or nil if it is malformed.
func valueAt(text []byte) []byte {
	if n := numberLength(text); n > 0 {
		return text[:n]
	}
	if len(text) > 0 && (text[0] == '[' || text[0] == '{') {
		return nestedAt(text)
	}
	for _, word := range [...]string{"null", "true", "false", "NaN", "Infinity", "-Infinity"} {
		if len(text) >= len(word) && string(text[:len(word)]) == word {
			return text[:len(word)]
		}
	}
	return stringAt(text)
}

func numberLength(text []byte) int {
	n := 0
	is := func(a, b byte) bool { return n < len(text) && (text[n] == a || text[n] == b) }
	digits := func() bool {
		start := n
		for n < len(text) && text[n]-'0' <= 9 {
			n++
		}
		return n > start
	}
	n += truth(is('-', '-'))
	ok := digits()
	if is('.', '.') {
		n++
		ok = ok && digits()
	}
	if is('e', 'E') {
		n++
		n += truth(is('+', '-'))
		ok = ok && digits()
	}
	return n * truth(ok)
}

func stringAt(text []byte) []byte {
	if len(text) == 0 || text[0] != '"' {
		return nil
	}
	escaped := false
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i, escaped = i+1, true
		case '"':
			if escaped && !json.Valid(text[:i+1]) {
				return nil
			}
			return text[:i+1]
		}
	}
	return nil
}

// nestedAt returns the array or object at the start of text. Only its strings
// and brackets are checked, since it is never more than text to blr.
func nestedAt(text []byte) []byte {
	for i, depth := 0, 0; i < len(text); i++ {
		switch text[i] {
		case '[', '{':
			depth++
		case ']', '}':
			if depth--; depth == 0 {
				return text[:i+1]
			}
		case '"':
			s := stringAt(text[i:])
			if s == nil {
				return nil
			}
			i += len(s) - 1
		}
	}
	return nil
}

// jsonString returns the text of a string that stringAt has accepted.
func jsonString(quoted []byte) []byte {
	var s string
	if bytes.IndexByte(quoted, '\\') >= 0 && json.Unmarshal(quoted, &s) == nil {
		return []byte(s)
	}
	return quoted[1 : len(quoted)-1]
}

func truth(b bool) int {
	if b {
		return 1
	}
	return 0
}
