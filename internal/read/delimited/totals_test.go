package delimited_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/read"
	"github.com/blr-go/blr/internal/read/readtest"
)

// readOnly reads the named columns as fit does, with no rows kept.
func readOnly(t *testing.T, text string, o read.Options, names ...string) (rows int, notes string, err error) {
	t.Helper()
	o.Wanted = names
	r, err := read.Open("in", strings.NewReader(text), o)
	if err != nil {
		return 0, "", err
	}
	fields := slices.DeleteFunc(readtest.FieldsOf(r), func(f columnar.Field) bool { return !slices.Contains(names, f.Name) })
	err = read.Scan(t.Context(), r, fields, read.InOrder(func(c *read.Chunk, _ *struct{}) error {
		for row := range c.Len {
			rows += readtest.Truth(!c.Columns[0].Missing(row))
		}
		return nil
	}))
	return rows, strings.Join(r.Notes(), "\n"), err
}

func TestTotals(t *testing.T) {
	const (
		header = "g,x,y\n"
		rows   = "a,1,2\nb,2,4\nc,3,5\nd,4,4\ne,5,5\n"
		five   = header + rows
		stops  = -1
	)
	many := strings.Repeat("a,1,2\n", 20_000)
	long := header + many
	for name, test := range map[string]struct {
		text  string
		rows  int
		noted bool
	}{
		"above a note":        {five + "Total,15,20\n,,\nSource: ONS,,\n", 5, true},
		"above an average":    {five + "Total,15,20\nAverage,3,4\n", 5, true},
		"below an average":    {five + "Mean,3,4\nSum,15,20\n", 5, true},
		"All":                 {five + "All,15,20\n", 5, true},
		"no label":            {five + ",15,20\n", 5, true},
		"any label":           {five + "World,15,20\n", 5, true},
		"with a ratio":        {five + "Total,15,4.1\n", 5, true},
		"in a column of days": {"x,y\n2024-01-01,2\n2024-01-02,3\nTotal,5\n", 2, true},
		"in another column":   {"x,g,y\n2020,a,1\n2020,b,2\n2020,Subtotal,3\n", 2, true},
		"decimal commas":      {"g;x;y\na;1,5;1\nb;2,25;2\nGesamt;3,75;3\n", 2, true},
		"of many chunks":      {long + "Sum,20000,40000\n", 20_000, true},
		"many, with no label": {long + "?,20000,40000\n", 20_000, true},
		"above empty chunks":  {five + "Total,15,20\n" + strings.Repeat(",,\n", 1_000_000), 5, true},
		"with a loss":         {"g,x,y\na,5,-1\nb,-3,1\nGrand total:,2,0\n", 2, true},
		"below a grade":       {five + "Average,3,9\nTotal,18,29\n", 6, true},
		"of an unread column": {"g,n,x,y\na,9,1,2\nb,7,2,4\nc,4,3,5\nTotal,20,1.8,3.1\n", 3, true},
		"of unlisted rows":    {long + "Total,30000,50000\n", stops, false},
		"long, only ratios":   {"g,n,x,y\n" + strings.Repeat("a,3,1,2\n", 20_000) + "Total,60000,1,2\n", stops, false},

		"first":                  {header + "Total,15,20\n" + rows, 5, true},
		"first, of many chunks":  {header + "Total,20000,40000\n" + many, 20_000, true},
		"first, after a gap":     {header + ",15,20\n" + rows, 5, true},
		"first, labelled last":   {header + ",15,20,Grand total\n" + rows, 5, true},
		"first, over days":       {"x,y\nTotal,5\n2024-01-01,2\n2024-01-02,3\n", 2, true},
		"first and last":         {header + "Total,15,20\n" + rows + "Total,15,20\n", 5, true},
		"first, unlisted rows":   {header + "Total,150,200\n" + rows, stops, false},
		"first, any label":       {header + "World,15,20\n" + rows, stops, false},
		"first, of joined files": {five + "Total,15,20\n" + five + "Total,15,20\n", stops, false},

		"a longer label":      {five + "**Total:** account,15,4.1\n", 5, true},
		"foreign, and a mean": {five + "合计,15,4.1\n", 5, true},
		"of many, any label":  {long + "World,20001,2\n", 20_000, true},
		"first, All pages":    {header + "All pages,15,20\n" + rows, 5, true},
		"first, foreign":      {header + "Итого,15,20\n" + rows, 5, true},
		"first, foreign, off": {header + "Razem,150,200\n" + rows, stops, false},
		"above a count":       {five + "Total,15,20\nCount,5,5\n", 5, true},
		"above a number":      {long + "Total,20000,40000\nSource: ONS,2024,\n", stops, false},
		"short of the sums":   {long + "Total,15000,30000\n", stops, false},
		"second":              {header + "Average,1,2\nTotal,20000,40000\n" + many, stops, false},
		"sorted in":           {five + "Total,20015,40020\n" + many, stops, false},
		"subtotals":           {five + "North Total,15,20\n" + rows + "South Total,15,20\n", stops, false},
		"a late subtotal":     {long + "Subtotal,20000,40000\n" + many + many, stops, false},

		"a large Max":         {five + "Max,100,100\n", 6, false},
		"a large Average":     {header + "Average,100,100\n" + rows, 6, false},
		"a large film":        {five + "Total Recall,30,30\n" + many, 20_006, false},
		"a level, joined":     {header + "All,1,2\n" + header + "All,2,3\n", 2, false},
		"a word in a title":   {header + "Up,1,2\nJaws,2,7\nMean Girls,3,9\n", 3, false},
		"a company":           {header + "Shell,1,5\nBP,4,2\nEni,3,3\nTotal,2,4\n", 4, false},
		"a company first":     {header + "Total,4,5\nShell,1,5\nBP,4,2\nEni,3,3\n", 4, false},
		"a long file's title": {long + "All About Eve,1e9,1e9\n", 20_001, false},
		"nearly sums":         {five + "f,15.01,20.01\n", 6, false},
		"All, once":           {five + "All,6,6\n", 6, false},
		"All, in a long file": {long + "All,3,3\n", 20_001, false},
		"All throughout":      {header + "All,3,3\na,1,1\nb,2,2\nAll,12,12\n", 4, false},
		"Total as a grade":    {"x,damage,y\n1,Partial,4\n2,Partial,5\n4,Total,7\n", 3, false},
		"one sum by chance":   {five + "f,15,6\n", 6, false},
		"doubling":            {"x,y\n1,2\n1,2\n2,4\n4,8\n8,16\n16,32\n32,64\n", 7, false},
		"counting":            {header + "a,1,2\nb,2,4\nc,3,6\n", 3, false},
	} {
		rows, notes, err := readOnly(t, test.text, read.Options{}, "x", "y")
		if test.rows == stops {
			readtest.WantParts(t, fmt.Sprint(name, ": ", err), "Options.KeepTotals")
		} else if err != nil || rows != test.rows || strings.Contains(notes, "totals") != test.noted {
			t.Errorf("%s: got %d rows, %q, %v; want %d", name, rows, notes, err, test.rows)
		}
	}
	if rows, notes, err := readOnly(t, header+"Total,150,200\n"+rows+"Total,165,220\n", read.Options{KeepTotals: true}, "x", "y"); rows != 7 || notes != "" || err != nil {
		t.Errorf("keeping totals: got %d rows, %q, %v", rows, notes, err)
	}
}

// The first row cannot wait for the end of so long a table, and is checked there instead.
func TestFirstRowTotalsPastTheLimit(t *testing.T) {
	const n = 40_000
	rows := strings.Repeat(strings.Repeat("a", 1000)+",1,2\n", n)
	got, notes, err := readOnly(t, fmt.Sprintf("g,x,y\nTotal,%d,%d\n", n, 2*n)+rows, read.Options{}, "x", "y")
	if got != n || !strings.Contains(notes, "totals") || err != nil {
		t.Errorf("got %d rows, %q, %v", got, notes, err)
	}
	_, _, err = readOnly(t, "g,x,y\nTotal,1e6,1e7\n"+rows, read.Options{}, "x", "y")
	readtest.WantParts(t, fmt.Sprint(err), "line 2", "not of the rows that are listed")
}

func TestMoreHeaders(t *testing.T) {
	for _, test := range []struct {
		text string
		rows int
		want string // in a note, or with no rows in the error
	}{
		{"Survey\n\nOf 2024\nx,y\n1,2\n", 1, "2 title lines"},
		{"x,y\nm,kg\n1,2\n", 1, "1 line with no numbers"},
		{"t,x,y\nTicker,A,A\nDate,,\n,,\n2024-01-01,1,2\n", 1, "down to line 3"},
		{"x,y\na,NA\nb,2\n", 2, ""},
		{"x,y\n1,2\nx,y\n3,4\n\ufeffx,y\r\n5,6\n", 3, "2 repeats"},
		{"x,y\n1,2\nERR,ERR\n3,4\n", 2, ""},
		{"x,y\na,2\nb,oops\nc,4\n", 2, ""},
		{"x,y\n1,2\nlost the link, trying again, later\n3,4\n", 2, ""},
		{"a,1\nb,2\nx,y\n", 0, "above it are rows"},
		{"7,14\n8,\nNA,NA\nx,y\n1,2\n", 0, "above it are rows"},
		{"x,y,2020\n1,2,3\ny,x,2020\n4,3,1\n", 0, "second table"},
		{"x,y\n1,2\ny,x\n4,3\n", 0, `in:3: "y,x" belongs to a second table`},
		{"x,y\n1,2\nu,v\n4,3\n", 0, "second table"},
		{"x,y\n1,2\nx,y,z\n", 0, "second table"},
		{"x,y\n1,2\nu,v,w\n3,4,5\n", 0, "second table"},
		{"x,y\na,2\n\ncity,price\nb,3\n", 0, "second table"},
	} {
		rows, notes, err := readOnly(t, test.text, read.Options{}, "x", "y")
		if test.rows == 0 {
			readtest.WantParts(t, fmt.Sprint(err), test.want)
		} else if rows != test.rows || err != nil || !strings.Contains(notes, test.want) || test.want == "" && notes != "" {
			t.Errorf("%q: got %d rows, %q, %v", test.text, rows, notes, err)
		}
	}
}
