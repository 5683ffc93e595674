package parquet

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/blr-go/blr/internal/read/typed"
)

// A column turns its pages into values, as many as are asked for at a time.
type column struct {
	pager
	dictionary typed.Vector // of the current row group

	// What is left of the current page.
	rows   int
	levels runs
	coded  bool // its values are in codes: dictionary indices, or booleans
	codes  runs
	plain  []byte

	rewritten []byte  // backs plain if the page had another encoding
	small     []int32 // scratch for levels and codes
}

// load adds the next rows to v until it has the given length.
func (c *column) load(v *typed.Vector, length int) (err error) {
	for v.Len() < length && err == nil {
		if c.rows == 0 {
			err = c.turnPage()
		} else {
			err = c.take(v, min(length-v.Len(), c.rows))
		}
	}
	return err
}

func (c *column) turnPage() error {
	if c.left == 0 {
		c.dictionary.Reset(c.Type)
		if err := c.beginGroup(); err != nil {
			return err
		}
	}
	g, err := c.next()
	if err != nil {
		return err
	}
	if g.isDictionary {
		c.dictionary.Reset(c.Type)
		_, err = c.addPlain(&c.dictionary, g.values, g.rows)
		return err
	}
	c.rows, c.levels, c.coded = g.rows, runs{data: g.levels, width: bits.Len(uint(c.optional))}, true
	switch isBoolean := c.physical == format.Boolean; {
	case len(g.values) == 0: // all are null
		c.codes = runs{}
	case isBoolean && g.encoding == format.Plain: // which is one run without its header
		c.codes = runs{data: g.values, width: 1, groups: len(g.values)}
	case isBoolean && g.encoding == format.RLE:
		c.codes = runs{width: 1}
		c.codes.data, _, err = cutSized(g.values)
	case !isBoolean && (g.encoding == format.RLEDictionary || g.encoding == format.PlainDictionary): //nolint:staticcheck // old files have it
		c.codes = runs{data: g.values[1:], width: int(g.values[0])}
	case g.encoding == format.Plain:
		c.coded, c.plain = false, g.values
	default:
		c.rewritten, err = c.asPlain(c.rewritten, g)
		c.coded, c.plain = false, c.rewritten
	}
	return err
}

// take adds the page's next n rows to v.
func (c *column) take(v *typed.Vector, n int) (err error) {
	start, present := v.Len(), n
	c.small, c.rows = slices.Grow(c.small[:0], n)[:n], c.rows-n
	if c.optional > 0 && !c.levels.skipRepeats(int32(c.optional), n) {
		if err := c.levels.read(c.small); err != nil {
			return err
		}
		for i, level := range c.small {
			if uint(level) > uint(c.optional) {
				return errors.New("a row is neither present nor null")
			}
			if int(level) < c.optional {
				v.SetNull(start + i)
				present--
			}
		}
	}
	if c.coded {
		err = c.addCoded(v, c.small[:present])
	} else {
		c.plain, err = c.addPlain(v, c.plain, present)
	}
	if err == nil {
		v.Spread(start + n)
	}
	return err
}

func (c *column) addCoded(v *typed.Vector, codes []int32) error {
	if err := c.codes.read(codes); err != nil {
		return err
	}
	if c.physical != format.Boolean {
		return v.Gather(&c.dictionary, codes)
	}
	for _, code := range codes {
		v.AddInt(int64(code))
	}
	return nil
}

// addPlain adds n values from the start of data, and returns the rest.
func (l *leaf) addPlain(v *typed.Vector, data []byte, n int) (rest []byte, err error) {
	if l.size > 0 && n > len(data)/l.size {
		return nil, errShort
	}
	isBytes := l.physical == format.ByteArray || l.physical == format.FixedLenByteArray
	switch {
	case n == 0:
		return data, nil
	case l.physical == format.Boolean || !isBytes && v.Storage == typed.Texts:
		return nil, errors.New("a page does not hold its column's type")
	case v.Storage == typed.Singles || !isBytes && l.physical != format.Int96:
		v.AddPacked(data[:n*l.size], l.size)
		return data[n*l.size:], nil
	}
	for i := 0; i < n && err == nil; i++ {
		var value []byte
		if l.size > 0 {
			value, data = data[:l.size], data[l.size:]
		} else if value, data, err = cutSized(data); err != nil {
			return nil, err
		}
		err = l.addValue(v, value)
	}
	return data, err
}

func (l *leaf) addValue(v *typed.Vector, b []byte) error {
	switch {
	case l.physical == format.Int96: // nanoseconds, then the Julian day
		const epochDay, microsPerDay = 2_440_588, 24 * 60 * 60 * 1_000_000
		day := min(int64(binary.LittleEndian.Uint32(b[8:]))-epochDay, 1e8) // past any calendar, and short of overflow
		v.AddInt(day*microsPerDay + int64(binary.LittleEndian.Uint64(b))/1e3)
	case v.Storage == typed.Decimals:
		var n int64
		for i, next := range b {
			if n = n<<8 | int64(next); i == 0 {
				n = int64(int8(next))
			}
		}
		v.AddInt(n)
	case l.reversed:
		wide := [16]byte(b)
		slices.Reverse(wide[:])
		return typed.AddBytes(v, wide[:])
	case l.uuid:
		return v.AddUUID(b)
	default:
		return typed.AddBytes(v, b)
	}
	return nil
}
