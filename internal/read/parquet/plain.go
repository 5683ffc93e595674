package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go/format"

	"github.com/blr-go/blr/internal/read/source"
)

// asPlain rewrites the values of a page in the plain encoding, in the room of dst.
func (l *leaf) asPlain(dst []byte, g page) ([]byte, error) {
	isInteger := l.physical == format.Int32 || l.physical == format.Int64
	isBytes := l.physical == format.ByteArray || l.physical == format.FixedLenByteArray
	switch dst = dst[:0]; {
	case g.encoding == format.ByteStreamSplit && l.size > 0:
		n := len(g.values) / l.size
		dst = withRoom(dst, n*l.size)
		for k := 0; k < l.size && n > 0; k++ {
			for i, b := range g.values[k*n:][:n] {
				dst[i*l.size+k] = b
			}
		}
		return dst, nil
	case g.encoding == format.DeltaBinaryPacked && isInteger:
		// Sums are taken in 64 bits and then cut, since DuckDB writes differences of 33 bits between integers of 32.
		integers, _, err := cutDeltas(g.values, g.rows)
		for _, n := range integers {
			dst = binary.LittleEndian.AppendUint64(dst, uint64(n))[:len(dst)+l.size]
		}
		return dst, err
	case (g.encoding == format.DeltaLengthByteArray || g.encoding == format.DeltaByteArray) && isBytes:
		return l.joinByteArrays(dst, g)
	}
	return nil, source.Refuse("blr does not read the encoding %v of %v values; write the file with its writer's default encoding", g.encoding, l.physical)
}

// joinByteArrays reads values whose lengths come first, and before those perhaps
// how much of each is the start of the one before.
func (l *leaf) joinByteArrays(dst []byte, g page) (_ []byte, err error) {
	var shared []int64
	text := g.values
	if g.encoding == format.DeltaByteArray {
		if shared, text, err = cutDeltas(text, g.rows); err != nil {
			return nil, err
		}
	}
	lengths, text, err := cutDeltas(text, g.rows)
	if err != nil {
		return nil, err
	}
	shared = append(shared, make([]int64, max(0, len(lengths)-len(shared)))...)
	var last []byte
	for i := range lengths {
		prefix, suffix := int(int32(shared[i])), int(int32(lengths[i]))
		switch size := prefix + suffix; {
		case uint(prefix) > uint(len(last)) || uint(suffix) > uint(len(text)) || l.size > 0 && size != l.size:
			return nil, errShort
		case len(dst)+size > maxPageBytes:
			return nil, errLargePage
		case l.size == 0:
			dst = binary.LittleEndian.AppendUint32(dst, uint32(size))
		}
		dst = append(append(dst, last[:prefix]...), text[:suffix]...)
		last, text = dst[len(dst)-prefix-suffix:], text[suffix:]
	}
	return dst, nil
}

// cutDeltas cuts up to most integers from the start of data, which is from
// withRoom. They come as differences, in blocks that are split into parts of one width.
func cutDeltas(data []byte, most int) (integers []int64, rest []byte, err error) {
	unsigned := func() uint64 {
		u, n := binary.Uvarint(data)
		if n <= 0 {
			err = errShort
			return 0
		}
		data = data[n:]
		return u
	}
	signed := func() int64 { u := unsigned(); return int64(u>>1) ^ -int64(u&1) }

	block, parts, total, first := unsigned(), unsigned(), unsigned(), signed()
	switch {
	case err != nil || total > uint64(most) || parts == 0 || block > maxPageBytes || block < parts || block/parts%8 != 0:
		return nil, nil, errShort
	case total > maxPageBytes/8:
		return nil, nil, errLargePage
	case total == 0:
		return nil, data, nil
	}
	integers = []int64{first}
	for len(integers) < int(total) {
		least := signed()
		if err != nil || int(parts) > len(data) {
			return nil, nil, errShort
		}
		widths := data[:parts]
		for data = data[parts:]; len(widths) > 0 && len(integers) < int(total); widths = widths[1:] {
			width, have := int64(widths[0]), len(integers)
			n := min(int(block/parts), int(total)-have)
			size := (int64(n)*width + 7) / 8
			if width > 64 || size > int64(len(data)) {
				return nil, nil, errShort
			}
			integers = append(integers, make([]int64, n)...)
			if width > 0 {
				bitpack.Unpack(integers[have:], data[:size+bitpack.PaddingInt64], uint(width))
			}
			for i := have; i < len(integers); i++ {
				integers[i] += integers[i-1] + least
			}
			data = data[min(int64(block/parts)/8*width, int64(len(data))):]
		}
	}
	return integers, data, nil
}
