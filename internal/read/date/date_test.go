package date

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func TestReadsWhatPackageTimeWrites(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for layout, order := range map[string]Order{
		time.DateOnly: Unordered, time.DateTime: Unordered, time.RFC3339: Unordered, time.RFC3339Nano: Unordered,
		time.RFC1123Z: Unordered, "2006-01-02 15:04:05.000 -0700 MST": Unordered, "2006-01-02 15:04:05,000": Unordered,
		"2006-01-02 15:04-07": Unordered, "2006-01-02 15:04:05 UTC": Unordered, "20060102T150405Z0700": Unordered,
		"2006/1/2": Unordered, "2006.01.02": Unordered, "2006-01": Unordered, "02.01.2006": Unordered,
		"2 Jan 2006": Unordered, "02-Jan-06": Unordered, "02Jan2006": Unordered, "02/Jan/2006:15:04:05 -0700": Unordered,
		"January 2, 2006": Unordered, "Monday, Jan. 2 2006 3:04pm": Unordered, "Jan 2006": Unordered,
		"02/01/2006": DayFirst, "2-1-06 15:04": DayFirst, "1/2/2006 3:04:05 PM": MonthFirst, "01.02.06": MonthFirst,
	} {
		for range 300 {
			zone := time.FixedZone("ABC", 1800*(rng.IntN(49)-24))
			text := time.UnixMilli(rng.Int64N(3e12)).In(zone).Format(layout)
			want, err := time.Parse(layout, text)
			if err != nil {
				t.Fatal(err)
			}
			if got, ok := Parse([]byte(text), order); !ok || math.Round(1e3*got) != float64(want.UnixMilli()) {
				t.Fatalf("%q gave %v, %v; want %v", text, got, ok, want.UnixMilli())
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, text := range []string{
		"", "12", "20240131", "2024.01", "2024-13-01", "2023-02-29", "2024-01-00", "01/02/2024", "1.2.3", "10.1.12.5", "18-24",
		"May", "Mar 5", "Monday", "2024-01-31x", "2024-01-31 25:00", "2024-01-31 10:61", "2024-01-31 13:00 PM",
		"2024-01-31 10:00 CST", "2024-01-31T10:00+99",
	} {
		if got, ok := Parse([]byte(text), Unordered); ok {
			t.Errorf("%q gave %v", text, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{"2024-01-31T09:30:00.5+01:00", "Jan 3rd, 2024 1:00 am", "1/2/03"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := Parse([]byte(text), DayFirst)
		if want, err := time.Parse(time.RFC3339, text); ok && err == nil && math.Abs(got-float64(want.Unix())-0.5) > 0.5 {
			t.Errorf("%q gave %v, want %v", text, got, want.Unix())
		}
	})
}
