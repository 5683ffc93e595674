package pool

import (
	"errors"
	"math"
	"slices"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/intern"
	"github.com/blr-go/blr/internal/kernel"
	"github.com/blr-go/blr/internal/ldl"
	"github.com/blr-go/blr/internal/packed"
)

// A File is a summary as the model file has it.
type File struct {
	Unit       float64        `json:"unit"`
	Counts     [3]float64     `json:"counts"`
	Common     packed.List    `json:"common"` // the triangle's high halves, and then its low ones
	Categories []CategoryFile `json:"categories"`
	Crossings  []packed.List  `json:"crossings"` // two int32 for each product, and its value unless that is repeated
}

// A CategoryFile has the levels' records by column. Many columns are equal, as Z's are also in X.
type CategoryFile struct {
	Levels  []string      `json:"levels"`
	Columns []packed.List `json:"columns"` // the distinct ones
	Record  []int         `json:"record"`  // which of them each number of a record is in; -1 for zeros
}

// repeated marks a product with the value of the one before it, as most have between two intercepts.
const repeated = 1 << 63

// Save returns the summary's file, exact to the bit. It refers to the sums, which must not change until it is written.
func (s *Summary) Save() *File {
	f := &File{Unit: s.unit, Counts: [3]float64{s.count, s.squares, s.logWeights}, Crossings: []packed.List{}}
	f.Common = packed.Of(s.common.Packed.Hi, s.common.Packed.Lo)
	for i := range s.Categories {
		c := &s.Categories[i]
		saved, originals := CategoryFile{Levels: c.Texts, Record: make([]int, c.stride())}, c.originals()
		for k, original := range originals {
			switch original {
			case -1:
				saved.Record[k] = -1
			case k:
				saved.Record[k], saved.Columns = len(saved.Columns), append(saved.Columns, packed.From(func(yield func(float64) bool) {
					for level := range int32(len(c.Texts)) {
						if !yield(c.record(level)[k]) {
							return
						}
					}
				}))
			default:
				saved.Record[k] = saved.Record[original]
			}
		}
		f.Categories = append(f.Categories, saved)
	}
	for _, x := range s.crossings {
		f.Crossings = append(f.Crossings, packed.From(func(yield func(float64) bool) {
			last := 0.0
			x.all(func(p product) bool {
				columns := uint64(p.a) | uint64(p.b)<<32
				if p.value == last {
					return yield(math.Float64frombits(columns | repeated))
				}
				last = p.value
				return yield(math.Float64frombits(columns)) && yield(p.value)
			})
		}))
	}
	return f
}

// originals returns, for each number of a record, the first that equals it in every level, or -1 if it is always zero.
func (c *Category) originals() []int {
	originals := slices.Repeat([]int{-1}, c.stride())
	for level := range int32(len(c.Texts)) {
		record := c.record(level)
		for k, original := range originals {
			if original < 0 && record[k] == 0 || original >= 0 && record[k] == record[original] {
				continue
			}
			for j := k; j < len(record); j++ { // it parts from its original, with those that still equal it
				if originals[j] == original && record[j] == record[k] {
					originals[j] = k
				}
			}
		}
	}
	return originals
}

var (
	errUnfit      = errors.New("the sums of the levels do not fit their columns")
	errImpossible = errors.New("the sums of the levels are impossible")
)

// Load fills a summary of no rows from a file.
func (s *Summary) Load(f *File) error {
	n, common := ldl.PackedSize(s.common.N), f.Common.Numbers()
	if len(common) != 2*n || len(f.Categories) != len(s.Categories) || len(f.Crossings) != len(s.crossings) {
		return errUnfit
	}
	s.unit, s.count, s.squares, s.logWeights = f.Unit, f.Counts[0], f.Counts[1], f.Counts[2]
	s.common.Packed.Copy(kernel.Vector{Hi: common[:n], Lo: common[n:]})
	if _, err := newStats(&s.common, s.Count(), s.typicalDiscount(), s.logWeights); err != nil || !(leastUnit <= s.unit && s.unit <= 1) {
		return errImpossible
	}
	for i, saved := range f.Categories {
		if err := s.Categories[i].load(saved); err != nil {
			return err
		}
	}
	for i, list := range f.Crossings {
		x := &s.crossings[i]
		as, bs, value := int64(s.Categories[x.a].Columns()), int64(s.Categories[x.b].Columns()), 0.0
		for words := list.Numbers(); len(words) > 0; words = words[1:] {
			columns := math.Float64bits(words[0])
			if columns&repeated == 0 {
				if words = words[1:]; len(words) == 0 {
					return errUnfit
				}
				value = words[0]
			}
			a, b := uint32(columns), uint32(columns&^repeated>>32)
			if int64(a) >= as || int64(b) >= bs || value-value != 0 {
				return errImpossible
			}
			x.add(int32(a), int32(b), dd.From(value))
		}
		x.due = 2 * x.len
	}
	return nil
}

func (c *Category) load(f CategoryFile) error {
	if len(f.Record) != c.stride() || slices.ContainsFunc(f.Record, func(at int) bool {
		return at >= len(f.Columns) || at >= 0 && len(f.Columns[at].Numbers()) != len(f.Levels)
	}) {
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
				record[k] = f.Columns[at].Numbers()[level]
			}
			if x := record[k]; x-x != 0 || x < 0 && k < 3 {
				return errImpossible
			}
		}
	}
	return nil
}
