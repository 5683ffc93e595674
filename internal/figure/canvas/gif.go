package canvas

import (
	"cmp"
	"errors"
	"image"
	"image/gif"
	"io"
	"math"
	"runtime"
	"slices"
	"sync"
)

// lastFramePause is how long the last frame stays before the loop starts again,
// in the hundredths of a second that GIF counts.
const lastFramePause = 200

// WriteGIF writes a loop of n frames of one size. It calls frame from several
// goroutines, and for some frames twice.
//
// The frames share one palette and are not dithered, so that what stands still
// stays the same, and each frame holds only the pixels that changed.
func WriteGIF(w io.Writer, n int, perSecond float64, frame func(i int) (*Scene, error)) error {
	shared, err := paletteOf(n, frame)
	if err != nil {
		return err
	}
	frames := make([]*image.Paletted, n)
	workers := min(n, runtime.GOMAXPROCS(0))
	errs := make([]error, workers)
	var group sync.WaitGroup
	for k := range workers {
		group.Go(func() { errs[k] = renderRun(frames, k*n/workers, (k+1)*n/workers, shared, frame) })
	}
	if group.Wait(); errors.Join(errs...) != nil {
		return cmp.Or(errs...)
	}
	delays := slices.Repeat([]int{int(math.Round(100 / perSecond))}, n)
	delays[n-1] = max(delays[n-1], lastFramePause)
	size := frames[0].Rect.Size()
	return gif.EncodeAll(w, &gif.GIF{
		Image: frames, Delay: delays, Disposal: slices.Repeat([]byte{gif.DisposalNone}, n),
		Config: image.Config{ColorModel: frames[0].Palette, Width: size.X, Height: size.Y},
	})
}

// paletteOf chooses colours from frames spread over the animation.
func paletteOf(n int, frame func(int) (*Scene, error)) (palette, error) {
	var r raster
	counts := map[rgb]int{}
	for _, i := range slices.Compact([]int{0, n / 20, n / 4, n - 1}) {
		scene, err := frame(i)
		if err != nil {
			return nil, err
		}
		countColours(counts, r.render(scene))
	}
	return choosePalette(counts), nil
}

// renderRun fills frames[from:to], each with its difference from the one before.
func renderRun(frames []*image.Paletted, from, to int, p palette, frame func(int) (*Scene, error)) error {
	var r raster
	var before, now *image.Paletted
	indexer, colours := newIndexer(p), p.colours()
	for i := max(from-1, 0); i < to; i++ {
		scene, err := frame(i)
		if err != nil {
			return err
		}
		if now == nil {
			now = image.NewPaletted(image.Rect(0, 0, scene.Width, scene.Height), colours)
		}
		if indexer.index(now.Pix, r.render(scene)); i >= from {
			frames[i] = difference(before, now)
		}
		before, now = now, before
	}
	return nil
}

// difference returns the smallest part of now that holds all that differs from
// before, and is transparent elsewhere. With no before, it is all of now.
func difference(before, now *image.Paletted) *image.Paletted {
	if before == nil {
		return &image.Paletted{Pix: slices.Clone(now.Pix), Stride: now.Stride, Rect: now.Rect, Palette: now.Palette}
	}
	row := func(m *image.Paletted, y int) []uint8 { return m.Pix[y*m.Stride:][:m.Stride] }
	var changed image.Rectangle
	for y := range now.Rect.Dy() {
		a, b := row(before, y), row(now, y)
		if string(a) == string(b) {
			continue
		}
		left, right := 0, len(a)
		for a[left] == b[left] {
			left++
		}
		for a[right-1] == b[right-1] {
			right--
		}
		changed = changed.Union(image.Rect(left, y, right, y+1))
	}
	if changed.Empty() {
		changed = image.Rect(0, 0, 1, 1)
	}
	part := image.NewPaletted(changed, now.Palette)
	for y := changed.Min.Y; y < changed.Max.Y; y++ {
		a, b, dst := row(before, y)[changed.Min.X:], row(now, y)[changed.Min.X:], row(part, y-changed.Min.Y)
		for x := range dst {
			if a[x] != b[x] {
				dst[x] = b[x]
			}
		}
	}
	return part
}
