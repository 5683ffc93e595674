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
		"2006/1/2": Unordered, "2006.01.02": Unordered, "2006-01": Unordered, "02.01.2006": DayFirst,
		time.ANSIC: Unordered, time.RubyDate: Unordered, "Mon Jan _2 15:04:05 UTC 2006": Unordered, "01/2006": Unordered, "1-2006": Unordered,
		"2006M01": Unordered, "2006/01": Unordered, "2006-01-02T15:04:05-07:00[Europe/Paris]": Unordered,
		"Mon Jan 02 2006 15:04:05 GMT-0700 (Central European Time)": Unordered, "2006 Jan": Unordered,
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
			if got, ok := Parse([]byte(text), order, 1969); !ok || math.Round(1e3*got) != float64(want.UnixMilli()) {
				t.Fatalf("%q gave %v, %v; want %v", text, got, ok, want.UnixMilli())
			}
		}
	}
}

func TestPeriodsAndCenturies(t *testing.T) {
	for _, test := range []struct {
		text      string
		firstYear int
		want      string
	}{
		{"2018Q1", 0, "2018-01-01"}, {"2020-Q4", 0, "2020-10-01"}, {"2020 q2", 0, "2020-04-01"}, {"Q3 2020", 0, "2020-07-01"},
		{"2020H2", 0, "2020-07-01"}, {"2020m7", 0, "2020-07-01"},
		{"2020-W01", 0, "2019-12-30"}, {"2020W53", 0, "2020-12-28"}, {"2021-W01", 0, "2021-01-04"},
		{"1 Jan 69", 0, "1969-01-01"}, {"1 Jan 39", 0, "2039-01-01"},
		{"1 Jan 50", 1950, "1950-01-01"}, {"1 Jan 49", 1950, "2049-01-01"}, {"1 Jan 99", 2000, "2099-01-01"},
	} {
		got, ok := Parse([]byte(test.text), Unordered, test.firstYear)
		if day := time.Unix(int64(got), 0).UTC().Format(time.DateOnly); !ok || day != test.want {
			t.Errorf("%q gave %s, %v; want %s", test.text, day, ok, test.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, text := range []string{
		"", "12", "20240131", "2024.01", "2024-13-01", "2023-02-29", "2024-01-00", "01/02/2024", "1.2.3", "10.1.12.5", "18-24",
		"May", "Mar 5", "Monday", "2024-01-31x", "2024-01-31 25:00", "2024-01-31 10:61", "2024-01-31 13:00 PM",
		"2024-01-31 10:00 CST", "2024-01-31T10:00+99", "2024Q5", "2024Q0", "Q5 2024", "2024M13", "2024-W53", "2024X1",
		"Jan 12 09:30:00", "12 Jan 09:30:00", "2024/1", "2024Q1x", "13/2024", "1/1000", "01.2024", "31 Jan 40", "31 Jan 68", "Mon Jan 12 09:30:00 CST 2024",
	} {
		if got, ok := Parse([]byte(text), Unordered, 0); ok {
			t.Errorf("%q gave %v", text, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{"2024-01-31T09:30:00.5+01:00", "Jan 3rd, 2024 1:00 am", "1/2/03"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := Parse([]byte(text), DayFirst, 0)
		if want, err := time.Parse(time.RFC3339, text); ok && err == nil && math.Abs(got-float64(want.Unix())-0.5) > 0.5 {
			t.Errorf("%q gave %v, want %v", text, got, want.Unix())
		}
	})
}
