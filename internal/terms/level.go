package terms

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/date"
	"golang.org/x/text/unicode/norm"
)

// LevelOfText returns the level that a cell's text stands for. Two texts are one
// level if only the program that wrote them can tell them apart: 3 and 3.0, é as one
// character and as two, or two timestamps of one time. A level is valid UTF-8 without U+0000.
func LevelOfText(text string) string {
	if short := columnar.Unpadded(text); len(short) < len(text) && !strings.Contains(short, ".") {
		return short
	}
	if t, ok := date.Timestamp(text); ok {
		return spellTime(t)
	}
	for i := range len(text) {
		if text[i] == 0 || text[i] >= 0x80 {
			return norm.NFC.String(strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD"))
		}
	}
	return text
}

// LevelOfNumber returns the level that a number stands for.
func LevelOfNumber(x float64) string {
	return strconv.FormatFloat(x+0, 'f', -1, 64) // adding 0 makes −0 plain
}

// LevelOfTime returns the level that a time stands for: its date, and its time of
// day in UTC unless that is midnight.
func LevelOfTime(seconds float64) string {
	whole, fraction := math.Modf(seconds)
	return spellTime(time.Unix(int64(whole), int64(math.Round(fraction*1e6))*1e3))
}

func spellTime(t time.Time) string {
	return strings.TrimSuffix(t.UTC().Format(time.RFC3339Nano), "T00:00:00Z")
}

// NamesGroup reports whether a user's name for a group, which has commas between its texts, stands for these levels.
func NamesGroup(name string, levels []string) bool {
	return name == strings.Join(levels, ",") ||
		slices.EqualFunc(strings.Split(name, ","), levels, func(text, level string) bool { return LevelOfText(text) == level })
}

// A Rank is what a level sorts by: numbers by value, then words as a dictionary
// has them.
type Rank struct {
	value        float64 // +Inf for a word
	folded, text string
}

// RankOf returns a level's rank.
func RankOf(level string) Rank {
	r := Rank{math.Inf(1), strings.ToLower(level), level}
	if level != "" && strings.ContainsRune("-+.0123456789", rune(level[0])) {
		if x, err := strconv.ParseFloat(level, 64); err == nil {
			r.value = x
		}
	}
	return r
}

// Compare orders two ranks.
func (r Rank) Compare(other Rank) int {
	if r.value != other.value {
		return cmp.Compare(r.value, other.value)
	}
	return cmp.Or(strings.Compare(r.folded, other.folded), strings.Compare(other.text, r.text)) // lower case first
}

// A Lead is the start of a rank. Ranks whose leads differ are in the order of those.
type Lead struct {
	value   float64
	letters uint64
}

// Lead returns a rank's lead.
func (r Rank) Lead() Lead {
	var first [8]byte
	copy(first[:], r.folded)
	return Lead{r.value, binary.BigEndian.Uint64(first[:])}
}

// Compare orders two leads.
func (l Lead) Compare(other Lead) int {
	if l.value != other.value {
		return cmp.Compare(l.value, other.value)
	}
	return cmp.Compare(l.letters, other.letters)
}

// CompareLevels orders two levels by their ranks.
func CompareLevels(a, b string) int { return RankOf(a).Compare(RankOf(b)) }

// LookAlikes returns the sets of levels that may be one level typed in several ways:
// those that differ only in letter case, blanks or a closing stop.
func LookAlikes(levels []string) (sets [][]string) {
	first, set := make(map[string]string, len(levels)), map[string]int{}
	for _, level := range levels {
		plain := strings.TrimRight(strings.Join(strings.Fields(strings.ToLower(level)), " "), ".,;: ")
		earlier, seen := first[plain]
		if !seen {
			first[plain] = level
			continue
		}
		if _, ok := set[plain]; !ok {
			set[plain], sets = len(sets), append(sets, []string{earlier})
		}
		sets[set[plain]] = append(sets[set[plain]], level)
	}
	return sets
}
