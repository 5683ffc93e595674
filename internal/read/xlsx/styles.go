package xlsx

import (
	"regexp"
	"strings"
)

// A display is what a style shows a number as.
type display uint8

const (
	asNumber display = iota
	asDate
	asClock       // a time of day or a duration
	asDateOrClock // by the reader's language; a clock is what is less than a day
)

// builtIn gives the formats that a workbook need not spell out (ECMA-376, part 1, 18.8.30).
func builtIn(format int) display {
	switch format {
	case 14, 15, 16, 17, 22, // all languages
		27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58, // Chinese, Japanese and Korean
		71, 72, 73, 74, 77, 81: // Thai
		return asDate
	case 18, 19, 20, 21, 45, 46, 47, 32, 33, 75, 76, 78, 79, 80:
		return asClock
	case 34, 35, 52, 53, 55, 56: // dates in Japanese and Korean; times in one kind of Chinese or both
		return asDateOrClock
	}
	return asNumber
}

// styles is the part of a workbook that says how cells look.
type styles struct {
	Formats []struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	} `xml:"numFmts>numFmt"`
	Cells []struct {
		Format int `xml:"numFmtId,attr"`
	} `xml:"cellXfs>xf"`
}

// displays returns the display of each style.
func (s *styles) displays() []display {
	literal := regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].`)
	elapsed := regexp.MustCompile(`(?i)\[(h+|m+|s+)\]`)
	own := map[int]display{}
	for _, f := range s.Formats {
		switch code := literal.ReplaceAllString(f.Code, ""); {
		case strings.ContainsAny(code, "dDyY"):
			own[f.ID] = asDate
		case strings.ContainsAny(code, "hHsS") || elapsed.MatchString(f.Code):
			own[f.ID] = asClock
		case strings.Contains(strings.ToLower(code), "mm"): // with no hours or seconds, a month
			own[f.ID] = asDate
		default:
			own[f.ID] = asNumber
		}
	}
	displays := make([]display, len(s.Cells))
	for i, style := range s.Cells {
		shown, ok := own[style.Format]
		if !ok {
			shown = builtIn(style.Format)
		}
		displays[i] = shown
	}
	return displays
}
