package pool

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/blr-go/blr/internal/intern"
	"github.com/blr-go/blr/internal/ldl"
	"github.com/cespare/xxhash/v2"
)

// A File is a summary as the model file has it. Numbers are packed little-endian.
type File struct {
	Unit       float64        `json:"unit"`
	Counts     [3]float64     `json:"counts"`
	Common     []byte         `json:"common"` // the triangle's high halves, and then its low ones
	Categories []CategoryFile `json:"categories"`
	Crossings  [][]byte       `json:"crossings"` // two int32 and a float64 for each product
}

// A CategoryFile has the levels' records by column. Many columns are equal, as Z's are also in X.
type CategoryFile struct {
	Levels  []string `json:"levels"`
	Columns [][]byte `json:"columns"` // the distinct ones
	Record  []int    `json:"record"`  // which of them each number of a record is in; -1 for zeros
}

func appendFloats(dst []byte, xs ...float64) []byte {
	for _, x := range xs {
		dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(x))
	}
	return dst
}

func floatAt(packed []byte, i int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(packed[8*i:]))
}

// Save returns the summary's file, exact to the bit.
func (s *Summary) Save() *File {
	f := &File{Unit: s.unit, Counts: [3]float64{s.count, s.squares, s.logWeights}, Crossings: [][]byte{}}
	f.Common = appendFloats(appendFloats(nil, s.common.Packed.Hi...), s.common.Packed.Lo...)
	for i := range s.Categories {
		c, seen := &s.Categories[i], map[uint64]int{}
		saved, column := CategoryFile{Levels: c.Texts}, make([]byte, 0, 8*len(c.Texts))
		for k := range c.stride() {
			column = column[:0]
			for level := range int32(len(c.Texts)) {
				column = appendFloats(column, c.record(level)[k])
			}
			hash := xxhash.Sum64(column)
			at, ok := seen[hash]
			if !slices.ContainsFunc(column, func(b byte) bool { return b != 0 }) {
				at = -1
			} else if !ok || !slices.Equal(saved.Columns[at], column) {
				at, saved.Columns = len(saved.Columns), append(saved.Columns, slices.Clone(column))
				seen[hash] = at
			}
			saved.Record = append(saved.Record, at)
		}
		f.Categories = append(f.Categories, saved)
	}
	for _, x := range s.crossings {
		packed := make([]byte, 0, productBytes*len(x.products))
		for _, p := range x.products {
			packed = appendFloats(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(packed, uint32(p.a)), uint32(p.b)), p.value)
		}
		f.Crossings = append(f.Crossings, packed)
	}
	return f
}

var (
	errUnfit      = errors.New("the sums of the levels do not fit their columns")
	errImpossible = errors.New("the sums of the levels are impossible")
)

// Load fills a summary of no rows from a file.
func (s *Summary) Load(f *File) error {
	n := ldl.PackedSize(s.common.N)
	if len(f.Common) != 16*n || len(f.Categories) != len(s.Categories) || len(f.Crossings) != len(s.crossings) {
		return errUnfit
	}
	s.unit, s.count, s.squares, s.logWeights = f.Unit, f.Counts[0], f.Counts[1], f.Counts[2]
	for i := range n {
		s.common.Packed.Hi[i], s.common.Packed.Lo[i] = floatAt(f.Common, i), floatAt(f.Common, n+i)
	}
	if _, err := newStats(&s.common, s.Count(), s.typicalDiscount(), s.logWeights); err != nil || !(leastUnit <= s.unit && s.unit <= 1) {
		return errImpossible
	}
	for i, saved := range f.Categories {
		if err := s.Categories[i].load(saved); err != nil {
			return err
		}
	}
	for i, packed := range f.Crossings {
		x := &s.crossings[i]
		x.products = make([]product, 0, len(packed)/productBytes)
		for word := range slices.Chunk(packed, productBytes) {
			if len(word) < productBytes {
				return errUnfit
			}
			a, b, value := binary.LittleEndian.Uint32(word), binary.LittleEndian.Uint32(word[4:]), floatAt(word, 1)
			if int64(a) >= int64(s.Categories[x.a].Columns()) || int64(b) >= int64(s.Categories[x.b].Columns()) || value-value != 0 {
				return errImpossible
			}
			x.products = append(x.products, product{int32(a), int32(b), value})
		}
		x.due = 2 * len(x.products)
	}
	return nil
}

func (c *Category) load(f CategoryFile) error {
	if len(f.Record) != c.stride() || slices.ContainsFunc(f.Record, func(at int) bool { return at >= len(f.Columns) || at >= 0 && len(f.Columns[at]) != 8*len(f.Levels) }) {
		return errUnfit
	}
	codes := make([]int32, len(f.Levels))
	if intern.Codes(&c.Table, codes, func(i int) string { return f.Levels[i] }); len(c.Texts) != len(f.Levels) {
		return errUnfit
	}
	for level, name := range f.Levels {
		c.addRecord(int32(level), name)
		record := c.record(int32(level))
		for k, at := range f.Record {
			if at >= 0 {
				record[k] = floatAt(f.Columns[at], level)
			}
			if x := record[k]; x-x != 0 || x < 0 && k < 3 {
				return errImpossible
			}
		}
	}
	return nil
}
