package canvas

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"math"
	"testing"
)

var black = color.NRGBA{A: 255}

func TestShapesCoverTheirArea(t *testing.T) {
	for name, c := range map[string]struct {
		item Item
		area float64
	}{
		"triangle":      {Polygon{[]Point{{10.3, 10}, {90.3, 10}, {30, 70}}, black}, 2400},
		"off the edge":  {Polygon{Box{Point{-20, 90}, Point{30, 140}}.Corners(), black}, 300},
		"translucent":   {Polygon{Box{Point{10, 10}, Point{60, 60}}.Corners(), color.NRGBA{A: 51}}, 500},
		"slanting line": {Line{[]Point{{10, 10}, {70, 90}}, black, 3}, 300},
		"line turned back, which must not cancel": {Line{[]Point{{10, 50}, {90, 50}, {20, 50}}, black, 4}, 320 + 2*math.Pi},
		"dots": {Dots{[]Point{{20.4, 20}, {60, 60.7}}, black, 5}, 50 * math.Pi},
	} {
		const zoom = 2
		ink, m := 0.0, new(raster).render(&Picture{Width: 200, Height: 200, Zoom: zoom, Items: []Item{c.item}})
		for i := 0; i < len(m.Pix); i += 4 {
			ink += (1 - float64(m.Pix[i])/255) / (zoom * zoom)
		}
		if math.Abs(ink/c.area-1) > 0.03 {
			t.Errorf("%s covers %.1f, want %.1f", name, ink, c.area)
		}
	}
}

func TestTextStaysInItsBox(t *testing.T) {
	for _, text := range []Text{{Anchor: 0.5}, {Anchor: 1, Bold: true}, {Upwards: true}} {
		text.String, text.At, text.Size, text.Color = "p(σ | y₁₂) −5%", Point{150, 150}, 18, black
		var inked []Point
		m := new(raster).render(&Picture{Width: 300, Height: 300, Zoom: 1, Items: []Item{text}})
		for i := 0; i < len(m.Pix); i += 4 {
			if m.Pix[i] < 128 {
				inked = append(inked, Point{float64(i/4%300) + 0.5, float64(i/4/300) + 0.5})
			}
		}
		got, want := Around(inked, 0), text.Box()
		if gap := max(math.Abs(got.Min.X-want.Min.X), math.Abs(got.Max.X-want.Max.X), math.Abs(got.Min.Y-want.Min.Y), math.Abs(got.Max.Y-want.Max.Y)); gap > 2.5 {
			t.Errorf("%+v inks %v, and claims %v", text, got, want)
		}
	}
}

func TestMissingGlyphsAreNamed(t *testing.T) {
	const inNoFont = "\U00018B00" // Khitan
	s := Picture{Items: []Item{Text{String: "Größe Ж σ " + inNoFont + inNoFont}}}
	if got := s.Missing(); got != inNoFont && (got != "" || !glyphOf([]rune(inNoFont)[0], false).found) {
		t.Errorf("missing %q", got)
	}
}

func TestEachFrameOfAGIFIsItsScene(t *testing.T) {
	const frames = 9
	picture := func(i int) (*Picture, error) {
		x := 10 + 7*float64(i/2) // every other frame changes nothing
		return &Picture{Width: 90, Height: 60, Zoom: 1, Items: []Item{
			Dots{[]Point{{x, 30}}, color.NRGBA{0, 114, 178, 200}, 9},
			Line{[]Point{{5, 55}, {85, x}}, color.NRGBA{213, 94, 0, 255}, 2},
		}}, nil
	}
	var file bytes.Buffer
	if err := WriteGIF(&file, frames, 10, picture); err != nil {
		t.Fatal(err)
	}
	g, err := gif.DecodeAll(&file)
	if err != nil || len(g.Image) != frames {
		t.Fatal(g, err)
	}
	shown := image.NewRGBA(image.Rect(0, 0, 90, 60))
	for i, frame := range g.Image {
		draw.Draw(shown, frame.Rect, frame, frame.Rect.Min, draw.Over)
		s, _ := picture(i)
		for j, want := range new(raster).render(s).Pix {
			if math.Abs(float64(shown.Pix[j])-float64(want)) > 32 {
				t.Fatalf("frame %d has %d for %d at byte %d", i, shown.Pix[j], want, j)
			}
		}
	}
}
