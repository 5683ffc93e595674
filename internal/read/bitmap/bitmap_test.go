package bitmap

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestOffsetsOfMatches(t *testing.T) {
	check := func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for range 2000 {
			text, b, kinds := make([]byte, 64*rng.IntN(5)), byte(rng.Uint32()), 1+rng.IntN(40)
			var want []uint32
			for i := range text {
				// Bytes one bit away are those that a trick on words would mistake.
				if text[i] = b ^ byte(1<<rng.IntN(8))*byte(min(rng.IntN(kinds), 1)); text[i] == b {
					want = append(want, uint32(i))
				}
			}
			const guard = 0xdeadbeef
			room := slices.Repeat([]uint32{guard}, len(want)+overrun+1)
			if got := Offsets(room, Match(nil, text, b)); !slices.Equal(got, want) || room[len(room)-1] != guard {
				t.Fatalf("%#x in %x: got %v, want %v", b, text, room, want)
			}
		}
	}
	t.Run("native", check)
	nativeMatch, nativeOffsets := match, offsets
	defer func() { match, offsets = nativeMatch, nativeOffsets }()
	match, offsets = matchPortable, offsetsPortable
	t.Run("portable", check)
}
