package typed

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/blr-go/blr/internal/read/source"
)

// maxTextBytes bounds the text in a Vector. A short file can repeat a long value in every row.
const maxTextBytes = 1 << 30

// A Vector is a stretch of one typed column. Its Storage says which of its
// methods may add values.
type Vector struct {
	Type
	floats []float64
	ints   []int64
	spans  []span // of data
	data   []byte
	null   []bool // may stop short of the values, after the last null

	Room source.Room // of data
}

type span struct{ start, end int }

// Reset empties the vector and gives it a type.
func (v *Vector) Reset(t Type) {
	*v = Vector{t, v.floats[:0], v.ints[:0], v.spans[:0], v.data[:0], v.null[:0], v.Room}
}

// Len returns the number of values.
func (v *Vector) Len() int { return len(v.floats) + len(v.ints) + len(v.spans) }

// IsNull reports whether a row has no value.
func (v *Vector) IsNull(row int) bool { return row < len(v.null) && v.null[row] }

// SetNull marks a row as having no value. It need not have been added yet.
func (v *Vector) SetNull(row int) {
	if row >= len(v.null) {
		v.null = append(v.null, make([]bool, row+1-len(v.null))...)
	}
	v.null[row] = true
}

func (v *Vector) bytes(row int) []byte { return v.data[v.spans[row].start:v.spans[row].end] }

// AddInt adds a value that is stored as an integer.
func (v *Vector) AddInt(n int64) { v.ints = append(v.ints, n) }

// AddBytes adds a value that is stored as bytes.
func AddBytes[Bytes string | []byte](v *Vector, b Bytes) error {
	if len(v.data)+len(b) > maxTextBytes {
		return source.Refuse("a column has more than the limit of %d GiB of text in %d rows; write the file without it", maxTextBytes>>30, v.Len()+1)
	}
	if size := len(v.data) + len(b); size > cap(v.data) {
		if err := v.Room.Fit(3 * int64(size)); err != nil { // the old text and the new, or the text and its cells
			return err
		}
	}
	v.spans = append(v.spans, span{len(v.data), len(v.data) + len(b)})
	v.data = append(v.data, b...)
	return nil
}

// AddUUID adds the usual text of a UUID's 16 bytes.
func (v *Vector) AddUUID(b []byte) error {
	return AddBytes(v, fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]))
}

// AddPacked adds floats or integers of size bytes each, which lie side by side
// in little-endian order. Of an integer, only the low eight bytes count.
func (v *Vector) AddPacked(raw []byte, size int) {
	n := len(raw) / size
	if v.Storage <= Singles {
		unpackFloats(extend(&v.floats, n), raw, size)
		return
	}
	switch ints, le := extend(&v.ints, n), binary.LittleEndian; {
	case size >= 8:
		for i := range ints {
			ints[i] = int64(le.Uint64(raw[size*i:]))
		}
	case size == 4 && v.Storage != Unsigned:
		for i := range ints {
			ints[i] = int64(int32(le.Uint32(raw[4*i:])))
		}
	default:
		for i := range ints {
			var high uint64 // the value in its top bytes, so that a shift extends the sign
			for _, b := range raw[size*i:][:size] {
				high = high>>8 | uint64(b)<<56
			}
			if ints[i] = int64(high) >> (64 - 8*size); v.Storage == Unsigned {
				ints[i] = int64(high >> (64 - 8*size))
			}
		}
	}
}

func unpackFloats(dst []float64, raw []byte, size int) {
	switch le := binary.LittleEndian; size {
	case 8:
		for i := 0; i < len(dst) && len(raw) >= 8; i, raw = i+1, raw[8:] {
			dst[i] = math.Float64frombits(le.Uint64(raw))
		}
	case 4:
		for i := range dst {
			dst[i] = float64(math.Float32frombits(le.Uint32(raw[4*i:])))
		}
	default:
		for i := range dst {
			dst[i] = halfFloat(le.Uint16(raw[2*i:]))
		}
	}
}

func halfFloat(bits uint16) float64 {
	// The exponent's bias is 15, where that of a float64 is 1023.
	x := math.Float64frombits(uint64(bits&0x7fff)<<42) * 0x1p1008
	if bits&0x7c00 == 0x7c00 {
		x = math.Float64frombits(0x7ff<<52 | uint64(bits&0x3ff))
	}
	return math.Copysign(x, float64(int16(bits)))
}

// Ints returns the values of a vector that stores integers.
func (v *Vector) Ints() []int64 { return v.ints }

var errIndex = errors.New("a value points outside its dictionary")

// Gather adds the entries of a dictionary, of the same type, that the indices name.
func (v *Vector) Gather(dictionary *Vector, indices []int32) error {
	switch {
	case v.Storage <= Singles:
		return gather(extend(&v.floats, len(indices)), dictionary.floats, indices)
	case v.Storage <= Instants:
		return gather(extend(&v.ints, len(indices)), dictionary.ints, indices)
	}
	for _, i := range indices {
		if uint(i) >= uint(len(dictionary.spans)) {
			return errIndex
		}
		if err := AddBytes(v, dictionary.bytes(int(i))); err != nil {
			return err
		}
	}
	return nil
}

func gather[E any](dst, dictionary []E, indices []int32) error {
	for i, index := range indices {
		if uint(index) >= uint(len(dictionary)) {
			return errIndex
		}
		dst[i] = dictionary[index]
	}
	return nil
}

// Spread moves the last values apart, to leave room for the nulls among them
// and bring the length to n.
func (v *Vector) Spread(n int) {
	switch {
	case v.Storage <= Singles:
		spread(&v.floats, v, n)
	case v.Storage <= Instants:
		spread(&v.ints, v, n)
	default:
		spread(&v.spans, v, n)
	}
}

func spread[E any](values *[]E, v *Vector, n int) {
	next := len(*values)
	extend(values, n-next)
	for row := n - 1; row >= next; row-- {
		var value E
		if !v.IsNull(row) {
			next--
			value = (*values)[next]
		}
		(*values)[row] = value
	}
}

// extend lengthens s by n, and returns the new part.
func extend[E any](s *[]E, n int) []E {
	*s = slices.Grow(*s, n)[:len(*s)+n]
	return (*s)[len(*s)-n:]
}
