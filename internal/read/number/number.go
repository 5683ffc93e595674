// Package number reads and writes decimal numbers, exactly as strconv does.
//
// A mark is the byte that starts the fraction, '.' or ','. NoMark admits only
// numbers that need none.
package number

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"unicode/utf8"
)

// NoMark stands for a decimal mark that is not yet known.
const NoMark = 0

// Parse reads a number as people write it: with a sign or a typographic minus,
// thousands set apart by blanks, apostrophes or the other mark, an exponent,
// or as Inf. Numbers too large for a float64 are infinite.
func Parse(s []byte, mark byte) (float64, bool) {
	var scratch [48]byte
	plain, s := appendSign(scratch[:0], s)
	if bytes.EqualFold(s, []byte("inf")) || bytes.EqualFold(s, []byte("infinity")) {
		if len(plain) > 0 {
			return math.Inf(-1), true
		}
		return math.Inf(1), true
	}
	signed := len(plain)
	plain, s = appendWhole(plain, s, mark)
	digits := len(plain) - signed
	if len(s) > 0 && s[0] == mark && mark != NoMark {
		n := countDigits(s[1:])
		plain = append(append(plain, '.'), s[1:1+n]...)
		s, digits = s[1+n:], digits+n
	}
	if digits == 0 {
		return 0, false
	}
	if len(s) > 0 {
		fortran := s[0]|0x20 == 'd' && len(s) > 1 && (s[1] == '+' || s[1] == '-')
		if s[0]|0x20 != 'e' && !fortran {
			return 0, false
		}
		plain, s = appendSign(append(plain, 'e'), s[1:])
		if len(s) == 0 || countDigits(s) < len(s) {
			return 0, false
		}
		plain = append(plain, s...)
	}
	x, err := strconv.ParseFloat(string(plain), 64)
	return x, err == nil || errors.Is(err, strconv.ErrRange)
}

// appendSign moves a leading minus from s to dst, and drops a leading plus.
func appendSign(dst, s []byte) (out, rest []byte) {
	switch r, size := utf8.DecodeRune(s); r {
	case '-', '−':
		return append(dst, '-'), s[size:]
	case '+':
		return dst, s[size:]
	}
	return dst, s
}

// appendWhole moves the digits before the mark from s to dst. Groups have
// three digits, except that the Indian style has pairs before the last.
func appendWhole(dst, s []byte, mark byte) (out, rest []byte) {
	n := countDigits(s)
	dst, rest = append(dst, s[:n]...), s[n:]
	gap, size := utf8.DecodeRune(rest)
	if n == 0 || n > 3 || s[0] == '0' || !groups(gap, mark) {
		return dst, rest
	}
	out, s = dst, rest
	for separator := s[:size]; bytes.HasPrefix(s, separator); {
		n = countDigits(s[size:])
		if n != 3 && (n != 2 || gap != ',') {
			return dst, rest
		}
		out, s = append(out, s[size:size+n]...), s[size+n:]
	}
	if n != 3 {
		return dst, rest
	}
	return out, s
}

// groups reports whether r can set thousands apart where mark starts the fraction.
func groups(r rune, mark byte) bool {
	switch r {
	case ',':
		return mark == '.'
	case '.':
		return mark == ','
	case ' ', '\u00a0', '\u2009', '\u202f', '\'', '’':
		return true
	}
	return false
}

func countDigits(s []byte) int {
	for i, b := range s {
		if b-'0' > 9 {
			return i
		}
	}
	return len(s)
}
