package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/blr-go/blr/internal/read/source"
)

// decompress fills dst exactly, and allocates nothing by what src claims.
func decompress(codec format.CompressionCodec, dst, src []byte) (err error) {
	var n int
	switch codec {
	case format.Snappy:
		if n, err = s2.DecodedLen(src); n == len(dst) {
			_, err = s2.Decode(dst, src)
		}
	case format.Zstd:
		var out []byte
		out, err = zstdDecoder().DecodeAll(src, dst[:0])
		n = len(out)
	case format.Gzip:
		var r *gzip.Reader
		if r, err = gzip.NewReader(bytes.NewReader(src)); err == nil {
			n, err = drain(dst, r)
		}
	case format.Brotli:
		n, err = drain(dst, brotli.NewReader(bytes.NewReader(src)))
	case format.Lz4: // which writers have taken to mean either of two layouts
		if unpackHadoop(dst, src) {
			return nil
		}
		fallthrough
	case format.Lz4Raw:
		n, err = lz4.UncompressBlock(src, dst)
	default:
		return source.Refuse("blr does not unpack the compression %v; write the file with zstd or Snappy", codec)
	}
	if err != nil {
		return fmt.Errorf("a page does not unpack: %w", err)
	}
	if n != len(dst) {
		return errPageSize
	}
	return nil
}

var zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
	d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true)) // only an option could be wrong
	return d
})

// drain fills dst, and reads on to the end, where a checksum is verified.
func drain(dst []byte, src io.Reader) (int, error) {
	n, err := io.ReadFull(src, dst)
	if err != nil {
		return n, err
	}
	more, err := io.ReadFull(src, make([]byte, 1))
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return n + more, err
}

// unpackHadoop reads LZ4 as Hadoop frames it, and so Spark: each frame has its
// unpacked size and then blocks, each after its packed size. It reports whether src is such.
func unpackHadoop(dst, src []byte) bool {
	cutSize := func(most int) (int, bool) {
		if len(src) < 4 || uint64(binary.BigEndian.Uint32(src)) > uint64(most) {
			return 0, false
		}
		size := int(binary.BigEndian.Uint32(src))
		src = src[4:]
		return size, true
	}
	for len(src) > 0 {
		frame, ok := cutSize(len(dst))
		for ok && frame > 0 {
			var size int
			size, ok = cutSize(max(0, len(src)-4))
			n, err := lz4.UncompressBlock(src[:size], dst[:frame])
			if err != nil {
				return false
			}
			dst, src, frame = dst[n:], src[size:], frame-n
		}
		if !ok {
			return false
		}
	}
	return len(dst) == 0
}
