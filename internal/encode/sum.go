package encode

import (
	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/family"
)

// MostSliced is the widest design whose rows are summed in slices, for a learner that will cut them into folds.
const MostSliced = 64

// sumUp summarises the rows here, where all cores share the work, if that
// needs nothing from earlier batches.
func (p *pass) sumUp() error {
	const (
		fewRows  = 64  // would not repay the merge
		maxWidth = 512 // keeps the summary that each batch in flight carries to 2 MB

		mostSlices, leastSlice = 8, 256 // so that merging them costs about 1% of summing them
	)
	r := p.rows
	if r.Use != Learning || !p.Additive || p.Family != family.Normal && r.Passes == nil || len(r.Parts) != 1 || len(r.Y) <= fewRows || r.Design.Dense > maxWidth || r.Design.HasCategories {
		return nil
	}
	if len(p.sums) > 0 && p.sums[0].Dim() != r.Design.Dense {
		p.sums = nil
	}
	count, length := 0, (len(r.Y)/(mostSlices*leastSlice)+1)*leastSlice
	if p.Sliced && r.Design.Dense <= MostSliced && len(r.Y) > length {
		count = (len(r.Y) + length - 1) / length
	}
	for len(p.sums) <= count {
		p.sums = append(p.sums, blr.NewStats(r.Design.Dense))
	}
	r.Sum, r.slices, r.sliceRows = p.sums[0], p.sums[1:1+count], length
	if r.Sum.Reset(); count == 0 {
		return r.Sum.AddColumns(r.DenseColumns())
	}
	for k, slice := range r.slices {
		slice.Reset()
		if err := slice.AddColumns(r.denseColumns(k*length, min((k+1)*length, len(r.Y)))); err != nil {
			return err
		} else if err := r.Sum.Merge(slice); err != nil {
			return err
		}
	}
	return nil
}

// AddSummed adds some of the rows to a summary, where Sum is not nil. It goes over those alone
// whose slice it does not take whole.
func (r *Rows) AddSummed(s *blr.Stats, from, to int) (err error) {
	if to-from == len(r.Y) {
		return s.Merge(r.Sum)
	} else if len(r.slices) == 0 {
		return s.AddColumns(r.denseColumns(from, to))
	}
	for from < to && err == nil {
		k := from / r.sliceRows
		end := min((k+1)*r.sliceRows, len(r.Y))
		if from == k*r.sliceRows && end <= to {
			err = s.Merge(r.slices[k])
		} else {
			err = s.AddColumns(r.denseColumns(from, min(end, to)))
		}
		from = end
	}
	return err
}
