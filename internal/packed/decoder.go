package packed

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/segmentio/asm/base64"
)

// A Decoder is a [json.Decoder] that also reads Lists.
type Decoder struct {
	*json.Decoder
	lifter lifter
}

// mostExpected bounds the numbers for which a file gets room on the strength of its size alone.
const mostExpected = 32 << 20

// NewDecoder returns a decoder that reads r, and may read ahead in it.
func NewDecoder(r io.Reader) *Decoder {
	d := &Decoder{lifter: lifter{in: bufio.NewReaderSize(r, pieceTriples*tripleText)}}
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil {
			d.lifter.expected = int(min(info.Size()/tripleText*3, mostExpected))
		}
	}
	d.Decoder = json.NewDecoder(&d.lifter)
	return d
}

// Decode reads the next JSON value into the one that pointer points to.
func (d *Decoder) Decode(pointer any) error {
	err := d.Decoder.Decode(pointer)
	lists := d.lifter.lists
	if err != nil || lists == nil {
		return err
	}
	eachText(reflect.ValueOf(pointer), func(t *text) {
		switch at := t.lifted - 1; {
		case at < 0:
		case at >= len(lists) || lists[at] == nil:
			err = errWords
		default:
			t.numbers, t.lifted, lists[at] = append(lists[at], t.numbers...), 0, nil
		}
	})
	return err
}

func (t *text) UnmarshalText(spelt []byte) error {
	*t = text{}
	if place, rest, marked := bytes.Cut(spelt, []byte(mark)); marked {
		n, err := strconv.Atoi(string(place))
		if err != nil || n < 1 {
			return errWords
		}
		t.lifted, spelt = n, rest
	}
	words, err := decode(nil, spelt)
	if err != nil || len(words)%8 != 0 {
		return errWords
	}
	t.numbers = appendNumbers([]float64{}, words)
	return nil
}

// A lifter passes JSON on, but takes out the start of each packed list, for as long as that is plain
// base64, and leaves its place in lists and a mark. What remains is for package json to judge: the
// list's end, an escape, damage, or a text that only happens to be called "packed".
type lifter struct {
	in    *bufio.Reader
	ready []byte // to be passed on before more of in
	err   error  // with which in has ended
	lists [][]float64

	// Fresh memory costs more than decoding does, so a file's lists share one array if they can.
	expected int
	spare    []float64
	words    []byte
}

// peek returns the next bytes, of which there are at least n unless the input ends.
func (l *lifter) peek(n int) []byte {
	if l.err == nil {
		_, l.err = l.in.Peek(n)
	}
	ahead, _ := l.in.Peek(l.in.Buffered())
	return ahead
}

func (l *lifter) Read(p []byte) (int, error) {
	if len(l.ready) == 0 {
		ahead := l.peek(len(opening))
		ahead = ahead[:min(len(ahead), len(p)+len(opening))]
		n := bytes.Index(ahead, []byte(opening))
		switch {
		case len(ahead) == 0:
			return 0, l.err
		case n == 0:
			_, _ = l.in.Discard(len(opening))
			l.ready = l.lift([]byte(opening))
		case n < 0: // an opening may start in the last few bytes
			n = max(1, len(ahead)-len(opening))
			fallthrough
		default:
			return l.in.Read(p[:min(n, len(p))])
		}
	}
	n := copy(p, l.ready)
	l.ready = l.ready[n:]
	return n, nil
}

// lift takes whole triples from the input, and appends to passed what stands for them.
func (l *lifter) lift(passed []byte) []byte {
	list := l.spare
	for {
		spelt, _, _ := bytes.Cut(l.peek(tripleText), []byte(`"`))
		triples := len(spelt) / tripleText
		// A piece that is not plain base64 comes out short, whatever the error.
		if l.words, _ = decode(l.words, spelt[:triples*tripleText]); triples == 0 || len(l.words) != triples*tripleBytes {
			break
		}
		if need := 3 * (triples + 1); cap(list)-len(list) < need {
			list, l.expected = append(make([]float64, 0, need+max(2*len(list), l.expected)), list...), 0
		}
		list = appendNumbers(list, l.words)
		_, _ = l.in.Discard(triples * tripleText)
	}
	if len(list) == 0 {
		return passed
	}
	end := len(list) + 3 // the last triple, which has padding, is yet to come
	l.lists, l.spare = append(l.lists, list[:len(list):end]), list[end:end]
	return fmt.Append(passed, len(l.lists), mark)
}

// decode returns what base64 stands for, in the memory of words if that fits.
func decode(words, spelt []byte) ([]byte, error) {
	words = slices.Grow(words[:0], len(spelt))
	n, err := base64.StdEncoding.Decode(words[:len(spelt)], spelt)
	return words[:n], err
}

func appendNumbers(numbers []float64, words []byte) []float64 {
	for numbers = slices.Grow(numbers, len(words)/8); len(words) >= 8; words = words[8:] {
		numbers = append(numbers, math.Float64frombits(binary.LittleEndian.Uint64(words)))
	}
	return numbers
}
