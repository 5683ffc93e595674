package cell_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/read"
	"github.com/blr-go/blr/internal/read/readtest"
)

// column reads values as the first column of a table, between semicolons. It
// returns them as they were read, or the first complaint after "bad: " or "stop: ".
func column(o read.Options, kind columnar.Kind, values ...string) (string, columnar.Reading) {
	o.Wanted = []string{"x", "n"}
	got, err := readtest.Read(strings.NewReader("x;n\n"+strings.Join(values, ";1\n")+";1\n"), o, kind, columnar.Number)
	switch {
	case err != nil:
		return "stop: " + err.Error(), got.Reading
	case len(got.Bad) > 0:
		return "bad: " + got.Bad[0], got.Reading
	}
	var cells []string
	for _, row := range got.Values {
		cells = append(cells, strings.TrimSuffix(row[0], "T00:00:00Z"))
	}
	return strings.Join(cells, " "), got.Reading
}

func TestColumns(t *testing.T) {
	remembering := func(r columnar.Reading) read.Options { return read.Options{Remembered: r} }
	for _, test := range []struct {
		values  string // between bars
		options read.Options
		kind    columnar.Kind
		want    string // the values, or parts of a complaint between bars
	}{
		{values: "None|None|Gas", want: `"None" "None" "Gas"`},
		{values: "None|-|3", want: "_ _ 3"},
		{values: "None|None", want: `"None" "None"`},
		{values: "pending|pending|3", want: `stop: in:4|"pending"|Options.NA`},
		{values: "3|pending", want: "bad: in:3|factor(x)"},
		{values: "Y|N", kind: columnar.Number, want: "bad: |1 and 0"},
		{values: "1704067200000", kind: columnar.Time, want: "bad: |milliseconds"},
		{values: "EU|NA|", options: read.Options{KeepNA: true}, want: `"EU" "NA" _`},
		{values: "NA|1", options: remembering(columnar.Reading{KeepNA: true}), want: "_ 1"},
		{values: "-999|1", options: remembering(columnar.Reading{NA: []string{"-999"}}), want: "_ 1"},
		{values: "-999|1", options: read.Options{NA: []string{"1"}, Remembered: columnar.Reading{NA: []string{"-999"}}}, want: "_ _"},

		{values: "R$ 9,90", want: "bad: |not a plain number"},
		{values: "+1.2%|-3%", want: "bad: |not a plain number"},
		{values: "9,90 €", want: "bad: |not a plain number"},
		{values: "USD 5|EUR 6", want: "bad: |not a plain number"},
		{values: "5K|2M", want: "bad: |not a plain number"},
		{values: "5 stars|4 stars", want: "bad: |not a plain number"},
		{values: "free|$5", want: "stop: in:3|factor(x)"},
		{values: "unknown|12 kg", want: "stop: in:3|factor(x)"},
		{values: "never|2024-01-31", want: "stop: in:3|a time"},
		{values: "g1|g2|USD3", want: "stop: in:4|factor(x)"},
		{values: "never|Jan-12", want: "stop: in:3|a time"},
		{values: "never|09:30", want: "stop: in:3|a time"},
		{values: "$5|5%", kind: columnar.Text, want: `"$5" "5%"`},
		{values: "1 day|2 days", want: "bad: |not a plain number"},
		{values: "2 years|< 1 year|10+ years", want: `"2 years" "< 1 year" "10+ years"`},
		{values: "12 Monkeys|Jaws", want: `"12 Monkeys" "Jaws"`},
		{values: "Under $5|$5-$10|$10+|g17", want: `"Under $5" "$5-$10" "$10+" "g17"`},

		{values: "True|false|1|0.0", want: `"TRUE" "FALSE" "TRUE" "FALSE"`},
		{values: "1|0", kind: columnar.Text, options: remembering(columnar.Reading{Logical: []string{"x"}}), want: `"TRUE" "FALSE"`},

		{values: "1.500|2,5", want: "1500 2.5"},
		{values: "1.500|2.5", want: "1.5 2.5"},
		{values: "1.500", want: "stop: |ambiguous"},
		{values: "1,5|2.5", want: "stop: in:3|Options.Decimal"},
		{values: "1,5|2.5", options: read.Options{Decimal: ","}, want: "bad: in:3|decimal mark"},
		{values: "1.500", options: remembering(columnar.Reading{Decimal: ","}), want: "1500"},
		{values: "1.500", options: remembering(columnar.Reading{Decimal: columnar.Mixed}), want: "stop: |ambiguous"},
		{values: "1.500", options: read.Options{Decimal: ".", Remembered: columnar.Reading{Decimal: ","}}, want: "1.5"},
		{values: "2.5|1.500", options: remembering(columnar.Reading{Decimal: ","}), want: "2.5 1.5"},
		{values: "1.500|2.5", options: remembering(columnar.Reading{Decimal: ","}), want: "stop: in:3|Options.Decimal"},

		{values: "01/02/2024|02/13/2024", want: "2024-01-02 2024-02-13"},
		{values: "01/02/2024", want: "stop: |ambiguous"},
		{values: "01/02/2024", options: remembering(columnar.Reading{DateOrder: "dmy"}), want: "2024-02-01"},
		{values: "01/02/2024|02/13/2024", options: remembering(columnar.Reading{DateOrder: "dmy"}), want: "stop: in:3|Options.DateOrder"},
		{values: "01.02.2024", want: "2024-02-01"},
		{values: "01.02.2024|01.13.2024", want: "stop: in:3|Options.DateOrder"},
		{values: "01/02/24|13/02/24", want: "2024-02-01 2024-02-13"},
		{values: "24/01/11|24/01/12", want: "stop: |ymd"},
		{values: "3/31/89|3/31/60", want: "stop: in:3|Options.FirstYear"},
		{values: "3/31/89|3/31/60", options: read.Options{FirstYear: 1950}, want: "1989-03-31 1960-03-31"},
		{values: "2018Q2|2020-W01|01/2024", want: "2018-04-01 2019-12-30 2024-01-01"},

		{values: "1700000000000000100|1700000000000000200", want: "stop: in:2|subtract"},
		{values: "1700000000000000100|1700000001000000100", want: "1.7e+18 1.700000001e+18"},
		{values: "1700000000000000100|1700000000000000200", kind: columnar.Text, want: `"1700000000000000100" "1700000000000000200"`},

		{values: "Z\xfcrich", want: "bad: |Options.Encoding"},
		{values: "Z\xfcrich", options: read.Options{Encoding: "latin1"}, want: `"Zürich"`},
		{values: "Z\xfcrich|Köln", options: remembering(columnar.Reading{Encoding: "windows-1252"}), want: `"Zürich" "Köln"`},
		{values: "a", options: read.Options{Encoding: "ebcdic"}, want: "stop: |Options.Encoding"},
		{values: `"2\" long"`, want: "bad: |Options.BackslashQuotes"},
		{values: `"2\"; long"|"a\\"|b\`, options: read.Options{BackslashQuotes: true}, want: `"2\"; long" "a\\" "b\\"`},
	} {
		got, _ := column(test.options, test.kind, strings.Split(test.values, "|")...)
		if strings.HasPrefix(test.want, "stop: ") || strings.HasPrefix(test.want, "bad: ") {
			readtest.WantParts(t, test.values+" gave "+got, strings.Split(test.want, "|")...)
		} else if got != test.want {
			t.Errorf("%s: got %s, want %s", test.values, got, test.want)
		}
		if test.kind != columnar.Unknown && strings.Contains(got, "factor(") {
			t.Errorf("%s: %s offers categories where there can be none", test.values, got)
		}
	}
}

func TestWhatIsRemembered(t *testing.T) {
	for _, test := range []struct {
		value   string
		options read.Options
		want    columnar.Reading
	}{
		{value: "1"},
		{value: "1,5", want: columnar.Reading{Decimal: ","}},
		{value: "1.5", options: read.Options{Remembered: columnar.Reading{Decimal: ","}}, want: columnar.Reading{Decimal: columnar.Mixed}},
		{value: "1.5", options: read.Options{Decimal: ".", Remembered: columnar.Reading{Decimal: ","}}, want: columnar.Reading{Decimal: "."}},
		{value: "1/31/2024", want: columnar.Reading{DateOrder: "mdy"}},
		{value: "true", want: columnar.Reading{Logical: []string{"x"}}},
		{value: "a", options: read.Options{NA: []string{"b"}, Encoding: "latin1"}, want: columnar.Reading{NA: []string{"b"}, Encoding: "windows-1252"}},
	} {
		if _, got := column(test.options, columnar.Unknown, test.value); !got.Equal(test.want) {
			t.Errorf("%s: got %+v, want %+v", test.value, got, test.want)
		}
	}
}

func TestJSONNumbersHaveAPoint(t *testing.T) {
	o := read.Options{Remembered: columnar.Reading{Decimal: ","}}
	got := readtest.MustRead(t, `{"x":1.500,"y":1.500}`+"\n"+`{"x":"1.500","y":2.5}`, o)
	if fmt.Sprint(got) != "x y; 1.5 1.5; 1500 2.5" || got.Reading.Decimal != "," {
		t.Errorf("got %v, %+v", got, got.Reading)
	}
}
