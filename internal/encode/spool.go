package encode

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"unsafe"

	"github.com/blr-go/blr/internal/terms"
)

// spoolBytes is how much a Spool holds in memory.
const spoolBytes = 192 << 20

// A Spool keeps rows that were encoded for learning, so that they can be read again without being
// parsed again. What does not fit in memory goes to a temporary file. The zero value is ready.
type Spool struct {
	pieces []spooled
	held   int // bytes in memory
	file   *os.File
	size   int64 // of the file
	spare  []uint64
}

type spooled struct {
	words []uint64 // nil if they are in the file
	at    int64
	size  int
	alone string // the one word that the response had held so far, if it was not plain
}

// A tape holds a Rows in words of 8 bytes. The same walk writes and reads it.
type tape struct {
	words   []uint64
	reading bool
}

func (t *tape) number(n *int) {
	if t.reading {
		*n, t.words = int(t.words[0]), t.words[1:]
	} else {
		t.words = append(t.words, uint64(*n))
	}
}

func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}

// column takes plain numbers. When read, they share the tape's memory, and none at all are nil.
func column[T float64 | int32 | byte](t *tape, values *[]T) {
	n := len(*values)
	t.number(&n)
	switch words := (n*int(unsafe.Sizeof(*new(T))) + 7) / 8; {
	case !t.reading:
		t.words = slices.Grow(t.words, words)[:len(t.words)+words]
		copy(bytesOf(t.words[len(t.words)-words:]), bytesOf(*values))
	case n == 0:
		*values = nil
	default:
		*values, t.words = unsafe.Slice((*T)(unsafe.Pointer(&t.words[0])), n), t.words[words:]
	}
}

func (t *tape) key(k *Key) {
	text := unsafe.Slice(unsafe.StringData(string(*k)), len(*k))
	if column(t, &text); t.reading {
		*k = Key(text)
	}
}

// list takes the length of a list, and then each item.
func list[T any](t *tape, items *[]T, each func(*T)) {
	n := len(*items)
	if t.number(&n); t.reading {
		*items = slices.Grow((*items)[:0], n)[:n]
	}
	for i := range n {
		each(&(*items)[i])
	}
}

func (t *tape) rows(r *Rows) {
	for _, values := range []*[]float64{&r.Y, &r.Offset, &r.Weight, &r.Time, &r.Cluster} {
		column(t, values)
	}
	list(t, &r.Terms, func(v *Values) {
		column(t, &v.Codes)
		list(t, &v.Keys, t.key)
		list(t, &v.Columns, func(s *terms.Series) {
			column(t, &s.Values)
			column(t, &s.Low)
		})
	})
	list(t, &r.Parts, func(p *Part) {
		t.key(&p.Key)
		t.number(&p.From)
		t.number(&p.To)
		t.number(&p.Earlier)
	})
}

// Add keeps a copy of the usable rows.
func (s *Spool) Add(r *Rows) (err error) {
	if len(r.Y) == 0 {
		return nil
	}
	t := tape{words: s.spare[:0]}
	t.rows(r)
	piece := spooled{at: s.size, size: len(t.words)}
	if words := r.EncodedWords(); len(words) == 1 {
		piece.alone = words[0]
	}
	if s.spare = t.words; s.held+8*piece.size <= spoolBytes {
		piece.words, s.held = slices.Clone(t.words), s.held+8*piece.size
	} else if err := s.write(bytesOf(t.words)); err != nil {
		return fmt.Errorf("a fit of this family reads its rows again, and could not keep them in a temporary file (TMPDIR says where): %w", err)
	}
	s.pieces = append(s.pieces, piece)
	return nil
}

func (s *Spool) write(data []byte) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "blr-rows-"); err != nil {
			return err
		}
		_ = os.Remove(s.file.Name()) // so that not even a kill leaves it behind; Windows must wait for Close
	}
	_, err = s.file.Write(data)
	s.size += int64(len(data))
	return err
}

// Len returns how many batches have been kept.
func (s *Spool) Len() int { return len(s.pieces) }

// Read makes dst batch i, as e would have encoded it. It may run on many batches at once.
func (s *Spool) Read(dst *Rows, i int, e *Encoder) error {
	if dst.pass == nil {
		dst.pass = newPass()
	}
	*dst = Rows{Use: Learning, Design: e.Design, Terms: dst.Terms, Parts: dst.Parts, memory: dst.memory, scratch: dst.scratch, pass: dst.pass, encoder: e}
	dst.Release(Mark{})
	piece := &s.pieces[i]
	t := tape{piece.words, true}
	if t.words == nil {
		room := dst.Scratch(piece.size)
		if _, err := s.file.ReadAt(bytesOf(room), piece.at); err != nil {
			return err
		}
		t.words = unsafe.Slice((*uint64)(unsafe.Pointer(&room[0])), len(room))
	}
	t.rows(dst)
	if dst.Len = len(dst.Y); piece.reversed(e.Words) {
		dst.Y = slices.Repeat([]float64{1}, dst.Len)
	}
	return nil
}

// Reversed reports whether some rows were kept with a no that has turned out to be yes.
func (s *Spool) Reversed(words []string) bool {
	return slices.ContainsFunc(s.pieces, func(p spooled) bool { return p.reversed(words) })
}

func (p *spooled) reversed(words []string) bool { return p.alone != "" && p.alone != words[0] }

// Close frees the rows.
func (s *Spool) Close() error {
	if s.pieces = nil; s.file == nil {
		return nil
	}
	err := s.file.Close()
	if removed := os.Remove(s.file.Name()); !errors.Is(removed, os.ErrNotExist) {
		err = errors.Join(err, removed)
	}
	return err
}
