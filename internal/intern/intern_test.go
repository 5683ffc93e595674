package intern

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// The texts differ in one byte or in length alone, at every place that a key treats apart.
func TestCodesAreThoseOfAMap(t *testing.T) {
	var texts []string
	for n := range 40 {
		zeros := strings.Repeat("\x00", n)
		texts = append(texts, zeros)
		for at := range n {
			for b := 1; b < 256; b += 13 {
				texts = append(texts, zeros[:at]+string([]byte{byte(b)})+zeros[at+1:])
			}
		}
	}
	rng := rand.New(rand.NewPCG(1, 2))
	var table Table
	for range 2 {
		want := map[string]int32{}
		for turn := range 1000 {
			batch := make([]string, rng.IntN(150))
			for i := range batch {
				batch[i] = texts[rng.IntN(len(texts))]
			}
			codes := make([]int32, len(batch))
			if turn%2 == 0 {
				Codes(&table, codes, func(i int) string { return batch[i] })
			} else {
				Codes(&table, codes, func(i int) []byte { return []byte(batch[i]) })
			}
			for i, text := range batch {
				if _, known := want[text]; !known {
					want[text] = int32(len(want))
				}
				if codes[i] != want[text] || table.Texts[codes[i]] != text {
					t.Fatalf("%q has the code %d, want %d", text, codes[i], want[text])
				}
			}
		}
		table.Reset()
	}
}

func TestFindingChangesNothing(t *testing.T) {
	var table Table
	texts, codes := []string{"a", "a text of over fifteen bytes", "", "a text of over fifteen bytez"}, make([]int32, 4)
	if table.Find("a") != -1 {
		t.Error("an empty table has a text")
	}
	Codes(&table, codes[:2], func(i int) string { return texts[i] })
	clone := table.Clone()
	Codes(&clone, codes, func(i int) string { return texts[i] })
	table.FindAll(codes, func(i int) string { return texts[i] })
	if [4]int32(codes) != [4]int32{0, 1, -1, -1} || clone.Find(texts[3]) != 3 {
		t.Errorf("found %v, and %d in the clone", codes, clone.Find(texts[3]))
	}
}
