package parquet

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go/format"
)

var errShort = errors.New("a page holds fewer values than it claims")

// runs reads Parquet's mixture of repeated and bit-packed small integers, in
// which levels, dictionary indices and booleans are written. It unpacks no more
// than is asked for, however long a run claims to be.
type runs struct {
	data  []byte // from withRoom
	width int    // in bits, up to 32

	repeats int // how many more times value comes
	value   int32
	groups  int      // of eight packed values, at the start of data
	group   [8]int32 // one that is partly read
	grouped int      // its values that are not
}

// begin reads the header of a run, if the last has ended.
func (r *runs) begin() error {
	for r.repeats == 0 && r.groups == 0 && r.grouped == 0 {
		header, n := binary.Uvarint(r.data)
		if n <= 0 || r.width > 32 {
			return errShort
		}
		r.data = r.data[n:]
		count := int(min(header>>1, math.MaxInt32))
		switch size := (r.width + 7) / 8; {
		case header&1 == 1 && r.width == 0:
			r.repeats, r.value = 8*min(count, math.MaxInt32/8), 0
		case header&1 == 1: // some writers cut the last group short
			r.groups = min(count, (len(r.data)+r.width-1)/r.width)
		case size > len(r.data):
			return errShort
		default:
			var word [4]byte
			copy(word[:], r.data[:size])
			r.repeats, r.value, r.data = count, int32(binary.LittleEndian.Uint32(word[:])), r.data[size:]
		}
	}
	return nil
}

// skipRepeats passes over the next n values if they are one run of the given value.
func (r *runs) skipRepeats(value int32, n int) bool {
	if r.begin() != nil || r.value != value || r.repeats < n {
		return false
	}
	r.repeats -= n
	return true
}

// read fills dst with the next values.
func (r *runs) read(dst []int32) error {
	for n := 0; len(dst) > 0; dst = dst[n:] {
		if err := r.begin(); err != nil {
			return err
		}
		switch {
		case r.repeats > 0:
			n = min(r.repeats, len(dst))
			for i := range dst[:n] {
				dst[i] = r.value
			}
			r.repeats -= n
		case r.grouped > 0:
			n = copy(dst, r.group[8-r.grouped:])
			r.grouped -= n
		case len(dst) >= 8 && len(r.data) >= r.width:
			n = 8 * min(r.groups, len(dst)/8, len(r.data)/r.width)
			r.unpack(dst[:n], r.data)
		default:
			var last [32 + bitpack.PaddingInt32]byte
			copy(last[:r.width], r.data)
			r.unpack(r.group[:], last[:])
			n, r.grouped = 0, 8
		}
	}
	return nil
}

func (r *runs) unpack(dst []int32, src []byte) {
	size := len(dst) / 8 * r.width
	bitpack.Unpack(dst, src[:size+bitpack.PaddingInt32], uint(r.width))
	r.groups, r.data = r.groups-len(dst)/8, r.data[min(size, len(r.data)):]
}

// cutSized cuts from data a length of four bytes, and as many bytes as that says.
func cutSized(data []byte) (sized, rest []byte, err error) {
	if len(data) < 4 || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)-4) {
		return nil, nil, errShort
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}

// cutLevels cuts the levels from the start of a page of the first version, and returns them as runs.
func cutLevels(data []byte, encoding format.Encoding, rows, highest int) (levels, rest []byte, err error) {
	if encoding != format.BitPacked {
		return cutSized(data)
	}
	// The oldest files pack the levels from the top bit down.
	width := bits.Len(uint(highest))
	if rows < 0 || rows > 8*len(data)/width {
		return nil, nil, errShort
	}
	levels = withRoom(nil, 2*rows)
	for bit := range rows * width {
		run := levels[bit/width*2:] // of one value
		run[0], run[1] = 1<<1, run[1]<<1|data[bit/8]>>(7-bit%8)&1
	}
	return levels, data[(rows*width+7)/8:], nil
}
