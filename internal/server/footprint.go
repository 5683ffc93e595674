package server

import (
	"bytes"
	"io"

	"github.com/blr-go/blr/internal/engine"
)

// mergingCopies is for the other model: a merge copies and recasts it, and then grows the sum.
const mergingCopies = 3

func keepsRows(m *engine.Model) bool {
	o := m.Options()
	return o.Window > 0 || o.WindowSpan != ""
}

// solveCopies returns how many times a group's Bytes its solution or online model takes.
func solveCopies(m *engine.Model) int64 {
	if keepsRows(m) {
		return 2 // its Bytes are rows, of which a solve keeps few
	}
	return 6
}

// saving returns the memory that saving a model takes, beside the model.
func saving(m *engine.Model) int64 {
	group := shareOf(m, 1)
	if keepsRows(m) {
		group *= 7 // each row is listed, and then spelt out as JSON
	}
	return group + marshalCopies*m.Ledger().Size()
}

// summarising is the same for summaries, which are made some groups at a time.
func summarising(m *engine.Model) int64 { return solveCopies(m) * shareOf(m, 256) }

// drawing is the same for draws, which need every group's solution first.
func drawing(m *engine.Model) int64 { return solveCopies(m) * groupsBytes(m) }

// footprint estimates the memory of a model that is being served.
func footprint(m *engine.Model) int64 {
	const modelBytes, termBytes = 64 << 10, 2 << 10 // its settings, and the history for its page
	return modelBytes + termBytes*int64(len(m.Formula().Terms)) + withSlack(m.Bytes())
}

// withSlack allows for the spare capacity of maps and slices.
func withSlack(bytes int64) int64 { return bytes + bytes/4 }

// groupsBytes is a model's Bytes without its ids, which are never solved.
func groupsBytes(m *engine.Model) int64 { return m.Bytes() - m.Ledger().Size() }

// shareOf estimates the bytes of so many of a model's groups.
func shareOf(m *engine.Model, groups int) int64 {
	if _, all := m.Latest(); groups < all {
		return groupsBytes(m) / int64(all) * int64(groups)
	}
	return groupsBytes(m)
}

// settle makes the model's account agree with the model.
func (m *model) settle() { m.kept.settle(footprint(m.current.Load().Model)) }

// meter charges a request for the growth of its own copy of m, or of a blank one.
// It refuses as soon as that is sure to be too large to keep.
func (m *model) meter(private *engine.Model, memory *account) {
	size := footprint(private)
	private.SetGrowthCheck(func(more int64) error {
		size += withSlack(more)
		if err := m.kept.couldHold(size); err != nil {
			return err
		}
		return memory.take(2 * more) // the old sums stay while the new are filled, or are being saved
	})
}

// A modelFileReader charges a request for what engine.Load makes of the bytes that it reads.
type modelFileReader struct {
	io.Reader
	memory *account
}

func (r modelFileReader) Read(p []byte) (int, error) {
	const byteCost, valueCost, objectCost = 5, 20, 400
	n, err := r.Reader.Read(p[:min(len(p), smallBody)])
	cost := byteCost*n + valueCost*bytes.Count(p[:n], []byte(",")) + objectCost*bytes.Count(p[:n], []byte("{"))
	if err := r.memory.take(int64(cost)); err != nil {
		return 0, err
	}
	return n, err
}
