package read

import (
	"bytes"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/read/number"
)

// A storage says how a format with typed columns holds a column's values.
type storage uint8

const (
	unreadable storage = iota

	// In vector.floats.
	doubles
	singles

	// In vector.ints.
	decimals // in units of 10^-scale; integers have scale 0
	unsigned
	booleans
	days     // since 1970
	instants // since 1970, in units of 10^-scale seconds

	// In vector.spans.
	texts
	labels       // text that is declared to be categories
	wideDecimals // big-endian two's complement, in units of 10^-scale
)

// A columnType is the type of a column, as far as blr tells types apart.
type columnType struct {
	storage storage
	scale   int
}

// A vector is a stretch of one typed column.
type vector struct {
	columnType
	floats []float64
	ints   []int64
	spans  []span // of data
	data   []byte
	null   []bool // may stop short of the values, after the last null
}

type span struct{ start, end int }

func (v *vector) reset(t columnType) {
	*v = vector{t, v.floats[:0], v.ints[:0], v.spans[:0], v.data[:0], v.null[:0]}
}

func (v *vector) len() int { return len(v.floats) + len(v.ints) + len(v.spans) }

func (v *vector) isNull(row int) bool { return row < len(v.null) && v.null[row] }

func (v *vector) setNull(row int) {
	if row >= len(v.null) {
		v.null = append(v.null, make([]bool, row+1-len(v.null))...)
	}
	v.null[row] = true
}

func (v *vector) bytes(row int) []byte { return v.data[v.spans[row].start:v.spans[row].end] }

func (v *vector) addBytes(b []byte) {
	v.spans = append(v.spans, span{len(v.data), len(v.data) + len(b)})
	v.data = append(v.data, b...)
}

// gather appends the entries of a dictionary that the indices name.
func (v *vector) gather(dictionary *vector, indices []int32) {
	switch {
	case v.storage <= singles:
		v.floats = appendGathered(v.floats, dictionary.floats, indices)
	case v.storage <= instants:
		v.ints = appendGathered(v.ints, dictionary.ints, indices)
	default:
		for _, i := range indices {
			v.addBytes(dictionary.bytes(int(i)))
		}
	}
}

// spread moves the values from the given row on apart, to leave room for the
// nulls among them and bring the length to n.
func (v *vector) spread(from, n int) {
	switch {
	case v.storage <= singles:
		v.floats = spreadOut(v.floats, v, from, n)
	case v.storage <= instants:
		v.ints = spreadOut(v.ints, v, from, n)
	default:
		v.spans = spreadOut(v.spans, v, from, n)
	}
}

func spreadOut[E any](values []E, v *vector, from, n int) []E {
	next := len(values)
	values = slices.Grow(values, n-next)[:n]
	for row := n - 1; row >= next && row >= from; row-- {
		var value E
		if !v.isNull(row) {
			next--
			value = values[next]
		}
		values[row] = value
	}
	return values
}

func appendGathered[E any](dst, dictionary []E, indices []int32) []E {
	dst, added := extend(dst, len(indices))
	for i, index := range indices {
		added[i] = dictionary[index]
	}
	return dst
}

func appendBits(dst []int64, bits []byte, from, to int) []int64 {
	for i := from; i < to; i++ {
		dst = append(dst, int64(bits[i/8]>>(i%8)&1))
	}
	return dst
}

func appendAs[To int64 | float64, From int32 | uint32 | float32](dst []To, values []From) []To {
	dst, added := extend(dst, len(values))
	for i, x := range values {
		added[i] = To(x)
	}
	return dst
}

// extend lengthens s by n, and returns the new part as well.
func extend[E any](s []E, n int) (whole, added []E) {
	whole = slices.Grow(s, n)[:len(s)+n]
	return whole, whole[len(s):][:n]
}

func (t columnType) isText() bool { return t.storage == texts || t.storage == labels }

// kind is the kind that the type implies, or Unknown if the values must tell.
func (t columnType) kind() columnar.Kind {
	switch t.storage {
	case doubles, singles, decimals, unsigned, wideDecimals:
		return columnar.Number
	case days, instants:
		return columnar.Time
	case booleans, labels:
		return columnar.Text
	}
	return columnar.Unknown
}

// numbers returns the values of a vector of kind Number or Time, in dst. Unless
// they must be kept, it may instead trade its own storage for dst.
func (v *vector) numbers(dst []float64, keep bool) []float64 {
	switch unit := math.Pow10(v.scale); v.storage {
	case doubles, singles:
		if keep {
			copy(dst, v.floats)
		} else {
			dst, v.floats = v.floats, dst
		}
	case days:
		for i, n := range v.ints {
			dst[i] = float64(n) * secondsPerDay
		}
	case instants:
		for i, n := range v.ints {
			dst[i] = float64(n/int64(unit)) + float64(n%int64(unit))/unit
		}
	default:
		for i := range dst {
			// The quotient rounds once if both of its parts are exact.
			if v.storage == decimals && (v.scale == 0 || uint(v.scale) <= 22 && uint64(v.ints[i]+1<<53) <= 1<<54) {
				dst[i] = float64(v.ints[i]) / unit
			} else {
				var scratch [48]byte
				dst[i], _ = number.Parse(v.appendCell(scratch[:0], i), '.')
			}
		}
	}
	for i, null := range v.null {
		if null {
			dst[i] = math.NaN()
		}
	}
	return dst
}

const secondsPerDay = 24 * 60 * 60

// appendCell spells a value as a cell of a typed grid.
func (v *vector) appendCell(dst []byte, row int) []byte {
	if v.isNull(row) {
		return dst
	}
	switch v.storage {
	case doubles:
		return number.Append(dst, v.floats[row])
	case singles:
		return strconv.AppendFloat(dst, v.floats[row], 'g', -1, 32)
	case decimals:
		return placePoint(strconv.AppendInt(dst, v.ints[row], 10), len(dst), v.scale)
	case wideDecimals:
		return placePoint(twosComplement(v.bytes(row)).Append(dst, 10), len(dst), v.scale)
	case unsigned:
		return strconv.AppendUint(dst, uint64(v.ints[row]), 10)
	case booleans:
		return strconv.AppendBool(dst, v.ints[row] != 0)
	case days:
		return appendTime(dst, time.Unix(v.ints[row]*secondsPerDay, 0))
	case instants:
		unit := int64(math.Pow10(v.scale))
		return time.Unix(v.ints[row]/unit, v.ints[row]%unit*(1e9/unit)).UTC().AppendFormat(dst, time.RFC3339Nano)
	case texts, labels:
		return appendQuoted(dst, v.bytes(row))
	}
	return dst
}

// appendTime appends a timestamp, or only its date at midnight.
func appendTime(dst []byte, t time.Time) []byte {
	if t = t.UTC(); t.Equal(t.Truncate(secondsPerDay * time.Second)) {
		return t.AppendFormat(dst, time.DateOnly)
	}
	return t.AppendFormat(dst, "2006-01-02T15:04:05.999")
}

// placePoint divides the integer that ends dst, from start on, by 10^scale.
func placePoint(dst []byte, start, scale int) []byte {
	if scale == 0 {
		return dst
	}
	if scale < 0 || scale > 100 {
		return strconv.AppendInt(append(dst, 'e'), int64(-scale), 10)
	}
	start += truth(dst[start] == '-')
	for len(dst)-start <= scale {
		dst = slices.Insert(dst, start, '0')
	}
	dst = slices.Insert(dst, len(dst)-scale, '.')
	return bytes.TrimSuffix(bytes.TrimRight(dst, "0"), []byte("."))
}

func twosComplement(b []byte) *big.Int {
	n := new(big.Int).SetBytes(b)
	if len(b) > 0 && b[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
	return n
}
