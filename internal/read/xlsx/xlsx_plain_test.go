package xlsx

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

// Read a byte at a time, a sheet never shows a whole cell, and so goes through the XML decoder alone.
func FuzzPlainCellsReadAsTheDecoderReadsThem(f *testing.F) {
	for _, cells := range []string{
		`<c r="B1"><v>1.5E-3</v></c><c r="D1" s="0" t="n"><v>-7</v></c><c><v>2</v></c>`,
		`<c t="b"><v>1</v></c><c t="e"><v>#N/A</v></c><c t="str"><v>a&amp;b</v></c><c><v></v></c>`,
		`<c s="1" r="C1"><v>3</v></c><c/><c><f>A1</f><v>4</v></c><c><v>5</v></c> <c><v>6</v></c>`,
		`<c r="A1"><v>1</v></c>`, `<c s="x"><v>1</v></c>`, `<c t="s"><v>9</v></c>`, `<c><v>1</v></d>`,
	} {
		f.Add(cells)
	}
	f.Fuzz(func(t *testing.T, cells string) {
		sheet := `<sheetData><row><c><v>0</v></c>` + cells + `</row></sheetData>`
		got, gotErr := io.ReadAll(newSheetReader(new(workbook), strings.NewReader(sheet)))
		want, wantErr := io.ReadAll(newSheetReader(new(workbook), iotest.OneByteReader(strings.NewReader(sheet))))
		if string(got) != string(want) || (gotErr == nil) != (wantErr == nil) {
			t.Errorf("got %q, %v; want %q, %v", got, gotErr, want, wantErr)
		}
	})
}
