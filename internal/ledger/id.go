package ledger

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/blr-go/blr/internal/columnar"
)

// An ID names a row. An integer of up to 64 bits and a sign is held as itself.
// Any other text is held as 127 bits of its SHA-256, so that a ledger does not
// list addresses or names; no two texts are known that share those.
type ID struct {
	space uint64 // positive, negative, or else half of the digest
	value uint64
}

const positive, negative = 0, 1

// IDOf returns the id in a row of a column.
func IDOf(c *columnar.Column, row int) (ID, error) {
	if c.Missing(row) {
		return ID{}, fmt.Errorf("column %q: %w", c.Name, errNoID)
	}
	if c.Kind == columnar.Text {
		text := c.Levels[c.Codes[row]]
		if strings.Contains(text, "+") && rounded.MatchString(text) {
			return ID{}, fmt.Errorf("column %q: the id %s has lost its last digits; export the column as integers or text", c.Name, text)
		}
		return parseID(text), nil
	}
	switch v := c.Numbers[row]; {
	case math.Abs(v) >= 1<<53:
		return ID{}, fmt.Errorf("column %q: the id %v is too large for a float64 to hold exactly; give it as text", c.Name, v)
	case v >= 0 && v == math.Trunc(v):
		return ID{positive, uint64(v)}, nil
	default:
		return parseID(strconv.FormatFloat(v, 'f', -1, 64)), nil
	}
}

// rounded matches a long integer as a spreadsheet or a float has left it: 1.23457E+11.
var rounded = regexp.MustCompile(`^-?\d\.\d+[eE]\+(1[1-9]|[2-9]\d)$`)

var errNoID = errors.New("the id is missing, so the row cannot be learned just once")

// parseID takes 7.0 for 7, which is how a column of integers is exported once
// it has a gap. 007 is text, as codes are.
func parseID(text string) ID {
	digits, minus := strings.CutPrefix(strings.TrimSuffix(text, ".0"), "-")
	if digits == "0" && !minus || digits != "" && '1' <= digits[0] && digits[0] <= '9' {
		if n, err := strconv.ParseUint(digits, 10, 64); err == nil && minus {
			return ID{negative, n}
		} else if err == nil {
			return ID{positive, n}
		}
	}
	digest := sha256.Sum256([]byte(text))
	return ID{binary.BigEndian.Uint64(digest[:]) | 2, binary.BigEndian.Uint64(digest[8:])}
}

// String spells an integer, and is empty for any other id.
func (id ID) String() string {
	switch id.space {
	case positive:
		return strconv.FormatUint(id.value, 10)
	case negative:
		return "-" + strconv.FormatUint(id.value, 10)
	}
	return ""
}

// Digest spells any id, so that no other is spelt alike.
func (id ID) Digest() string {
	return strconv.FormatUint(id.space, 16) + "." + strconv.FormatUint(id.value, 16)
}

// Admit returns the ledger with the ids added, and the places in ids of those
// that it had already or that come a second time.
func (l Ledger) Admit(ids []ID) (_ Ledger, repeats []int, _ error) {
	set := l.ids.editable()
	for i := 0; i < len(ids); {
		word := wordOf(ids[i])
		had := set.bitsAt(word)
		for word.bits = had; i < len(ids) && ids[i].space == word.space && ids[i].value/64 == word.first; i++ {
			bit := uint64(1) << (ids[i].value % 64)
			if word.bits&bit != 0 {
				repeats = append(repeats, i)
			}
			word.bits |= bit
		}
		if word.bits != had {
			set.put(word)
		}
	}
	if set.len() > maxSpans {
		return l, nil, ErrTooManyIDs
	}
	l.ids = set
	return l, repeats, nil
}
