package terms

import "testing"

func TestATimestampIsTheLevelOfItsTime(t *testing.T) {
	for want, texts := range map[string][]string{
		"2024-01-31":                     {"2024-01-31T00:00:00Z", "2024-01-31 00:00", "2024-01-31 00:00:00.000 UTC", "2024-01-31 01:00:00+01"},
		"2024-01-31T09:30:00.25Z":        {"2024-01-31 09:30:00.250000", "2024-01-31T04:30:00.25-0500"},
		"2024-01-31T09:30:00.000000001Z": {"2024-01-31 09:30:00.000000001"},
		"2024-01-31 09:30 shift":         nil,
		"2024-13-31 09:30:00":            nil,
	} {
		for _, text := range append(texts, want) {
			if got := LevelOfText(text); got != want {
				t.Errorf("%q is the level %q, want %q", text, got, want)
			}
		}
	}
}
