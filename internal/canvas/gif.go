package canvas

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"io"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
)

// lastFramePause is how long the last frame stays before the loop starts again,
// in the hundredths of a second that GIF counts.
const lastFramePause = 200

// What surrounds the frames in a file whose palette has 256 colours.
const (
	gifHeaderSize  = 13 + 3*256
	gifLoopForever = "\x21\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
	gifTrailer     = "\x3b"
)

// WriteGIF writes a loop of n frames of one size. It calls frame from several
// goroutines, and for some frames twice.
//
// The frames share one palette and are not dithered, so that what stands still
// stays the same, and each frame holds only the pixels that changed.
func WriteGIF(w io.Writer, n int, perSecond float64, frame func(i int) (*Picture, error)) error {
	shared, err := paletteOf(n, frame)
	if err != nil {
		return err
	}
	workers := min(n, runtime.GOMAXPROCS(0))
	runs, errs := make([]bytes.Buffer, workers), make([]error, workers)
	panics := make([]any, workers)
	var group sync.WaitGroup
	for k := range workers {
		a := &animator{n: n, delay: int(math.Round(100 / perSecond)), frame: frame, indexer: indexer{palette: shared}, colours: shared.colours()}
		group.Go(func() {
			defer func() {
				if p := recover(); p != nil {
					panics[k] = fmt.Sprintf("%v\n%s", p, debug.Stack())
				}
			}()
			errs[k] = a.encode(&runs[k], k*n/workers, (k+1)*n/workers)
		})
	}
	group.Wait()
	if p := cmp.Or(panics...); p != nil {
		panic(p) // in the caller's goroutine, where a server can survive it
	}
	runs[workers-1].WriteString(gifTrailer)
	err = cmp.Or(errs...)
	for k := 0; k < workers && err == nil; k++ {
		_, err = runs[k].WriteTo(w)
	}
	return err
}

// paletteOf chooses colours from frames spread over the animation.
func paletteOf(n int, frame func(int) (*Picture, error)) (palette, error) {
	var r raster
	counts := map[rgb]int{}
	for _, i := range slices.Compact([]int{0, n / 20, n / 4, n - 1}) {
		picture, err := frame(i)
		if err != nil {
			return nil, err
		}
		countColours(counts, r.render(picture))
	}
	return choosePalette(counts), nil
}

// An animator encodes a run of successive frames.
type animator struct {
	n, delay int
	frame    func(int) (*Picture, error)
	colours  color.Palette
	indexer

	now, before raster
	shown       []uint8 // the colour that a viewer has at each pixel
	changes     *image.Paletted
}

// encode writes the frames from up to to. Package gif writes only whole files,
// on one core, so each frame is made a file and cut out of that.
func (a *animator) encode(out *bytes.Buffer, from, to int) error {
	var file bytes.Buffer
	for i := max(from-1, 0); i < to; i++ {
		picture, err := a.frame(i)
		if err != nil {
			return err
		}
		changes, delay := a.advance(picture), a.delay
		if i < from {
			continue
		} else if i == a.n-1 {
			delay = max(delay, lastFramePause)
		}
		file.Reset()
		if err := gif.EncodeAll(&file, &gif.GIF{
			Image: []*image.Paletted{changes}, Delay: []int{delay}, Disposal: []byte{gif.DisposalNone},
			Config: image.Config{ColorModel: a.colours, Width: picture.Width, Height: picture.Height},
		}); err != nil {
			return err
		}
		if header := file.Next(gifHeaderSize); i == 0 {
			out.Write(header)
			out.WriteString(gifLoopForever)
		}
		out.Write(file.Next(file.Len() - len(gifTrailer)))
	}
	return nil
}

// advance returns the smallest part of a picture that holds all that differs from
// the one before, and is transparent elsewhere. It lasts until the next call.
func (a *animator) advance(picture *Picture) *image.Paletted {
	a.now, a.before = a.before, a.now
	now := a.now.render(picture)
	if a.shown == nil {
		a.before.image, a.changes = image.NewRGBA(now.Rect), image.NewPaletted(now.Rect, a.colours)
		a.shown = make([]uint8, len(a.changes.Pix))
	}
	clear(a.changes.Pix)
	const block = 16 // pixels that are compared at once
	var changed image.Rectangle
	for y := range picture.Height {
		left, right := picture.Width, 0
		for from := 0; from < picture.Width; from += block {
			start, end := y*picture.Width+from, y*picture.Width+min(from+block, picture.Width)
			if bytes.Equal(now.Pix[4*start:4*end], a.before.image.Pix[4*start:4*end]) {
				continue
			}
			for i := start; i < end; i++ {
				if index := a.nearest(pixel(now.Pix[4*i:])); index != a.shown[i] {
					a.shown[i], a.changes.Pix[i] = index, index
					left, right = min(left, from+i-start), from+i-start+1
				}
			}
		}
		if left < right {
			changed = changed.Union(image.Rect(left, y, right, y+1))
		}
	}
	return a.changes.SubImage(cmp.Or(changed, image.Rect(0, 0, 1, 1))).(*image.Paletted)
}
