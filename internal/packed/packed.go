// Package packed carries long lists of numbers in JSON, as base64 of little-endian float64.
//
// Package json would scan such a list four times and hold three copies of it. So here it sees only a
// short mark in each one's place, and the numbers go between memory and the stream a piece at a time.
package packed

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"iter"
	"math"
	"reflect"
	"slices"

	"github.com/segmentio/asm/base64"
)

// A List is the JSON object {"packed": "…"} or, if embedded, that one member. It may be anywhere in the
// exported fields, slices and pointers of a value for [Write] or a [Decoder], but not in a map.
// No other member of that name may hold free text, which could pass for a list.
type List struct {
	Text text `json:"packed,omitzero"`
}

type text struct {
	source  iter.Seq[float64] // to be written
	numbers []float64         // as read
	lifted  int               // if not 0, which of a Decoder's lists goes before numbers
}

// Of returns the list of some slices, one after another. They are not read until it is written.
func Of(parts ...[]float64) List {
	return From(func(yield func(float64) bool) {
		for _, part := range parts {
			for _, x := range part {
				if !yield(x) {
					return
				}
			}
		}
	})
}

// From returns the list of what source will yield, when it is written.
func From(source iter.Seq[float64]) List { return List{text{source: source}} }

// Numbers returns what a Decoder read, which is nil if the member was absent.
func (l List) Numbers() []float64 { return l.Text.numbers }

const (
	opening = `"packed":"`
	mark    = "#" // is not in base64's alphabet
	// A triple of numbers is a whole number of base64's groups, and so needs no padding.
	tripleBytes, tripleText = 24, 32
	pieceTriples            = 2048
)

func (t text) IsZero() bool { return t.source == nil }

func (text) MarshalText() ([]byte, error) { return []byte(mark), nil }

// Write writes the JSON of what pointer points to, with its lists.
func Write(out *bufio.Writer, pointer any) error {
	rest, err := json.Marshal(pointer)
	if err != nil {
		return err
	}
	if bytes.Contains(rest, []byte(opening+mark)) {
		eachText(reflect.ValueOf(pointer), func(t *text) {
			if !t.IsZero() {
				var before []byte
				before, rest, _ = bytes.Cut(rest, []byte(opening+mark))
				_, _ = out.Write(before) // out keeps its first error
				_, _ = out.WriteString(opening)
				t.write(out)
			}
		})
	}
	_, err = out.Write(rest)
	return err
}

func (t *text) write(out *bufio.Writer) {
	var piece, spelt []byte
	flush := func() {
		n := base64.StdEncoding.EncodedLen(len(piece))
		spelt = slices.Grow(spelt[:0], n)[:n]
		base64.StdEncoding.Encode(spelt, piece)
		_, _ = out.Write(spelt)
		piece = piece[:0]
	}
	for x := range t.source {
		if piece = binary.LittleEndian.AppendUint64(piece, math.Float64bits(x)); len(piece) == pieceTriples*tripleBytes {
			flush()
		}
	}
	flush()
}

var errWords = errors.New("a packed list is not base64 of whole numbers of 8 bytes")

// eachText visits the lists that v points to, in the order of its JSON.
func eachText(v reflect.Value, visit func(*text)) {
	switch v.Kind() {
	case reflect.Pointer:
		eachText(v.Elem(), visit)
	case reflect.Slice, reflect.Array:
		if slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Array, reflect.Struct}, v.Type().Elem().Kind()) {
			for i := range v.Len() {
				eachText(v.Index(i), visit)
			}
		}
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[text]() {
			visit(v.Addr().Interface().(*text))
			return
		}
		for i := range v.NumField() {
			if field := v.Field(i); field.CanInterface() || v.Type().Field(i).Anonymous {
				eachText(field, visit)
			}
		}
	default:
	}
}
