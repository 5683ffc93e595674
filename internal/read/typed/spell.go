package typed

import (
	"bytes"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/blr-go/blr/internal/read/cell"
	"github.com/blr-go/blr/internal/read/number"
)

// appendCell passes a row's value on to comma-separated output.
func (v *Vector) appendCell(dst []byte, row int) []byte {
	if v.Storage == Texts && !v.IsNull(row) {
		return cell.AppendText(dst, string(v.bytes(row)))
	}
	return v.spell(dst, row)
}

// spell appends a value as a cell of a typed grid.
func (v *Vector) spell(dst []byte, row int) []byte {
	if v.IsNull(row) {
		return dst
	}
	switch v.Storage {
	case Doubles:
		return number.Append(dst, v.floats[row])
	case Singles:
		return strconv.AppendFloat(dst, v.floats[row], 'g', -1, 32)
	case Decimals:
		return placePoint(strconv.AppendInt(dst, v.ints[row], 10), len(dst), v.Scale)
	case WideDecimals:
		return placePoint(twosComplement(v.bytes(row)).Append(dst, 10), len(dst), v.Scale)
	case WideUnsigned:
		return new(big.Int).SetBytes(v.bytes(row)).Append(dst, 10)
	case Unsigned:
		return strconv.AppendUint(dst, uint64(v.ints[row]), 10)
	case Booleans:
		return strconv.AppendBool(dst, v.ints[row] != 0)
	case Days, Instants:
		return v.spellTime(dst, v.ints[row])
	case Texts:
		return cell.AppendQuoted(dst, v.bytes(row))
	}
	return dst
}

func (t Type) spellTime(dst []byte, n int64) []byte {
	switch first, last := t.calendar(); {
	case n < first:
		return append(dst, "-infinity"...)
	case n > last:
		return append(dst, "infinity"...)
	case t.Storage == Days:
		return time.Unix(n*secondsPerDay, 0).UTC().AppendFormat(dst, time.DateOnly)
	}
	unit := t.unit()
	return time.Unix(n/unit, n%unit*(1e9/unit)).UTC().AppendFormat(dst, time.RFC3339Nano)
}

// placePoint divides the integer that ends dst, from start on, by 10^scale.
func placePoint(dst []byte, start, scale int) []byte {
	if scale == 0 {
		return dst
	}
	if scale < 0 || scale > 100 {
		return strconv.AppendInt(append(dst, 'e'), int64(-scale), 10)
	}
	if dst[start] == '-' {
		start++
	}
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
