package arrow

import "encoding/binary"

// A flat is a table in a FlatBuffer, the encoding of Arrow's metadata. Fields go
// by their place in the table's definition. On damaged bytes its methods panic,
// for guard to report; none allocates by a size that the bytes state.
type flat struct {
	buf []byte
	at  int // 0 for a table that is absent
}

func flatRoot(buf []byte) flat { return flat{buf: buf}.follow(0) }

func (f flat) follow(at int) flat { return flat{f.buf, at + int(unsignedAt(f.buf[at:], 4))} }

// field returns the offset of a field, or 0 if it is absent.
func (f flat) field(place int) int {
	if f.at == 0 {
		return 0
	}
	layout := f.buf[f.at-int(signedAt(f.buf[f.at:], 4)):]
	if entry := 4 + 2*place; entry < int(unsignedAt(layout, 2)) && unsignedAt(layout[entry:], 2) != 0 {
		return f.at + int(unsignedAt(layout[entry:], 2))
	}
	return 0
}

// integer returns a field of the given size in bytes.
func (f flat) integer(place, size int, absent int64) int64 {
	if at := f.field(place); at != 0 {
		return signedAt(f.buf[at:], size)
	}
	return absent
}

func (f flat) table(place int) flat {
	if at := f.field(place); at != 0 {
		return f.follow(at)
	}
	return flat{}
}

// elements returns the bytes of a vector whose elements have the given size.
func (f flat) elements(place, size int) []byte {
	v := f.table(place)
	if v.at == 0 {
		return nil
	}
	return f.buf[v.at+4:][: size*int(unsignedAt(f.buf[v.at:], 4)) : len(f.buf)-v.at-4]
}

func (f flat) tables(place int) []flat {
	tables := make([]flat, len(f.elements(place, 4))/4)
	for i := range tables {
		tables[i] = f.follow(f.table(place).at + 4 + 4*i)
	}
	return tables
}

// unsignedAt reads a little-endian integer of a size in bytes. Of a longer one
// it reads the low eight.
func unsignedAt(b []byte, size int) uint64 {
	switch size {
	case 1:
		return uint64(b[0])
	case 2:
		return uint64(binary.LittleEndian.Uint16(b))
	case 4:
		return uint64(binary.LittleEndian.Uint32(b))
	}
	return binary.LittleEndian.Uint64(b)
}

func signedAt(b []byte, size int) int64 {
	spare := 64 - 8*min(size, 8)
	return int64(unsignedAt(b, size)) << spare >> spare
}
