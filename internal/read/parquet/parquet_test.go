package parquet

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

func roomy(data []byte) []byte { return append(withRoom(nil, len(data))[:0], data...) }

func TestRunsReadWhatParquetGoWrites(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for width := range 33 {
		var want []int32
		for len(want) < 500 {
			want = append(want, slices.Repeat([]int32{int32(rng.Uint64N(1 << width))}, 1+rng.IntN(8)/7*rng.IntN(40))...)
		}
		data, err := (&rle.Encoding{BitWidth: width}).EncodeInt32(nil, want)
		r, got := runs{data: roomy(data), width: width}, make([]int32, len(want))
		for at, n := 0, 0; at < len(got) && err == nil; at += n {
			n = min(1+rng.IntN(40), len(got)-at)
			err = r.read(got[at : at+n])
		}
		if err != nil || !slices.Equal(got, want) || r.read(make([]int32, 9)) == nil {
			t.Errorf("width %d: %v\n got %v\nwant %v", width, err, got, want)
		}
	}
}

func TestDeltasReadWhatParquetGoWrites(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for width := range 65 {
		want := make([]int64, 2+rng.IntN(400))
		for i := 1; i < len(want); i++ {
			want[i] = want[i-1] + int64(rng.Uint64()>>(64-width))
		}
		data, _ := new(delta.BinaryPackedEncoding).EncodeInt64(nil, want)
		got, rest, err := cutDeltas(roomy(append(data, "rest"...)), len(want))
		if err != nil || !slices.Equal(got, want) || string(rest) != "rest" {
			t.Errorf("width %d: %v, then %q\n got %v\nwant %v", width, err, rest, got, want)
		}
		if _, _, err := cutDeltas(roomy(data), len(want)-1); err == nil {
			t.Errorf("width %d: took more values than the page has rows", width)
		}
	}
}

// The bytes are the example in Parquet's description of its encodings.
func TestOldestLevels(t *testing.T) {
	levels, rest, err := cutLevels([]byte{0b00000101, 0b00111001, 0b01110111, 9}, format.BitPacked, 8, 7)
	got := make([]int32, 8)
	if err == nil {
		err = (&runs{data: levels, width: 3}).read(got)
	}
	if err != nil || !slices.Equal(got, []int32{0, 1, 2, 3, 4, 5, 6, 7}) || len(rest) != 1 {
		t.Errorf("got %v, then %v; %v", got, rest, err)
	}
}

// Hadoop cuts a page that exceeds its buffer into several blocks.
func TestHadoopFramesOfSeveralBlocks(t *testing.T) {
	want := bytes.Repeat([]byte("0123456"), 100)
	var packed []byte
	for frame := range slices.Chunk(want, 500) {
		packed = binary.BigEndian.AppendUint32(packed, uint32(len(frame)))
		for piece := range slices.Chunk(frame, 200) {
			block := make([]byte, lz4.CompressBlockBound(len(piece)))
			n, _ := lz4.CompressBlock(piece, block, nil)
			packed = append(binary.BigEndian.AppendUint32(packed, uint32(n)), block[:n]...)
		}
	}
	got := make([]byte, len(want))
	if err := decompress(format.Lz4, got, packed); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestThriftIsBounded(t *testing.T) {
	for name, raw := range map[string][]byte{
		"a schema of two billion nodes": {0x29, 0xfc, 0xff, 0xff, 0xff, 0xff, 0x07},
		"structs in structs":            bytes.Repeat([]byte{0xfc}, 1000),
		"lists in lists":                append([]byte{0xf9}, bytes.Repeat([]byte{0x19}, 1000)...),
	} {
		if n, err := decodeThrift(raw, new(footer)); err == nil || n > 2*maxNesting {
			t.Errorf("%s: read %d bytes; %v", name, n, err)
		}
	}
}
