package delimited_test

import (
	"strings"
	"testing"

	"github.com/blr-go/blr/internal/read"
	"github.com/blr-go/blr/internal/read/readtest"
)

func TestTotals(t *testing.T) {
	const five = "g,x,y\na,1,2\nb,2,4\nc,3,5\nd,4,4\ne,5,5\n"
	long := "g,x,y\n" + strings.Repeat("a,1,2\n", 20_000)
	for name, test := range map[string]struct {
		text string
		bad  int
	}{
		"above a note":        {five + "Total,15,20\n,,\nSource: ONS,,\n", 1},
		"above an average":    {five + "Total,15,20\nAverage,3,4\n", 2},
		"below an average":    {five + "Mean,3,4\nSum,15,20\n", 2},
		"All":                 {five + "All,15,20\n", 1},
		"no label":            {five + ",15,20\n", 1},
		"foreign label":       {five + "Итого,15,20\n", 1},
		"in another column":   {"year,g,x\n2020,a,1\n2020,b,2\n2020,Subtotal,3\n", 1},
		"decimal commas":      {"g;x\na;1,5\nb;2,25\nGesamt;3,75\n", 1},
		"of many chunks":      {long + "Sum,20000,40000\n", 1},
		"above empty chunks":  {five + "Total,15,20\n" + strings.Repeat(",,\n", 100_000), 1},
		"with a loss and a 0": {"g,x,y,z\na,5,-1,0\nb,-3,1,0\nGrand total:,2,0,0\n", 1},
		"below a grade":       {five + "Average,3,9\nTotal,18,29\n", 1},
		"long, of both signs": {long + "b,1,-7\nTotal,20001,39993\n", 1},
		"a word in a title":   {"g,x,y\nUp,1,2\nJaws,2,7\nMean Girls,3,9\n", 0},
		"a company":           {"g,x,y\nShell,1,5\nBP,4,2\nEni,3,3\nTotal,2,4\n", 0},
		"one column adds up":  {five + "Total,15,7\n", 0},
		"a long file's title": {long + "All About Eve,1e9,1e9\n", 0},
		"a long file's giant": {long + "All,1e9,20\n", 0},
		"nearly sums":         {five + "f,15.01,20.01\n", 0},
		"All, once":           {five + "All,6,6\n", 0},
		"All, in a long file": {long + "All,3,3\n", 0},
		"All throughout":      {"g,x\nAll,1\na,2\nAll,3\n", 0},
		"Average as a grade":  {five + "Average,3,4\n", 0},
		"Total as a grade":    {"id,damage,x\n1,Partial,4\n2,Partial,5\n4,Total,7\n", 0},
		"one sum by chance":   {five + "f,15,6\n", 0},
		"a sparse count":      {"g,x,y,votes\na,1,2,1\nb,2,4,0\nc,3,5,1\nAll good,2,3,2\n", 0},
		"doubling":            {"x,y\n1,2\n1,2\n2,4\n4,8\n8,16\n16,32\n32,64\n", 0},
		"counting":            {"g,x,y\na,1,2\nb,2,4\nc,3,6\n", 0},
	} {
		got := readtest.MustRead(t, test.text, read.Options{Wanted: []string{"x"}})
		if len(got.Bad) != test.bad {
			t.Errorf("%s: got %q, want %d bad rows", name, got.Bad, test.bad)
		}
		for _, message := range got.Bad {
			readtest.WantParts(t, message, "totals")
		}
	}
}
