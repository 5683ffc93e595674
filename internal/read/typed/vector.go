package typed

import (
	"bytes"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/read/number"

	"github.com/blr-go/blr/internal/read/cell"
)

// A Storage says how a format with typed columns holds a column's values.
type storage uint8

const (
	Unreadable storage = iota

	// In vector.floats.
	Doubles
	Singles

	// In vector.ints.
	Decimals // in units of 10^-scale; integers have scale 0
	Unsigned
	Booleans
	Days     // since 1970
	Instants // since 1970, in units of 10^-scale seconds

	// In vector.spans.
	Texts
	Labels       // text that is declared to be categories
	WideDecimals // big-endian two's complement, in units of 10^-scale
)

// A Type is the type of a column, as far as blr tells types apart.
type Type struct {
	Storage storage
	Scale   int
}

// A Vector is a stretch of one typed column.
type Vector struct {
	Type
	Floats []float64
	Ints   []int64
	spans  []span // of data
	Data   []byte
	null   []bool // may stop short of the values, after the last null
}

type span struct{ start, end int }

func (v *Vector) Reset(t Type) {
	*v = Vector{t, v.Floats[:0], v.Ints[:0], v.spans[:0], v.Data[:0], v.null[:0]}
}

func (v *Vector) Len() int { return len(v.Floats) + len(v.Ints) + len(v.spans) }

func (v *Vector) IsNull(row int) bool { return row < len(v.null) && v.null[row] }

func (v *Vector) SetNull(row int) {
	if row >= len(v.null) {
		v.null = append(v.null, make([]bool, row+1-len(v.null))...)
	}
	v.null[row] = true
}

func (v *Vector) bytes(row int) []byte { return v.Data[v.spans[row].start:v.spans[row].end] }

func (v *Vector) AddBytes(b []byte) {
	v.spans = append(v.spans, span{len(v.Data), len(v.Data) + len(b)})
	v.Data = append(v.Data, b...)
}

// Gather appends the entries of a dictionary that the indices name.
func (v *Vector) Gather(dictionary *Vector, indices []int32) {
	switch {
	case v.Storage <= Singles:
		v.Floats = appendGathered(v.Floats, dictionary.Floats, indices)
	case v.Storage <= Instants:
		v.Ints = appendGathered(v.Ints, dictionary.Ints, indices)
	default:
		for _, i := range indices {
			v.AddBytes(dictionary.bytes(int(i)))
		}
	}
}

// Spread moves the values from the given row on apart, to leave room for the
// nulls among them and bring the length to n.
func (v *Vector) Spread(from, n int) {
	switch {
	case v.Storage <= Singles:
		v.Floats = spreadOut(v.Floats, v, from, n)
	case v.Storage <= Instants:
		v.Ints = spreadOut(v.Ints, v, from, n)
	default:
		v.spans = spreadOut(v.spans, v, from, n)
	}
}

func spreadOut[E any](values []E, v *Vector, from, n int) []E {
	next := len(values)
	values = slices.Grow(values, n-next)[:n]
	for row := n - 1; row >= next && row >= from; row-- {
		var value E
		if !v.IsNull(row) {
			next--
			value = values[next]
		}
		values[row] = value
	}
	return values
}

func appendGathered[E any](dst, dictionary []E, indices []int32) []E {
	dst, added := Extend(dst, len(indices))
	for i, index := range indices {
		added[i] = dictionary[index]
	}
	return dst
}

func AppendBits(dst []int64, bits []byte, from, to int) []int64 {
	for i := from; i < to; i++ {
		dst = append(dst, int64(bits[i/8]>>(i%8)&1))
	}
	return dst
}

func AppendAs[To int64 | float64, From int32 | uint32 | float32](dst []To, values []From) []To {
	dst, added := Extend(dst, len(values))
	for i, x := range values {
		added[i] = To(x)
	}
	return dst
}

// Extend lengthens s by n, and returns the new part as well.
func Extend[E any](s []E, n int) (whole, added []E) {
	whole = slices.Grow(s, n)[:len(s)+n]
	return whole, whole[len(s):][:n]
}

func (t Type) isText() bool { return t.Storage == Texts || t.Storage == Labels }

// kind is the kind that the type implies, or Unknown if the values must tell.
func (t Type) kind() columnar.Kind {
	switch t.Storage {
	case Doubles, Singles, Decimals, Unsigned, WideDecimals:
		return columnar.Number
	case Days, Instants:
		return columnar.Time
	case Booleans, Labels:
		return columnar.Text
	}
	return columnar.Unknown
}

// numbers returns the values of a vector of kind Number or Time, in dst. Unless
// they must be kept, it may instead trade its own storage for dst.
func (v *Vector) numbers(dst []float64, keep bool) []float64 {
	switch unit := math.Pow10(v.Scale); v.Storage {
	case Doubles, Singles:
		if keep {
			copy(dst, v.Floats)
		} else {
			dst, v.Floats = v.Floats, dst
		}
	case Days:
		for i, n := range v.Ints {
			dst[i] = float64(n) * SecondsPerDay
		}
	case Instants:
		for i, n := range v.Ints {
			dst[i] = float64(n/int64(unit)) + float64(n%int64(unit))/unit
		}
	default:
		for i := range dst {
			// The quotient rounds once if both of its parts are exact.
			if v.Storage == Decimals && (v.Scale == 0 || uint(v.Scale) <= 22 && uint64(v.Ints[i]+1<<53) <= 1<<54) {
				dst[i] = float64(v.Ints[i]) / unit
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

const SecondsPerDay = 24 * 60 * 60

// appendCell spells a value as a cell of a typed grid.
func (v *Vector) appendCell(dst []byte, row int) []byte {
	if v.IsNull(row) {
		return dst
	}
	switch v.Storage {
	case Doubles:
		return number.Append(dst, v.Floats[row])
	case Singles:
		return strconv.AppendFloat(dst, v.Floats[row], 'g', -1, 32)
	case Decimals:
		return placePoint(strconv.AppendInt(dst, v.Ints[row], 10), len(dst), v.Scale)
	case WideDecimals:
		return placePoint(twosComplement(v.bytes(row)).Append(dst, 10), len(dst), v.Scale)
	case Unsigned:
		return strconv.AppendUint(dst, uint64(v.Ints[row]), 10)
	case Booleans:
		return strconv.AppendBool(dst, v.Ints[row] != 0)
	case Days:
		return AppendTime(dst, time.Unix(v.Ints[row]*SecondsPerDay, 0))
	case Instants:
		unit := int64(math.Pow10(v.Scale))
		return time.Unix(v.Ints[row]/unit, v.Ints[row]%unit*(1e9/unit)).UTC().AppendFormat(dst, time.RFC3339Nano)
	case Texts, Labels:
		return cell.AppendQuoted(dst, v.bytes(row))
	}
	return dst
}

// AppendTime appends a timestamp, or only its date at midnight.
func AppendTime(dst []byte, t time.Time) []byte {
	if t = t.UTC(); t.Equal(t.Truncate(SecondsPerDay * time.Second)) {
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

func truth(b bool) int {
	if b {
		return 1
	}
	return 0
}
