package encode

import (
	"iter"
	"slices"
	"strings"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/intern"
	"github.com/blr-go/blr/internal/terms"
)

// A Key joins one level from each of several categories, to name a combination
// or a group. No level holds the separator.
type Key string

const keySeparator = "\x00"

// KeyOf joins levels.
func KeyOf(levels []string) Key { return Key(strings.Join(levels, keySeparator)) }

// Levels splits a key made of n levels.
func (k Key) Levels(n int) []string {
	if n == 0 {
		return nil
	}
	return strings.Split(string(k), keySeparator)
}

// Has reports whether a key is made of n levels, where n is positive.
func (k Key) Has(n int) bool { return strings.Count(string(k), keySeparator) == n-1 }

// SortedKeys orders keys of n levels by their first level, then their second.
func SortedKeys(keys iter.Seq[Key], n int) []Key {
	// Most comparisons need only the first level's lead, which lies in the list itself.
	type ranked struct {
		lead  terms.Lead
		place int
	}
	all := slices.Collect(keys)
	list, ranks := make([]ranked, 0, len(all)), make([]terms.Rank, 0, n*len(all))
	for i, k := range all {
		r, rest := ranked{place: i}, string(k)
		for range n {
			var level string
			level, rest, _ = strings.Cut(rest, keySeparator)
			ranks = append(ranks, terms.RankOf(level))
			r.lead = ranks[i*n].Lead()
		}
		list = append(list, r)
	}
	slices.SortFunc(list, func(a, b ranked) int {
		if a.lead != b.lead {
			return a.lead.Compare(b.lead)
		}
		return slices.CompareFunc(ranks[a.place*n:][:n], ranks[b.place*n:][:n], terms.Rank.Compare)
	})
	sorted := make([]Key, len(list))
	for i, r := range list {
		sorted[i] = all[r.place]
	}
	return sorted
}

// A Combination is one level of each of a term's categories. A term without
// categories has a single one, with an empty key.
type Combination struct {
	Term int
	Key  Key
}

// A Category gives each row a key.
type Category struct {
	Codes []int32 // places in Keys; -1 where a value is missing
	Keys  []Key   // distinct
}

// intern returns the code of a key, adding it if places does not have it.
func (c *Category) intern(k Key, places map[Key]int32) int32 {
	code, ok := places[k]
	if !ok {
		code = int32(len(c.Keys))
		places[k], c.Keys = code, append(c.Keys, k)
	}
	return code
}

// categorise reads any kind of column as a category.
func categorise(c *columnar.Column, n int, memory *arena) Category {
	out := Category{Keys: memory.keys.take(len(c.Levels))[:0]}
	respelt := func(text string) bool { return terms.LevelOfText(text) != text }
	for some := range slices.Chunk(c.Levels, 64) {
		if intern.Warm(some); slices.ContainsFunc(some, respelt) {
			break
		}
		for _, level := range some {
			out.Keys = append(out.Keys, Key(level))
		}
	}
	if c.Kind == columnar.Text && len(out.Keys) == len(c.Levels) {
		return Category{c.Codes[:n], out.Keys}
	}
	out.Keys = out.Keys[:0:len(c.Levels)]
	places := make(map[Key]int32, len(c.Levels))
	place := func(level string) int32 { return out.intern(Key(level), places) }
	recode := memory.ints.take(len(c.Levels))
	for code, text := range c.Levels {
		recode[code] = place(terms.LevelOfText(text))
	}
	out.Codes = memory.ints.take(n)
	for i := range out.Codes {
		switch {
		case c.Missing(i):
			out.Codes[i] = -1
		case c.Kind == columnar.Text:
			out.Codes[i] = recode[c.Codes[i]]
		case c.Kind == columnar.Time:
			out.Codes[i] = place(terms.LevelOfTime(c.Numbers[i]))
		default:
			out.Codes[i] = place(terms.LevelOfNumber(c.Numbers[i]))
		}
	}
	return out
}

// cross returns the category of the pairs that occur. The zero category
// crosses to b itself.
func (c *Category) cross(b Category, memory *arena) Category {
	if c.Codes == nil {
		return b
	}
	out := Category{Codes: memory.ints.take(len(c.Codes))}
	places := map[[2]int32]int32{}
	for i, code := range c.Codes {
		pair := [2]int32{code, b.Codes[i]}
		at, ok := places[pair]
		switch {
		case pair[0] < 0 || pair[1] < 0:
			at = -1
		case !ok:
			at = int32(len(out.Keys))
			places[pair], out.Keys = at, append(out.Keys, c.Keys[pair[0]]+keySeparator+b.Keys[pair[1]])
		}
		out.Codes[i] = at
	}
	return out
}
