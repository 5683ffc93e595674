package formula

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// levelOfText is the level that a cell's text stands for. Programs that hold
// whole numbers as floats write 3 as 3.0, so the two are one level.
func levelOfText(text string) string {
	whole, fraction, ok := strings.Cut(text, ".")
	digits := strings.TrimPrefix(whole, "-")
	if ok && digits != "" && strings.Trim(digits, "0123456789") == "" && strings.Trim(fraction, "0") == "" {
		return whole
	}
	return text
}

func levelOfNumber(x float64) string {
	return strconv.FormatFloat(x+0, 'f', -1, 64) // adding 0 makes −0 plain
}

func levelOfTime(seconds float64) string {
	whole, fraction := math.Modf(seconds)
	t := time.Unix(int64(whole), int64(math.Round(fraction*1e6))*1e3).UTC()
	return strings.TrimSuffix(t.Format(time.RFC3339Nano), "T00:00:00Z")
}

// A rank is what a level sorts by: numbers by value, then words as a
// dictionary has them.
type rank struct {
	value        float64
	folded, text string
}

func rankOf(level string) rank { return rank{levelValue(level), strings.ToLower(level), level} }

func compareRanks(a, b rank) int {
	if a.value != b.value {
		return cmp.Compare(a.value, b.value)
	}
	return cmp.Or(strings.Compare(a.folded, b.folded), strings.Compare(b.text, a.text)) // lower case first
}

func compareLevels(a, b string) int { return compareRanks(rankOf(a), rankOf(b)) }

// levelValue is the number that a level spells, and +Inf for a word.
func levelValue(level string) float64 {
	if level != "" && strings.ContainsRune("-+.0123456789", rune(level[0])) {
		if x, err := strconv.ParseFloat(level, 64); err == nil {
			return x
		}
	}
	return math.Inf(1)
}

// A key joins one level from each of several categories, to name a cell of
// their crossing or a group. No level holds the separator.
type key string

const keySeparator = "\x00"

func keyOf(levels []string) key { return key(strings.Join(levels, keySeparator)) }

// levels splits a key made of n levels.
func (k key) levels(n int) []string {
	if n == 0 {
		return nil
	}
	return strings.Split(string(k), keySeparator)
}

// sortedKeys orders keys of n levels by their first level, then their second.
func sortedKeys(keys iter.Seq[key], n int) []key {
	type ranked struct {
		key   key
		ranks []rank
	}
	var list []ranked
	for k := range keys {
		r := ranked{key: k}
		for _, level := range k.levels(n) {
			r.ranks = append(r.ranks, rankOf(level))
		}
		list = append(list, r)
	}
	slices.SortFunc(list, func(a, b ranked) int { return slices.CompareFunc(a.ranks, b.ranks, compareRanks) })
	sorted := make([]key, len(list))
	for i, r := range list {
		sorted[i] = r.key
	}
	return sorted
}

// A category gives each row of a batch a key.
type category struct {
	codes []int32 // places in keys; -1 where a value is missing
	keys  []key   // distinct
}

// intern returns the code of a key, adding it if places does not have it.
func (c *category) intern(k key, places map[key]int32) int32 {
	code, ok := places[k]
	if !ok {
		code = int32(len(c.keys))
		places[k], c.keys = code, append(c.keys, k)
	}
	return code
}

// cleanLevel makes text fit to be a key, and to stand in the model file, which
// as JSON can hold only valid UTF-8.
func cleanLevel(text string) key {
	return key(strings.ToValidUTF8(strings.ReplaceAll(levelOfText(text), keySeparator, "\uFFFD"), "\uFFFD"))
}

// categorise reads any kind of column as a category.
func categorise(c *Column, n int, memory *arena) category {
	dirty := func(level string) bool { return cleanLevel(level) != key(level) }
	out := category{codes: memory.ints.take(n), keys: make([]key, 0, len(c.Levels))}
	if c.Kind == Text && !slices.ContainsFunc(c.Levels, dirty) {
		for _, level := range c.Levels {
			out.keys = append(out.keys, key(level))
		}
		return category{c.Codes[:n], out.keys}
	}
	places := make(map[key]int32, len(c.Levels))
	place := func(level string) int32 { return out.intern(cleanLevel(level), places) }
	recode := memory.ints.take(len(c.Levels))
	for code, level := range c.Levels {
		recode[code] = place(level)
	}
	for i := range out.codes {
		switch {
		case c.Missing(i):
			out.codes[i] = -1
		case c.Kind == Text:
			out.codes[i] = recode[c.Codes[i]]
		case c.Kind == Time:
			out.codes[i] = place(levelOfTime(c.Numbers[i]))
		default:
			out.codes[i] = place(levelOfNumber(c.Numbers[i]))
		}
	}
	return out
}

// cross returns the category of the pairs that occur. The zero category
// crosses to b itself.
func (c *category) cross(b category, memory *arena) category {
	if c.codes == nil {
		return b
	}
	out := category{codes: memory.ints.take(len(c.codes))}
	places := map[[2]int32]int32{}
	for i, code := range c.codes {
		pair := [2]int32{code, b.codes[i]}
		at, ok := places[pair]
		switch {
		case pair[0] < 0 || pair[1] < 0:
			at = -1
		case !ok:
			at = int32(len(out.keys))
			places[pair], out.keys = at, append(out.keys, c.keys[pair[0]]+keySeparator+b.keys[pair[1]])
		}
		out.codes[i] = at
	}
	return out
}

// CompareGroups orders the keys of groups as [Fit.Groups] lists them.
func CompareGroups(a, b []string) int { return slices.CompareFunc(a, b, compareLevels) }
