package canvas

import (
	"os"
	"slices"
	"sync"

	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"github.com/flopp/go-findfont"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// fontFamilies all have the widths of the built-in font, so that a viewer of
// SVG sets the text in the room that was measured for it.
const fontFamilies = "Liberation Sans, Arimo, Arial, Helvetica, sans-serif"

// em is the size at which outlines are loaded.
const em = 128 << 6

func inEms(x fixed.Int26_6) float64 { return float64(x) / em }

type glyph struct {
	outline sfnt.Segments
	advance float64 // in ems
	found   bool
}

type glyphKey struct {
	r    rune
	bold bool
}

var (
	glyphs sync.Map // from glyphKey to *glyph

	builtIn = sync.OnceValue(func() map[bool]*sfnt.Font {
		regular, _ := sfnt.Parse(liberationsansregular.TTF)
		bold, _ := sfnt.Parse(liberationsansbold.TTF)
		return map[bool]*sfnt.Font{false: regular, true: bold}
	})
	installed = sync.OnceValue(func() []string { return slices.Sorted(slices.Values(findfont.List())) })
)

// glyphOf returns a character from the built-in font, else from the first of
// the machine's fonts that has it, and else as a box.
func glyphOf(r rune, bold bool) *glyph {
	if g, ok := glyphs.Load(glyphKey{r, bold}); ok {
		return g.(*glyph)
	}
	g := loadGlyph(builtIn()[bold], r)
	if isSubscript(r) {
		g = lowered(loadGlyph(builtIn()[bold], plainDigit(r)))
	}
	for i := 0; !g.found && i < len(installed()); i++ {
		if other := loadInstalled(installed()[i], r); other.found {
			g = other
		}
	}
	glyphs.Store(glyphKey{r, bold}, g)
	return g
}

// The font's own subscripts are faint and set far apart, so they are made from
// its digits, at this size and this far below the baseline, in ems.
const subscriptSize, subscriptDrop = 0.72, 0.2

func isSubscript(r rune) bool { return '₀' <= r && r <= '₉' }

func plainDigit(subscript rune) rune { return subscript - '₀' + '0' }

func lowered(g *glyph) *glyph {
	for i := range g.outline {
		for j, p := range g.outline[i].Args {
			g.outline[i].Args[j] = fixed.Point26_6{
				X: fixed.Int26_6(subscriptSize * float64(p.X)),
				Y: fixed.Int26_6(subscriptSize*float64(p.Y) + subscriptDrop*em),
			}
		}
	}
	g.advance *= subscriptSize
	return g
}

func loadInstalled(path string, r rune) *glyph {
	file, err := os.Open(path)
	if err != nil {
		return &glyph{}
	}
	defer file.Close()
	fonts, err := sfnt.ParseCollectionReaderAt(file)
	if err != nil {
		return &glyph{}
	}
	f, err := fonts.Font(0)
	if err != nil {
		return &glyph{}
	}
	return loadGlyph(f, r)
}

func loadGlyph(f *sfnt.Font, r rune) *glyph {
	index, _ := f.GlyphIndex(nil, r) // on failure 0, which is the box
	outline, outlineErr := f.LoadGlyph(nil, index, em, nil)
	advance, advanceErr := f.GlyphAdvance(nil, index, em, font.HintingNone)
	return &glyph{outline, inEms(advance), index != 0 && outlineErr == nil && advanceErr == nil}
}
