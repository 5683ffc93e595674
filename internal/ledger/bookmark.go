package ledger

import (
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// A Bookmark is how version 1 of the model file remembers a log: by a running
// hash of the text of all its rows. Once the log is seen again, a source takes
// the bookmark's place.
type Bookmark struct {
	Rows       int64  `json:"rows"`
	Hashes     []Hash `json:"hashes"` // at each checkpoint, and at the end
	LastLength int    `json:"last_length"`
}

// bookmarkProof is how many rows version 1 took to be more than chance.
const bookmarkProof = 16

// FromBookmarks returns the ledger of a version-1 model.
func FromBookmarks(marks []Bookmark) (Ledger, error) {
	for _, b := range marks {
		if b.Rows < 1 || b.LastLength < 0 || len(b.Hashes) != checkpointsIn(b.Rows)+1 {
			return Ledger{}, errDamaged
		}
	}
	return Ledger{bookmarks: latest(marks)}, nil
}

// checkpointsIn counts the numbers up to rows that have at most four significant bits.
func checkpointsIn(rows int64) int {
	shift := max(0, bits.Len64(uint64(rows))-4)
	return 8*shift + int(rows>>shift)
}

func chainText(hash Hash, text []byte) Hash {
	return Hash(bits.RotateLeft64(uint64(hash)^xxhash.Sum64(text), 27) * base)
}

func (b Bookmark) hash() Hash { return b.Hashes[len(b.Hashes)-1] }

// agrees reports whether a log may be b's, given the hash of the rows before
// its n-th, and that row's text. Version 1 may have read its last row half written.
func (b Bookmark) agrees(n int64, before Hash, text []byte) bool {
	if n == b.Rows {
		return chainText(before, text) == b.hash() || n > 2 && chainText(before, text[:min(b.LastLength, len(text))]) == b.hash()
	}
	at := checkpointsIn(n)
	return at == checkpointsIn(n-1) || chainText(before, text) == b.Hashes[at-1]
}

func shareBookmark(some, others []Bookmark) bool {
	return slices.ContainsFunc(some, func(a Bookmark) bool {
		return a.Rows >= bookmarkProof && slices.ContainsFunc(others, func(b Bookmark) bool {
			return b.Rows >= bookmarkProof && a.Hashes[bookmarkProof-1] == b.Hashes[bookmarkProof-1]
		})
	})
}
