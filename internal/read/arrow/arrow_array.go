package arrow

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/blr-go/blr/internal/read/typed"
)

// An arrowArray is the buffers of one column of a record batch: which rows are
// valid, then the values or their offsets, then any text.
type arrowArray [][]byte

func (a arrowArray) isNull(row int) bool {
	return len(a) == 0 || len(a[0]) > 0 && a[0][row/8]>>(row%8)&1 == 0
}

// appendTo appends the values from one row up to another.
func (a arrowArray) appendTo(v *typed.Vector, l arrowLayout, from, to int) {
	if len(a) == 0 || len(a[0]) > 0 {
		for row, start := from, v.Len(); row < to; row++ {
			if a.isNull(row) {
				v.SetNull(start + row - from)
			}
		}
	}
	switch l.Storage {
	case typed.Doubles:
		raw := a[1][8*from : 8*to]
		var added []float64
		v.Floats, added = typed.Extend(v.Floats, to-from)
		for i := range added {
			added[i] = math.Float64frombits(binary.LittleEndian.Uint64(raw[8*i : 8*i+8]))
		}
	case typed.Singles:
		for value := range slices.Chunk(a[1][l.size*from:l.size*to], l.size) {
			v.Floats = append(v.Floats, shortFloat(value))
		}
	case typed.Booleans:
		v.Ints = typed.AppendBits(v.Ints, a[1], from, to)
	case typed.WideDecimals:
		for value := range slices.Chunk(a[1][l.size*from:l.size*to], l.size) {
			v.AddBytes(value)
			slices.Reverse(v.Data[len(v.Data)-l.size:])
		}
	case typed.Texts, typed.Labels:
		for row := from; row < to; row++ {
			v.AddBytes(a.text(l, row))
		}
	default:
		for row := from; row < to; row++ {
			v.Ints = append(v.Ints, a.integer(l, row))
		}
	}
}

func (a arrowArray) integer(l arrowLayout, row int) int64 {
	if l.signed {
		return signedAt(a[1][l.size*row:], l.size)
	}
	return int64(unsignedAt(a[1][l.size*row:], l.size))
}

func (a arrowArray) text(l arrowLayout, row int) []byte {
	if a.isNull(row) {
		return nil
	}
	if l.kind != arrowStringView {
		return a[2][a.integer(l, row):a.integer(l, row+1)]
	}
	// A view has a length, then either the text or its prefix, buffer and offset.
	view := a[1][16*row:][:16]
	size := unsignedAt(view, 4)
	if size <= 12 {
		return view[4 : 4+size]
	}
	return a[2+unsignedAt(view[8:], 4)][unsignedAt(view[12:], 4):][:size]
}

// shortFloat reads a float of two or four bytes.
func shortFloat(b []byte) float64 {
	bits := unsignedAt(b, len(b))
	if len(b) == 4 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	// The exponent's bias is 15, where that of a float64 is 1023.
	x := math.Float64frombits(bits&0x7fff<<42) * 0x1p1008
	if bits&0x7c00 == 0x7c00 {
		x = math.Float64frombits(0x7ff<<52 | bits&0x3ff)
	}
	return math.Copysign(x, float64(int16(bits)))
}
