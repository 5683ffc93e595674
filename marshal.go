package blr

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/blr-go/blr/internal/forecast"
)

// The binary form is a four-letter tag, a version, a run of float64 and a CRC-32 of all that,
// little-endian. A list is its length and then its elements.
const (
	statsTag      = "blrS"
	modelTag      = "blrM"
	calibratedTag = "blrC"
	adaptiveTag   = "blrA"
	formatVersion = 1
)

// A codec walks over the fields of a value, to write them or to read them, so that one function
// states each layout for both directions.
type codec struct {
	data    []byte
	reading bool
	bad     bool
}

func (c *codec) floats(fields ...*float64) {
	for _, f := range fields {
		switch {
		case !c.reading:
			c.data = binary.LittleEndian.AppendUint64(c.data, math.Float64bits(*f))
		case len(c.data) < 8:
			c.bad = true
		default:
			*f, c.data = math.Float64frombits(binary.LittleEndian.Uint64(c.data)), c.data[8:]
		}
	}
}

func (c *codec) float(f *float64) { c.floats(f) }

func (c *codec) int(n *int) {
	f := float64(*n)
	c.floats(&f)
	if c.reading {
		*n = int(f)
		c.bad = c.bad || float64(*n) != f
	}
}

func codeList[T any](c *codec, list *[]T, element func(*T)) {
	n := len(*list)
	c.int(&n)
	if c.reading {
		if c.bad = c.bad || n < 0 || n > len(c.data)/8; c.bad || n == 0 {
			return
		}
		*list = make([]T, n)
	}
	for i := range *list {
		element(&(*list)[i])
	}
}

func (c *codec) lists(lists ...*[]float64) {
	for _, list := range lists {
		codeList(c, list, c.float)
	}
}

// fixed codes a struct of numbers and arrays, field by field.
func (c *codec) fixed(value any) {
	var err error
	if c.reading {
		var n int
		n, err = binary.Decode(c.data, binary.LittleEndian, value)
		c.data = c.data[n:]
	} else {
		c.data, err = binary.Append(c.data, binary.LittleEndian, value)
	}
	c.bad = c.bad || err != nil
}

func (c *codec) record(r *forecast.Record) {
	c.fixed(&r.Bet)
	c.floats(&r.Quick, &r.Slow)
	overrules := r.Overrules()
	if c.fixed(&overrules); overrules {
		r.Errors = cmp.Or(r.Errors, new(forecast.Errors))
		c.fixed(r.Errors)
	}
}

func (c *codec) sums(s *Sums) {
	c.int(&s.Dim)
	c.lists(&s.High, &s.Low)
	for _, pair := range []*[2]float64{&s.Count, &s.CountSquares, &s.LogWeights} {
		c.floats(&pair[0], &pair[1])
	}
}

// priorCoders has a function for each type of prior; its place in the list is the type's code.
// Each reports whether it handled p, as it always does when reading.
var priorCoders = []func(c *codec, code int, p *Prior) bool{
	priorCoder(func(c *codec, p *Flat) { c.floats(&p.NoiseSD) }),
	priorCoder(func(c *codec, p *Normal) {
		c.lists(&p.Mean, &p.SD, &p.Cov)
		c.floats(&p.NoiseSD)
	}),
	priorCoder(func(c *codec, p *NormalInverseGamma) {
		c.lists(&p.Mean, &p.SD, &p.Cov)
		c.floats(&p.Shape, &p.Scale)
	}),
	priorCoder(func(c *codec, p *PerWeight) {
		codeList(c, &p.Weights, func(w *WeightPrior) {
			c.int((*int)(&w.Kind))
			c.floats(&w.Mean, &w.SD)
			c.int(&w.Block)
			c.int(&w.Polynomial)
		})
		c.floats(&p.NoiseSD)
	}),
	priorCoder(func(c *codec, p *Auto) {
		codeList(c, &p.Flat, c.int)
		c.floats(&p.NoiseSD)
	}),
	priorCoder(func(c *codec, p *ARD) {
		codeList(c, &p.Flat, c.int)
		c.floats(&p.NoiseSD)
	}),
}

func priorCoder[T Prior](fields func(*codec, *T)) func(*codec, int, *Prior) bool {
	return func(c *codec, code int, p *Prior) bool {
		var v T
		if c.reading {
			fields(c, &v)
			*p = v
			return true
		}
		v, is := (*p).(T)
		if pointer, isPointer := any(*p).(*T); isPointer {
			v, is = *pointer, true
		}
		if is {
			c.int(&code)
			fields(c, &v)
		}
		return is
	}
}

func (c *codec) prior(p *Prior) {
	wanted := 0
	if c.reading {
		c.int(&wanted)
	}
	for code, coder := range priorCoders {
		if (!c.reading || code == wanted) && coder(c, code, p) {
			return
		}
	}
	c.bad = true
}

// clonePrior returns a copy that shares no memory with p.
func clonePrior(p Prior) Prior {
	if p == nil {
		return Flat{}
	}
	var c codec
	if c.prior(&p); !c.bad {
		c.reading = true
		c.prior(&p)
	}
	return p
}

func marshal(tag string, fields func(*codec)) ([]byte, error) {
	c := codec{data: binary.LittleEndian.AppendUint32([]byte(tag), formatVersion)}
	fields(&c)
	if c.bad {
		return nil, errors.New("cannot save a prior of a type from outside this package")
	}
	return binary.LittleEndian.AppendUint32(c.data, crc32.ChecksumIEEE(c.data)), nil
}

func unmarshal(data []byte, tag, name string, fields func(*codec)) error {
	const header, trailer = 8, 4
	if len(data) < header+trailer || string(data[:len(tag)]) != tag {
		return fmt.Errorf("the data is not a saved %s", name)
	}
	if version := binary.LittleEndian.Uint32(data[len(tag):]); version != formatVersion {
		return fmt.Errorf("the saved %s has format version %d, and this version of blr reads %d; upgrade blr", name, version, formatVersion)
	}
	end := len(data) - trailer
	c := codec{data: data[header:end], reading: true}
	if crc32.ChecksumIEEE(data[:end]) == binary.LittleEndian.Uint32(data[end:]) {
		if fields(&c); !c.bad && len(c.data) == 0 {
			return nil
		}
	}
	return fmt.Errorf("the saved %s is cut short or corrupt", name)
}

// MarshalBinary returns the summary, exact to the bit, in a versioned and checksummed form.
func (s *Stats) MarshalBinary() ([]byte, error) {
	sums := s.Sums()
	return marshal(statsTag, func(c *codec) { c.sums(&sums) })
}

// UnmarshalBinary replaces s, which may be a zero Stats, with what MarshalBinary saved.
func (s *Stats) UnmarshalBinary(data []byte) error {
	var sums Sums
	if err := unmarshal(data, statsTag, "summary", func(c *codec) { c.sums(&sums) }); err != nil {
		return err
	}
	loaded, err := FromSums(sums)
	if err == nil {
		*s = *loaded
	}
	return err
}

// savedModel is all that a Model needs to carry on.
type savedModel struct {
	sums     Sums
	prior    Prior
	halfLife float64
}

func (m *Model) saved() savedModel { return savedModel{m.Stats().Sums(), m.prior, m.halfLife} }

func (s *savedModel) model() (*Model, error) {
	stats, err := FromSums(s.sums)
	if err != nil {
		return nil, err
	}
	m, err := Resume(stats, s.prior)
	if err != nil {
		return nil, err
	}
	return m, m.SetHalfLife(s.halfLife)
}

func (s *savedModel) fields(c *codec) {
	c.sums(&s.sums)
	c.prior(&s.prior)
	c.floats(&s.halfLife)
}

// MarshalBinary returns the model's summary, prior and half-life, in a versioned and checksummed form.
func (m *Model) MarshalBinary() ([]byte, error) {
	saved := m.saved()
	return marshal(modelTag, saved.fields)
}

// UnmarshalBinary replaces m, which may be a zero Model, with what MarshalBinary saved.
func (m *Model) UnmarshalBinary(data []byte) error {
	var saved savedModel
	if err := unmarshal(data, modelTag, "model", saved.fields); err != nil {
		return err
	}
	loaded, err := saved.model()
	if err == nil {
		*m = *loaded
	}
	return err
}
