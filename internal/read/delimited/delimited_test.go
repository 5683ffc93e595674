package delimited_test

import (
	"strings"
	"testing"
	"testing/iotest"

	"github.com/blr-go/blr/formula"

	"github.com/blr-go/blr/internal/read"
	"github.com/blr-go/blr/internal/read/cell"
	"github.com/blr-go/blr/internal/read/delimited"
	"github.com/blr-go/blr/internal/read/readtest"
	"github.com/blr-go/blr/internal/read/source"
)

func TestSpellingsOfOneTable(t *testing.T) {
	const want = `x g y; 1.5 "a" 2; -3 "b" 4000`
	for name, text := range map[string]string{
		"plain":              "x,g,y\n1.5,a,2\n-3,b,4000\n",
		"no last newline":    "x,g,y\n1.5,a,2\n-3,b,4000",
		"CRLF":               "x,g,y\r\n1.5,a,2\r\n-3,b,4000\r\n",
		"CR":                 "x,g,y\r1.5,a,2\r-3,b,4000\r",
		"CRCRLF":             "x,g,y\r\r\n1.5,a,2\r\r\n-3,b,4000\r\r\n",
		"tabs":               "x\tg\ty\n1.5\ta\t2\n-3\tb\t4000\n",
		"semicolons":         "x;g;y\n1.5;a;2\n-3;b;4000\n",
		"bars":               "x|g|y\n1.5|a|2\n-3|b|4000\n",
		"spaces":             "x g y\n1.5 a 2\n-3 b 4000\n",
		"aligned":            "   x  g     y\n 1.5  a     2 \n  -3\t\"b\"  4000\r\n",
		"quoted":             "\"x\",\"g\",\"y\"\r\n\"1.5\",\"a\",\"2\"\r\n\"-3\",\"b\",\"4000\"\r\n",
		"padded":             "x , g , y\n1.5, \"a\" , 2\n -3 , b , 4000 \n",
		"exponents":          "x,g,y\n1.5e+00,a,+2\n-30E-1,b,4e3\n",
		"typographic minus":  "x,g,y\n1.5,a,2\n−3,b,4000\n",
		"decimal comma":      "x;g;y\n1,5;a;2\n-3;b;4.000\n",
		"quoted comma":       "x,g,y\n\"1,5\",a,2\n-3,b,4 000\n",
		"thousands":          "x,g,y\n1.5,a,2\n-3,b,\"4,000\"\n",
		"UTF-8 mark":         "\ufeffx,g,y\n1.5,a,2\n-3,b,4000\n",
		"UTF-16":             "\xff\xfe" + strings.Join(strings.Split("x,g,y\n1.5,a,2\n-3,b,4000\n", ""), "\x00") + "\x00",
		"title":              "Plot of y against x\n\nx,g,y\n1.5,a,2\n-3,b,4000\n",
		"padded title":       "Survey,,\n,,\nx,g,y\n1.5,a,2\n-3,b,4000\n",
		"export details":     "Exported,today\nRows,2\n\nx,g,y\n1.5,a,2\n-3,b,4000\n",
		"sep line":           "sep=;\nx;g;y\n1.5;a;2\n-3;b;4000\n",
		"comments":           "# a \"note, \"open\n#more\nx,g,y\n1.5,a,2\n# 9,z,9\n#end\n-3,b,4000\n",
		"commented header":   "# made today\n# x g y\n1.5 a 2\n-3 b 4000\n",
		"fence":              "```csv\nx,g,y\n1.5,a,2\n-3,b,4000\n```\n",
		"blank lines":        "\nx,g,y\n\n1.5,a,2\n  \n-3,b,4000\n\n\n",
		"empty columns":      "x,g,y,,\n1.5,a,2,,\n-3,b,4000,,\n",
		"numbers in a title": "Gain,1.0,2.0\nOffset,0.1,0.2\nx,g,y\n1.5,a,2\n-3,b,4000\n",
		"year as a title":    "2024\nx,g,y\n1.5,a,2\n-3,b,4000\n",
		"psql":               "  x  | g |  y\n-----+---+------\n 1.5 | a |    2\n  -3 | b | 4000\n(2 rows)\n\n",
		"Markdown":           "x | g | y\n--:|:--|---\n1.5 | a | 2\n-3 | b | 4000\n",
		"Fortran":            "x g y\n1.5D+00 a 2\n-30d-1 b 4.0D+03\n",
		"Ctrl-Z":             "x,g,y\r\n1.5,a,2\r\n-3,b,4000\r\n\x1a",
		"closing zeros":      "x,g,y\n1.5,a,2\n-3,b,4000\n" + strings.Repeat("\x00", 500),
		"closing separator":  "x,g,y\n1.5,a,2,\n-3,b,4000,\n",
	} {
		t.Run(name, func(t *testing.T) {
			for _, wanted := range [][]string{{"Y", "X"}, {"y"}, {"y", "absent"}, nil} {
				if wanted == nil && (name == "numbers in a title" || name == "year as a title") {
					continue // only a name tells these from a file with no header
				}
				got, err := readtest.Read(iotest.OneByteReader(strings.NewReader(text)), read.Options{Wanted: wanted})
				if err != nil || got.String() != want || got.Bad != nil {
					t.Errorf("wanting %q: got %v, %q, %v", wanted, got, got.Bad, err)
				}
			}
		})
	}
}

func TestValues(t *testing.T) {
	for _, test := range []struct {
		name, text string
		options    read.Options
		kinds      []formula.Kind
		want       string
	}{
		{name: "missing marks", text: "x,g\nNA,NA\n?,None\n.,-\n,\n#N/A,\n1,a\n", want: `x g; _ _; _ "None"; _ "-"; _ _; _ _; 1 "a"`},
		{name: "own marks", text: "x,g\n-999.0,void\nvoid,a\n1,-999\n", options: read.Options{NA: []string{"-999", "void"}}, want: `x g; _ _; _ "a"; 1 _`},
		{name: "one column", text: "x\n1\n\n3\n\"\"\n\n", want: "x; 1; _; 3; _; _"},
		{name: "empty last row", text: "x,z\n1,1\n,\n", want: "x z; 1 1; _ _"},
		{name: "lines in a cell", text: "x,g\n1,\"Dear Jo,\nwell, yes\nbye, Al\"\n2,b\n", want: `x g; 1 "Dear Jo,\nwell, yes\nbye, Al"; 2 "b"`},
		{name: "address", text: "g,x\n\"1 High St,\nYork\",1\nb,2\n", want: `g x; "1 High St,\nYork" 1; "b" 2`},
		{name: "second line like a row", text: "y,g\n3,\"Flat B\n12, Main Street\"\n4,x\n", want: `y g; 3 "Flat B\n12, Main Street"; 4 "x"`},
		{name: "first line like a row", text: "g,y\n\"Main St, 12\nMadrid\",3\nx,4\n", want: `g y; "Main St, 12\nMadrid" 3; "x" 4`},
		{name: "readings", text: "x,y,g\n1,2,\"readings:\n3,4,5\"\n", want: `x y g; 1 2 "readings:\n3,4,5"`},
		{name: "enclosed words", text: "y,g\n3,\"B\nFloor 2, left\n12, Main St\"\n", want: `y g; 3 "B\nFloor 2, left\n12, Main St"`},
		{name: "backticks", text: "g,x\na,1\n```go,2\n", want: "g x; \"a\" 1; \"```go\" 2"},
		{name: "remarks among words", text: "g,x\n#1,1\n# one, two\n#note\n#2,2\n", want: `g x; "#1" 1; "#2" 2`},
		{name: "number of", text: "# of rooms,x\n1,2\n", options: read.Options{Wanted: []string{"x"}}, want: "# of rooms x; 1 2"},
		{name: "# in a wanted name", text: "# rooms,x\n1,2\n", options: read.Options{Wanted: []string{"# rooms", "x"}}, want: "# rooms x; 1 2"},
		{name: "Latin-1 name, as saved", text: "\xb0\xb0C,x\n1,2\n", options: read.Options{Wanted: []string{"\ufffdC"}}, want: "\ufffdC x; 1 2"},
		{name: "bare row names", text: "x\ty\na\t1\t2\nb\t3\t4\n", options: read.Options{Wanted: []string{"x", "y"}}, want: ` x y; "a" 1 2; "b" 3 4`},
		{name: "mark of a neighbour", text: "x;y\n1.200;2,5\n", want: "x y; 1200 2.5"},
		{name: "mark of the response", text: "x\ty\n1.200\t2,5\n", kinds: []formula.Kind{formula.Unknown, formula.Number}, want: "x y; 1200 2.5"},
		{name: "year first", text: "t,x\n24-01-13 10:00,1\n", options: read.Options{DateOrder: "ymd"}, want: "t x; 2024-01-13T10:00:00Z 1"},
		{name: "short year last", text: "t,x\n13/01/24,1\n14/01/24,2\n", want: "t x; 2024-01-13T00:00:00Z 1; 2024-01-14T00:00:00Z 2"},
		{name: "like dates", text: "g,h,k\nMay,Mark 2,9:00-10:00\nJune,Decile 10,1:2\n", want: `g h k; "May" "Mark 2" "9:00-10:00"; "June" "Decile 10" "1:2"`},
		{name: "one column with a blank in its name", text: "body mass\n1\n2\n", want: "body mass; 1; 2"},
		{name: "one column with decimal commas", text: "x\n1,5\n2,5\n", want: "x; 1.5; 2.5"},
		{name: "header alone", text: "x;y\n", want: "x y"},
		{name: "quotes", text: "g,x\n\"a,\"\"b\"\"\nc\",1\n5\" pipe,2\n", want: `g x; "a,\"b\"\nc" 1; "5\" pipe" 2`},
		{name: "truth", text: "b,x\ntrue,1\nFalse,2\nTRUE,3\n", want: `b x; "TRUE" 1; "FALSE" 2; "TRUE" 3`},
		{name: "truth as text", text: "b,x\ntrue,1\n", kinds: []formula.Kind{formula.Text}, want: `b x; "TRUE" "1"`},
		{name: "truth as a number", text: "b,x\ntrue,1\nFalse,2\n", kinds: []formula.Kind{formula.Number}, want: `b x; 1 1; 0 2`},
		{name: "numbers as text", text: "g,h\n1,007\n1.0,1.10\nb,1.1\n", kinds: []formula.Kind{formula.Text}, want: `g h; "1" "007"; "1" "1.1"; "b" "1.1"`},
		{name: "labels", text: "g,h\n1st,2a\n2nd,2b\n", want: `g h; "1st" "2a"; "2nd" "2b"`},
		{name: "infinity", text: "x,y\nInf,-inf\n1e999,1\n", want: "x y; +Inf -Inf; +Inf 1"},
		{name: "infantry", text: "g,x\nInf,Inf\nCav,Inf\nArt,Inf\n", want: `g x; "Inf" +Inf; "Cav" +Inf; "Art" +Inf`},
		{name: "infantry, live", text: "g,x\nInf,1\nCav,2\n", options: read.Options{Live: true}, want: `g x; "Inf" 1; "Cav" 2`},
		{name: "three decimals", text: "x,y\n1.234,5.678\n", want: "x y; 1.234 5.678"},
		{name: "lists are no evidence", text: "x\tg\n1.234\t1,2\n5.678\t1,2,3\n", kinds: []formula.Kind{formula.Unknown, formula.Text}, want: `x g; 1.234 "1,2"; 5.678 "1,2,3"`},
		{name: "stated mark", text: "x;y\n1.234;5,678\n", options: read.Options{Decimal: ","}, want: "x y; 1234 5.678"},
		{name: "day first", text: "t,x\n01/02/2024,1\n13/02/2024,2\n", want: "t x; 2024-02-01T00:00:00Z 1; 2024-02-13T00:00:00Z 2"},
		{name: "stated order", text: "t,x\n01/02/2024,1\n", options: read.Options{DateOrder: "mdy"}, want: "t x; 2024-01-02T00:00:00Z 1"},
		{name: "row names", text: "\"x\" \"y\"\n\"a\" 1 2\n\"b\" 3 4\n", options: read.Options{Wanted: []string{"x"}}, want: ` x y; "a" 1 2; "b" 3 4`},
		{name: "numbered column", text: "#,x\n1,2\n", want: "# x; 1 2"},
		{name: "numeric names", text: "0,1\n5,6\n", options: read.Options{Wanted: []string{"0"}}, want: "0 1; 5 6"},
		{name: "group names above", text: "size,,result\nx,z,y\n1,2,3\n", options: read.Options{Wanted: []string{"y"}}, want: "x z y; 1 2 3"},
		{name: "total as a level", text: "g,x\nTotal,1\na,2\nTotal,3\n", want: `g x; "Total" 1; "a" 2; "Total" 3`},
		{name: "no header", text: "1 2\n3 4\n", options: read.Options{Columns: []string{"x", "y"}}, want: "x y; 1 2; 3 4"},
		{name: "no header, first value missing", text: "a,NA\nb,4\n", options: read.Options{Columns: []string{"g", "y"}}, want: `g y; "a" _; "b" 4`},
		{name: "no header, colours", text: "#ff0000,1\n#00ff00,2\n", options: read.Options{Columns: []string{"g", "y"}}, want: `g y; "#ff0000" 1; "#00ff00" 2`},
		{name: "header replaced", text: "Title\na,b\n1,2\n", options: read.Options{Columns: []string{"x", "y"}}, want: "x y; 1 2"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := readtest.MustRead(t, test.text, test.options, test.kinds...); got.String() != test.want || got.Bad != nil {
				t.Errorf("got %v, %q\nwant %s", got, got.Bad, test.want)
			}
		})
	}
}

func TestMessagesNameTheCause(t *testing.T) {
	for _, test := range []struct {
		text    string
		options read.Options
		want    []string
	}{
		{text: "", want: []string{"in: ", "empty"}},
		{text: "\x00\x01\x02", want: []string{"not a table"}},
		{text: "1,2\n3,4\n", want: []string{"line 1", "Options.Columns"}},
		{text: "1,2\n3,4\n", options: read.Options{Columns: []string{"x"}, Decimal: "!"}, want: []string{"Options.Decimal"}},
		{text: "1,2\n3,4\n", options: read.Options{Columns: []string{"x", "y", "z"}}, want: []string{"3 names", "2 fields"}},
		{text: "1,2\n3,4,5\n", options: read.Options{Columns: []string{"x", "y", "z"}}, want: []string{"in:1:", "2 fields"}},
		{text: "x,y\n1,2\n3kg,4\n", want: []string{"in:3:", `column "x"`, `"3kg"`, "unit"}},
		{text: "x x,y\n1,2\nabc,4\n", want: []string{"in:3:", `"abc"`, "Options.NA", "factor(`x x`)"}},
		{text: "x,y\n3 kg,2\n4 kg,4\n", want: []string{"in:2:", "unit"}},
		{text: "g,y\n3G,2\n4G,4\n5G,5\n", want: []string{"in:2:", "factor(g)"}},
		{text: "x,y\n$3,2\n$4,4\n", want: []string{"in:2:", "unit"}},
		{text: "x,y\n0x10,2\n1,4\n", want: []string{"in:3:", `"0x10"`, "Options.NA"}},
		{text: "x,y\n\"a\nb\",2\nc,4,5\nd,6\ne,7\n", want: []string{"in:4:", "3 fields", "Options.Columns"}},
		{text: "x,y\n\"a\nb\",2\nc,z\n", want: []string{"in:4:", `"z"`}},
		{text: "x,y\n1,2\n3\n5,6\n", want: []string{"in:3:", "1 field,"}},
		{text: "x,y\n1,2\n3,\"4\n5,6\n", want: []string{"in:3:", `column "y"`, "stray quote"}},
		{text: "g,x,h\na,1,b\n\"5 pipe,2,c\nd,3,6\"\ne,4,f\ng,5,h\n", want: []string{"in:3:", "stray quote"}},
		{text: "x;y\n1.234;2\n", want: []string{"in:2:", "ambiguous", "Options.Decimal"}},
		{text: "x,y\n\"1,234\",2\n", want: []string{"in:2:", "ambiguous", "Options.Decimal"}},
		{text: "x;y\n1,5;2\n2,5;3\n3.5;4\n", want: []string{"in:4:", "decimal mark"}},
		{text: "t,y\n01/02/2024,2\n", want: []string{"in:2:", "ambiguous", "Options.DateOrder"}},
		{text: "t,y\n13/02/2024,2\n14/02/2024,2\n02/15/2024,2\n", want: []string{"in:4:", "another order"}},
		{text: "t,y\n2024-02-28,2\n2024-02-30,2\n", want: []string{"in:3:", "not a date"}},
		{text: "x,y\n1,2\n3,4\x00\x00", want: []string{"in:3:", `"4\x00\x00"`}},
		{text: "-2,1\n-1,2\nx,y\n1,3\n2,4\n", options: read.Options{Wanted: []string{"x", "y"}}, want: []string{"line 3", "above it are rows"}},
		{text: "1.5kg,2kg\n1,2\n", options: read.Options{Columns: []string{"x", "y"}}, want: []string{"in:1:", "unit"}},
		{text: "g,x\na,1\n# of beds,2\n", want: []string{"in:3:", "a row or a comment"}},
		{text: "g,x\n#1,1\n#2,2\n#3,Smith, J,3\n", want: []string{"in:4:", "a row or a comment"}},
		{text: "id,x\n1,1\n2,2\n#3,9\n", want: []string{"in:4:", "a row or a comment"}},
		{text: "t,y\n24-01-13,2\n", want: []string{"in:2:", "ambiguous", "ymd"}},
		{text: "t,y\n24/01/11,2\n24/01/12,2\n", want: []string{"in:2:", "ambiguous", "ymd"}},
		{text: "t,y\n2024-01-01 10:00:00 CET,2\n", want: []string{"in:2:", "time zone"}},
		{text: "t,y\n09:31:00,2\n", want: []string{"in:2:", "time of day", "factor(t)"}},
		{text: "t,y\n1 days 00:00:00,2\n", want: []string{"in:2:", "duration"}},
		{text: "t,y\nJan 12 09:30:00,2\n", want: []string{"in:2:", "with a year"}},
		{text: "t,y\nMärz 2024,2\n", want: []string{"in:2:", "English month"}},
		{text: "t,y\n2024年1月2日,2\n", want: []string{"in:2:", "2024-01-31"}},
		{text: "t,y\n2024-01-01/2024-01-07,2\n", want: []string{"in:2:", "2024-01-31"}},
		{text: "t,y\n01.2024,2\n", want: []string{"in:2:", "2024-01"}},
		{text: "t,y\n1Q24,2\n", want: []string{"in:2:", "2024Q1"}},
		{text: "t,y\nkr 5,2\n", want: []string{"in:2:", "not a plain number"}},
		{text: "t,y\nJan-24,2\n", want: []string{"in:2:", "a year and an English month"}},
		{text: "t,y\n1. Okt 2024,2\n", options: read.Options{Live: true}, want: []string{"in:2:", "English month"}},
		{text: "g,y\ncaf\xe9,2\n", want: []string{"in:2:", "UTF-8"}},
		{text: "caf\xe9,y\n1,2\n", options: read.Options{Wanted: []string{"café", "y"}}, want: []string{"line 1", "UTF-8"}},
		{text: "g,y\n" + strings.Repeat("abcdefg,1\n", 60_000) + "7,1\n", want: []string{"in:60002:", `"7"`, "factor(g)"}},
		{text: "x,y\n1,2\n" + strings.Repeat("3", source.MaxRowBytes+1), want: []string{"line 3", "16 MiB"}},
		{text: strings.Repeat("x", source.MaxRowBytes+1), want: []string{"16 MiB"}},
		{text: strings.Repeat("x,", source.MaxColumns) + "y\n", want: []string{"limit is 100000"}},
	} {
		readtest.WantParts(t, readtest.Complaint(readtest.Read(strings.NewReader(test.text), test.options)), test.want...)
	}
}

func TestRowsArePassedOn(t *testing.T) {
	for _, test := range []struct {
		text string
		want []string
	}{
		{"\"x\",g\r\n1.50, =a \r\n\"2\",\"b,c\"\r\n", []string{`"x",g`, "1.50, =a ", `"2","b,c"`}},
		{"x;g\n1,5;5\" pipe\n2;\"b;c\"\n", []string{"x,g", `"1,5","5"" pipe"`, `2,"b;c"`}},
		{"x,g\n1,a\n2\n3,b,c\n4,\"d\nz,e\n6,f\n7,g\n8,h\n", []string{"x,g", "1,a", "2,", "3,b", `4,"""d"`, "z,e", "6,f", "7,g", "8,h"}},
	} {
		got := readtest.MustRead(t, test.text, read.Options{})
		readtest.WantEqual(t, test.text, append([]string{got.Header}, got.Echoes...), test.want)
	}
}

func TestBadRowsKeepTheirPlace(t *testing.T) {
	got := readtest.MustRead(t, "x,g\n1,a\noops,b\n\n3\n4,\"c\n5,\"d\"\n6,e\n", read.Options{Wanted: []string{"x"}})
	if want := `x g; 1 "a"; _ _; _ _; _ _; 5 "d"; 6 "e"`; got.String() != want || len(got.Bad) != 3 {
		t.Errorf("got %v, %q\nwant %s", got, got.Bad, want)
	}
	readtest.WantEqual(t, "lines", got.Wheres, []string{"in:2", "in:3", "in:5", "in:6", "in:7", "in:8"})
}

func TestStrayQuotesSwallowNoRows(t *testing.T) {
	for _, test := range []struct{ open, row, closing string }{
		{`"5 pipe,1,2`, "b,2,4", `c 5",3,5`},
		{`1,2,"5 pipe`, "2,4,b", `3,5,c 5"`},
		{`"a,b",2,"5 pipe`, `"",4,b`, `c,5,c 5"`},
	} {
		for _, between := range []int{1, 100_000} {
			rows := strings.Repeat(test.row+"\n", between)
			got := readtest.MustRead(t, "a,b,c\n"+test.row+"\n"+test.open+"\n"+rows+test.closing+"\n"+test.row+"\n", read.Options{Wanted: []string{"b"}})
			if len(got.Values) != between+4 || len(got.Bad) != 1 {
				t.Fatalf("%s: %d rows of %d; bad: %q", test.open, len(got.Values), between+4, got.Bad)
			}
			readtest.WantParts(t, got.Bad[0], "in:3:", "stray quote")
		}
	}
}

func TestEmptyLastRowsAreNotLearned(t *testing.T) {
	r, err := read.Open("in", strings.NewReader("x,y\n,\n1,2\n,\n,\n"), read.Options{})
	if err != nil {
		t.Fatal(err)
	}
	got := readtest.Result{Names: r.Names()}
	if err := read.Scan(t.Context(), r, readtest.FieldsOf(r), read.InOrder(got.Add)); err != nil || got.String() != "x y; _ _; 1 2" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAppendText(t *testing.T) {
	for text, want := range map[string]string{
		"": "", "a b": "a b", "-1.5": "-1.5", `a,"b"`: `"a,""b"""`, "a;=1": `"a;=1"`,
		"=1+1": "'=1+1", " @x": "' @x", "-2+3": "'-2+3", "+a,b": `"'+a,b"`, "\t=1": "\"'\t=1\"",
	} {
		if got := string(cell.AppendText(nil, text)); got != want {
			t.Errorf("AppendText(%q) = %s, want %s", text, got, want)
		}
	}
}

// FuzzRead checks that whatever is read is passed on as CSV of the header's width.
func FuzzRead(f *testing.F) {
	for _, text := range []string{"t\n\nx;y\n1,5;a\n\"2\n", "x y\n1/2/03 $4\n# c\n", `{"x":"a","y":[1]}`, `[{"x":1}]`} {
		f.Add(text, false)
	}
	f.Fuzz(func(t *testing.T, text string, named bool) {
		got, err := readtest.Read(strings.NewReader(text), read.Options{Wanted: []string{"x"}, Columns: []string{"x", "y"}[:2*readtest.Truth(named)]}, formula.Unknown)
		if err != nil {
			return
		}
		for _, row := range append(got.Echoes, got.Header) {
			if delimited.CountCells(row) != len(got.Names) {
				t.Fatalf("%q gave the row %q under %q", text, row, got.Names)
			}
		}
	})
}
