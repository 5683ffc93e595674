package number

//go:generate go run -C ../gen . -out ../number/vector_amd64.s -stubs ../number/vector_amd64.go -pkg number number

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Margin is how many bytes of text, of any value, must lie before the first
// cell that Column reads and after the last. They let it load whole words.
const Margin = 64

// Column reads one column of a table into dst. Cell i is the text strictly
// between the rising offsets bounds[i*stride] and bounds[i*stride+1].
//
// It takes the spellings that programs write, with or without quotes, a
// leading blank or a trailing carriage return. An empty cell is NaN. It stops at
// any other cell and returns how many it has read; Parse has the last word on that cell.
func Column(dst []float64, text []byte, bounds []uint32, stride int, mark byte) int {
	if len(dst) == 0 {
		return 0
	}
	_ = text[bounds[0]+1-Margin : bounds[(len(dst)-1)*stride+1]+Margin] // vector code checks no bounds
	return column(dst, text, bounds, stride, mark)
}

func columnPortable(dst []float64, text []byte, bounds []uint32, stride int, mark byte) int {
	for i := range dst {
		start, end := int(bounds[i*stride])+1, int(bounds[i*stride+1])
		if text[end-1] == '\r' {
			end--
		}
		if end <= start {
			dst[i] = math.NaN()
			continue
		}
		if text[start] <= '"' {
			if text[start] == ' ' {
				start++
			}
			if text[start] == '"' && text[end-1] == '"' {
				start, end = start+1, end-1
			}
		}
		var minus uint64
		if text[start] == '-' {
			minus = 1
		}
		start += int(minus)
		if end <= start {
			return i
		}

		q := 0
		if tail := text[end-4 : end]; tail[0]|0x20 == 'e' && end-start > 4 {
			tens, ones := tail[2]-'0', tail[3]-'0'
			if tail[1] != '+' && tail[1] != '-' || tens > 9 || ones > 9 {
				return i
			}
			q = int(tens*10+ones) * (',' - int(tail[1])) // ',' lies between '+' and '-'
			end -= 4
		}

		head := binary.LittleEndian.Uint64(text[start:]) ^ zeros
		whole := min(bits.TrailingZeros64(nonDigits(head))/8, end-start)
		digits := eightDigits(head << (64 - 8*uint(whole)))
		count := end - start - whole // of the digits still to read
		if count > 0 && text[start+whole] == mark && mark != NoMark {
			count--
			q -= count
		}
		if whole+count == 0 || count >= len(wholePowers) || whole+count > 19 && digits != 0 {
			return i
		}

		low := lastDigits(text, end, count)
		stray, rest := nonDigits(low), eightDigits(low)
		if count > 8 {
			middle, high := lastDigits(text, end-8, count-8), lastDigits(text, end-16, count-16)
			stray |= nonDigits(middle) | nonDigits(high)
			top := eightDigits(high)
			if top >= 1000 {
				return i
			}
			rest += top*1e16 + eightDigits(middle)*1e8
		}
		if stray != 0 {
			return i
		}
		digits = digits*wholePowers[count] + rest

		var x float64
		if whole+count <= 15 && uint(-q) < uint(len(exactPowers)) {
			x = float64(int64(digits)) / exactPowers[-q] // both are exact, so this rounds once
		} else {
			var ok bool
			if x, ok = round(digits, q); !ok {
				return i
			}
		}
		dst[i] = math.Float64frombits(math.Float64bits(x) | minus<<63)
	}
	return len(dst)
}

// wholePowers are powers of ten. Those that overflow only ever multiply zero.
var wholePowers = [25]uint64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
}

// The functions below work on words of eight characters, less '0' each, with
// the first character in the lowest byte.
const zeros = 0x3030303030303030

// lastDigits loads the n characters before end, or the last eight of them,
// behind leading zeros.
func lastDigits(text []byte, end, n int) uint64 {
	return (binary.LittleEndian.Uint64(text[end-8:]) ^ zeros) &^ (math.MaxUint64 >> (8 * uint(max(n, 0))))
}

// nonDigits is zero if all eight are digits, and otherwise has its lowest set
// bit in the first byte that is not.
func nonDigits(w uint64) uint64 {
	return (w + 0x7676767676767676 | w) & 0x8080808080808080
}

// eightDigits joins digits into pairs, pairs into fours, and fours into one.
func eightDigits(w uint64) uint64 {
	w = w * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	w = w * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return w * (10000<<32 + 1) >> 32
}
