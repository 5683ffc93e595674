package parquet

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/blr-go/blr/internal/read/source"
	"github.com/blr-go/blr/internal/read/typed"
)

const (
	maxPageBytes   = 1 << 30
	maxHeaderBytes = 16 << 20 // statistics may hold whole values

	// trustedBytes is how large a page may be on its own word. Above that the footer must agree.
	trustedBytes = 32 << 20
)

var errLargePage = source.Refuse("a page unpacks to more than the limit of %d GiB; write smaller pages or row groups", maxPageBytes>>30)

// A pageHeader is the part of Parquet's PageHeader that blr uses.
type pageHeader struct {
	Type       format.PageType    `thrift:"1,required"`
	Size       int32              `thrift:"2,required"`
	PackedSize int32              `thrift:"3,required"`
	Checksum   thrift.Null[int32] `thrift:"4,optional"`
	Data       struct {
		Rows          int32           `thrift:"1,required"`
		Encoding      format.Encoding `thrift:"2,required"`
		LevelEncoding format.Encoding `thrift:"3,required"`
	} `thrift:"5,optional"`
	Dictionary struct {
		Entries int32 `thrift:"1,required"`
	} `thrift:"7,optional"`
	DataV2 struct {
		Rows        int32             `thrift:"1,required"`
		Encoding    format.Encoding   `thrift:"4,required"`
		LevelBytes  int32             `thrift:"5,required"`
		RepeatBytes int32             `thrift:"6,required"`
		Packed      thrift.Null[bool] `thrift:"7,optional"`
	} `thrift:"8,optional"`
}

// A page is valid until its pager reads the next.
type page struct {
	isDictionary bool
	rows         int // or entries
	encoding     format.Encoding
	levels       []byte // as runs
	values       []byte
}

// A pager reads and unpacks the pages of one column, through all row groups.
type pager struct {
	leaf
	file   *io.SectionReader
	groups []rowGroup // not yet begun

	chunk *columnChunk
	at    int64 // of its next page
	left  int64 // rows in it

	packed, unpacked []byte
	room             source.Room
}

// beginGroup moves on to the next row group that has rows.
func (p *pager) beginGroup() error {
	for p.left == 0 {
		if len(p.groups) == 0 {
			return typed.ErrUneven
		}
		p.chunk, p.left, p.groups = &p.groups[0].Columns[p.index], p.groups[0].Rows, p.groups[1:]
	}
	switch pages := p.chunk.Pages; {
	case p.chunk.Encrypted != nil:
		return source.Refuse("it is encrypted; write the file without encryption")
	case p.chunk.File != "":
		return source.Refuse("its rows are in another file, %q; name the folder instead", p.chunk.File)
	case pages.Type != p.physical:
		return errSchema
	case 0 < pages.DictionaryAt && pages.DictionaryAt < pages.DataAt:
		p.at = pages.DictionaryAt
	default:
		p.at = pages.DataAt
	}
	return nil
}

// next reads the next page of the current row group.
func (p *pager) next() (page, error) {
	h, err := p.readHeader()
	if err != nil {
		return page{}, err
	}
	switch size := int64(h.Size); {
	case h.PackedSize < 0 || int64(h.PackedSize) > p.file.Size()-p.at || size < 0 || size > max(trustedBytes, p.chunk.Pages.Size):
		return page{}, errPageSize
	case size > maxPageBytes:
		return page{}, errLargePage
	}
	// A page may be unpacked, and then rewritten or kept as a dictionary.
	if err := p.room.Fit(int64(h.PackedSize) + 2*int64(h.Size)); err != nil {
		return page{}, err
	}
	p.packed = withRoom(p.packed, int(h.PackedSize))
	if _, err := p.file.ReadAt(p.packed, p.at); err != nil && len(p.packed) > 0 {
		return page{}, err
	}
	p.at += int64(h.PackedSize)
	if h.Checksum.Valid && uint32(h.Checksum.V) != crc32.ChecksumIEEE(p.packed) {
		return page{}, errors.New("a page does not match its checksum")
	}
	g, err := p.open(&h)
	if !g.isDictionary {
		p.left -= int64(g.rows)
	}
	if err == nil && (g.rows < 0 || p.left < 0) {
		err = typed.ErrUneven
	}
	return g, err
}

var errPageSize = errors.New("a page is not of the size that it claims")

// readHeader reads ever more, since nothing says how long a header is.
func (p *pager) readHeader() (pageHeader, error) {
	if p.at < 0 || p.at >= p.file.Size() {
		return pageHeader{}, io.ErrUnexpectedEOF
	}
	for size := 256; ; size *= 16 {
		p.packed = withRoom(p.packed, int(min(int64(size), p.file.Size()-p.at)))
		if _, err := p.file.ReadAt(p.packed, p.at); err != nil {
			return pageHeader{}, err
		}
		var h pageHeader
		n, err := decodeThrift(p.packed, &h)
		if err == nil {
			p.at += int64(n)
			return h, nil
		}
		if len(p.packed) < size || size >= maxHeaderBytes {
			return h, fmt.Errorf("the header of a page: %w", err)
		}
	}
}

// open unpacks the page in p.packed and finds its parts.
func (p *pager) open(h *pageHeader) (g page, err error) {
	codec := p.chunk.Pages.Codec
	switch h.Type {
	case format.DictionaryPage:
		g = page{isDictionary: true, rows: int(h.Dictionary.Entries)}
		g.values, err = p.unpack(codec, p.packed, int(h.Size))
	case format.DataPage:
		g = page{rows: int(h.Data.Rows), encoding: h.Data.Encoding}
		if g.values, err = p.unpack(codec, p.packed, int(h.Size)); err == nil && p.optional > 0 {
			g.levels, g.values, err = cutLevels(g.values, h.Data.LevelEncoding, g.rows, p.optional)
		}
	case format.DataPageV2: // whose levels are never compressed
		v2 := h.DataV2
		if v2.RepeatBytes < 0 || v2.LevelBytes < 0 || int64(v2.RepeatBytes)+int64(v2.LevelBytes) > int64(min(h.Size, h.PackedSize)) {
			return g, errPageSize
		}
		if v2.Packed.Valid && !v2.Packed.V {
			codec = format.Uncompressed
		}
		end := v2.RepeatBytes + v2.LevelBytes
		g = page{rows: int(v2.Rows), encoding: v2.Encoding, levels: p.packed[v2.RepeatBytes:end]}
		g.values, err = p.unpack(codec, p.packed[end:], int(h.Size-end))
	}
	return g, err
}

func (p *pager) unpack(codec format.CompressionCodec, packed []byte, size int) ([]byte, error) {
	if codec == format.Uncompressed || size == 0 {
		if len(packed) < size {
			return nil, errPageSize
		}
		return packed[:size], nil
	}
	p.unpacked = withRoom(p.unpacked, size)
	return p.unpacked, decompress(codec, p.unpacked, packed)
}

// withRoom returns n bytes, in buf if they fit. Spare capacity follows them,
// because the unpacking of bits reads whole words.
func withRoom(buf []byte, n int) []byte { return slices.Grow(buf[:0], n+bitpack.PaddingInt64)[:n] }
