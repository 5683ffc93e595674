// Package intern numbers texts in order of arrival. Among very many a look-up is a wait for
// memory, of which a map makes three in turn. A [Table] makes one, and for many texts at once.
package intern

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/blr-go/blr/internal/huge"
)

// A Table gives each distinct text a code. The zero value is empty.
type Table struct {
	Texts []string // by code

	slots []slot // open addressing: a power of two of them, at most half in use
}

// A key is the whole of a text of up to 15 bytes, or the hash of a longer one.
type key struct{ head, tail uint64 }

// long is the tail of a hashed key. Any other's last byte is its length.
const long = 16 << 56

type slot struct {
	key
	next int32 // the code plus one; zero in an empty slot
}

// The seeds are random, so that no input can be made to collide.
var (
	seed               = maphash.MakeSeed()
	headSeed, tailSeed = rand.Uint64(), rand.Uint64()
)

func keyOf[T string | []byte](s T) key {
	switch n := len(s); {
	case n >= 16:
		if b, ok := any(s).([]byte); ok {
			return key{maphash.Bytes(seed, b), long}
		}
		return key{maphash.String(seed, string(s)), long}
	case n >= 8:
		return key{word(s) | word(s[4:])<<32, word(s[n-8:])>>8 | word(s[n-4:])<<24 | uint64(n)<<56}
	case n >= 4:
		return key{word(s) | word(s[n-4:])<<32, uint64(n) << 56}
	case n > 0:
		return key{uint64(s[0]) | uint64(s[n/2])<<8 | uint64(s[n-1])<<16, uint64(n) << 56}
	}
	return key{}
}

// word returns the first four bytes.
func word[T string | []byte](s T) uint64 {
	return uint64(uint32(s[3])<<24 | uint32(s[2])<<16 | uint32(s[1])<<8 | uint32(s[0]))
}

func (k key) hash() uint64 {
	high, low := bits.Mul64(k.head^headSeed, k.tail^tailSeed)
	return (high ^ low) * 0x9e3779b97f4a7c15 >> 32
}

const (
	together = 32      // about as many loads as a core keeps under way
	cached   = 1 << 13 // slots that stay in the second-level cache
)

// warm brings the slots of some keys into the cache. Its result means nothing.
//
//go:noinline
func (t *Table) warm(keys []key) (sum int32) { //nolint:unparam // the result keeps the loads from being optimized away
	for i := 0; i < len(keys) && len(t.slots) > cached; i++ {
		sum += t.slots[keys[i].hash()&uint64(len(t.slots)-1)].next
	}
	return sum
}

// Warm brings the starts of some texts into the cache, all at once. Its result means nothing.
//
//go:noinline
func Warm[T ~string | []byte](texts []T) (sum byte) {
	for _, text := range texts {
		if len(text) > 0 {
			sum += text[0]
		}
	}
	return sum
}

// Find returns the code of a text, or -1. It changes nothing.
func (t *Table) Find(text string) int32 { return t.find(keyOf(text), text) }

func (t *Table) find(k key, text string) int32 {
	for at := k.hash(); len(t.slots) > 0; at++ {
		if s := &t.slots[at&uint64(len(t.slots)-1)]; s.next == 0 || s.key == k && (k.tail != long || t.Texts[s.next-1] == text) {
			return s.next - 1
		}
	}
	return -1
}

// FindAll sets each codes[i] to Find(text(i)).
func (t *Table) FindAll(codes []int32, text func(i int) string) {
	var keys [together]key
	var texts [together]string
	for from := 0; from < len(codes); from += together {
		some := keys[:min(together, len(codes)-from)]
		for i := range some {
			texts[i] = text(from + i)
		}
		Warm(texts[:len(some)])
		for i := range some {
			some[i] = keyOf(texts[i])
		}
		t.warm(some)
		for i, k := range some {
			codes[from+i] = t.find(k, texts[i])
		}
	}
}

// Clone returns an independent copy.
func (t *Table) Clone() Table {
	return Table{Texts: slices.Clone(t.Texts), slots: append(huge.Make[slot](len(t.slots))[:0], t.slots...)}
}

// Codes sets each codes[i] to that of text(i), and adds the texts that are new.
func Codes[T string | []byte](t *Table, codes []int32, text func(i int) T) {
	var keys [together]key
	var texts [together]T
	for from := 0; from < len(codes); from += together {
		some := keys[:min(together, len(codes)-from)]
		if need := 2 * (len(t.Texts) + len(some)); need > len(t.slots) {
			t.grow(need)
		}
		for i := range some {
			texts[i] = text(from + i)
		}
		if len(t.slots) > cached {
			Warm(texts[:len(some)])
		}
		for i := range some {
			some[i] = keyOf(texts[i])
		}
		slots, mask := t.slots, uint64(len(t.slots)-1)
		t.warm(some)
		for i, k := range some {
			for at := k.hash(); ; at++ {
				s := &slots[at&mask]
				if s.next == 0 {
					t.Texts = append(t.Texts, string(texts[i]))
					*s = slot{k, int32(len(t.Texts))}
				} else if s.key != k || k.tail == long && t.Texts[s.next-1] != string(texts[i]) {
					continue
				}
				codes[from+i] = s.next - 1
				break
			}
		}
	}
}

func (t *Table) grow(need int) {
	old := t.slots
	t.slots = huge.Make[slot](1 << bits.Len(uint(need-1)))
	clear(t.slots) // a fresh page that is read before it is written faults twice, and interrupts every core
	mask := uint64(len(t.slots) - 1)
	for _, s := range old {
		if s.next == 0 {
			continue
		}
		at := s.hash()
		for t.slots[at&mask].next != 0 {
			at++
		}
		t.slots[at&mask] = s
	}
}

// Reset empties the table, and keeps its memory.
func (t *Table) Reset() {
	clear(t.slots)
	clear(t.Texts)
	t.Texts = t.Texts[:0]
}
