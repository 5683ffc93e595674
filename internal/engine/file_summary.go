package engine

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/pool"
)

type combinationFile struct {
	Term   int      `json:"term"`
	Levels []string `json:"levels"`
}

type sumsFile struct {
	Dim          int        `json:"dim"`
	High         []float64  `json:"high,omitempty"`
	Low          []float64  `json:"low,omitempty"`
	Packed       []byte     `json:"packed,omitempty"` // High and then Low, as little-endian float64
	Count        [2]float64 `json:"count"`
	CountSquares [2]float64 `json:"count_squares"`
	LogWeights   [2]float64 `json:"log_weights"`
}

// mostSpelt is the width up to which sums are written as decimals, for people to read.
// Packed ones are several times as fast.
const mostSpelt = 16

func (s *summary) save(to *groupFile) {
	for _, c := range s.listed {
		to.Combinations = append(to.Combinations, combinationFile{c.Term, s.design.Levels(c)})
	}
	v := s.stats.Sums()
	to.Sums = &sumsFile{Dim: v.Dim, Count: v.Count, CountSquares: v.CountSquares, LogWeights: v.LogWeights}
	if v.Dim <= mostSpelt {
		to.Sums.High, to.Sums.Low = v.High, v.Low
		return
	}
	to.Sums.Packed, to.unpacked = []byte{0}, []iter.Seq[uint64]{pool.Words(v.High, v.Low)}
}

// packedMark is the JSON of a Packed whose sums are still to be written.
var packedMark = []byte(`"packed":"AA=="`)

// write writes a group as one line. Packed sums go out a piece at a time, since
// package json would hold several copies of them.
func (file *groupFile) write(out *bufio.Writer) error {
	text, err := json.Marshal(file)
	if err != nil {
		return err
	}
	for _, sums := range file.packed() {
		before, after, _ := bytes.Cut(text, packedMark)
		fmt.Fprintf(out, `%s"packed":"`, before)
		pack(out, sums)
		fmt.Fprint(out, `"`)
		text = after
	}
	_, err = out.Write(append(text, '\n')) // out keeps its first error
	return err
}

// packed lists the sums that are still to be written, in the order of their marks.
func (file *groupFile) packed() []iter.Seq[uint64] {
	list := slices.Clip(file.unpacked)
	for i := 0; file.Forecast != nil && i < len(file.Forecast.Helpers); i++ {
		list = append(list, file.Forecast.Helpers[i].packed()...)
	}
	return list
}

func pack(out *bufio.Writer, words iter.Seq[uint64]) {
	const pieceBytes = 24 << 10 // a multiple of three, so that base64 pads only the last
	var piece, text []byte
	flush := func() {
		text = base64.StdEncoding.AppendEncode(text[:0], piece)
		_, _ = out.Write(text) // an error stays with out
		piece = piece[:0]
	}
	for word := range words {
		if piece = binary.LittleEndian.AppendUint64(piece, word); len(piece) == pieceBytes {
			flush()
		}
	}
	flush()
}

func (s *summary) load(from *groupFile, d *encode.Design) (err error) {
	var listed []encode.Combination
	width := d.Dense
	for _, c := range from.Combinations {
		if c.Term < 0 || c.Term >= len(d.Plans) || len(d.Plans[c.Term].Factors) == 0 {
			return fmt.Errorf("there is no term %d with categories", c.Term)
		}
		k, err := checkedKey(c.Levels, len(d.Plans[c.Term].Factors))
		if err != nil {
			return err
		}
		listed, width = append(listed, encode.Combination{Term: c.Term, Key: k}), width+d.Plans[c.Term].Width
	}
	file, unfit := from.Sums, errors.New("a summary does not fit its columns")
	if width != file.Dim || width > MaxWeights {
		return unfit
	}
	v := blr.Sums{Dim: file.Dim, High: file.High, Low: file.Low, Count: file.Count, CountSquares: file.CountSquares, LogWeights: file.LogWeights}
	if file.Packed != nil {
		both := make([]float64, 0, len(file.Packed)/8)
		for word := range slices.Chunk(file.Packed[:8*cap(both)], 8) {
			both = append(both, math.Float64frombits(binary.LittleEndian.Uint64(word)))
		}
		v.High, v.Low = both[:len(both)/2], both[len(both)/2:]
	}
	*s = summary{design: d, width: d.Dense}
	where := s.placeAll(listed)
	switch s.stats, err = blr.FromSums(v); {
	case err != nil || s.width == width:
		return err
	case !from.respelt:
		return unfit
	}
	s.stats, err = blr.FromSums(fold(v, where, s.width))
	return err
}
