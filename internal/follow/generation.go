package follow

import (
	"bytes"
	"context"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/blr-go/blr/internal/ledger"
	"github.com/cespare/xxhash/v2"
)

const (
	pieceBytes = 256 << 10
	// overlapBytes are read again with each piece, in the same call, to see that
	// the file has not been truncated and has grown back.
	overlapBytes = 4096
	// maxLineBytes is past the readers' limit, so that they are the ones to refuse.
	maxLineBytes = 32 << 20
)

// A Generation is a log from one rotation to the next. It yields whole lines
// only, waits for more, and ends once the next generation has begun.
type Generation struct {
	Name    string
	Resume  int64 // how many of its first rows were read before
	Rotated bool  // it follows one that was read before

	ctx context.Context
	log *Log

	reading sync.Mutex // lets Close wait for Read
	file    *file      // nil once it is gone
	next    *file
	offset  int64
	overlap []byte // the bytes before offset
	piece   []byte
	lines   []byte // whole, and not yet taken
	partial []byte
	begun   bool

	mu       sync.Mutex // guards the rest, for Place
	read     prefix     // the whole lines
	inode    uint64
	modified time.Time // the latest of this generation and those before
}

// A prefix sums up the first bytes of a file.
type prefix struct {
	bytes  int64
	digest xxhash.Digest
	lines  int
	head   ledger.Hash // of the first headLines, once there are as many
}

const headLines = 16

func (p *prefix) Write(text []byte) (int, error) {
	p.bytes += int64(len(text))
	rest := text
	for i := bytes.IndexByte(rest, '\n'); i >= 0 && p.lines < headLines; i = bytes.IndexByte(rest, '\n') {
		_, _ = p.digest.Write(rest[:i+1]) // cannot fail
		if rest, p.lines = rest[i+1:], p.lines+1; p.lines == headLines {
			p.head = ledger.Hash(p.digest.Sum64())
		}
	}
	_, _ = p.digest.Write(rest)
	return len(text), nil
}

// Place returns the place after some of the rows read. Any goroutine may call it.
func (g *Generation) Place(rows int64) ledger.Place {
	g.mu.Lock()
	defer g.mu.Unlock()
	return ledger.Place{
		Rows: rows, Bytes: g.read.bytes, Hash: ledger.Hash(g.read.digest.Sum64()), Head: g.read.head,
		Inode: g.inode, Modified: g.modified.UTC(),
	}
}

// Read implements [io.Reader].
func (g *Generation) Read(p []byte) (int, error) {
	g.reading.Lock()
	defer g.reading.Unlock()
	for len(g.lines) == 0 {
		if err := g.fill(); err != nil {
			return 0, err
		}
	}
	n := copy(p, g.lines)
	g.lines = g.lines[n:]
	return n, nil
}

// fill reads a piece, or else waits a moment or ends the generation.
func (g *Generation) fill() error {
	if err := g.ctx.Err(); err != nil {
		return err
	}
	if more, err := g.readPiece(); more || err != nil {
		return err
	}
	if g.next != nil {
		if len(bytes.TrimSpace(g.partial)) > 0 {
			g.log.Say("warning: %s was rotated in the middle of a line, which was not read: %.60q", g.Name, g.partial)
		}
		if g.partial = nil; g.file != nil {
			g.note()
		}
		return io.EOF
	}
	// The writer may have the old file open a little longer, so that is read once more.
	if err := pause(g.ctx); err != nil || g.file != nil && g.file.isAt(g.log.Path) {
		return err
	}
	var err error
	g.next, err = g.log.after(g.file, g.modified)
	return err
}

// readPiece reports whether there may be more to read at once.
func (g *Generation) readPiece() (more bool, err error) {
	if g.file == nil {
		return false, nil
	}
	if g.offset == 0 && len(g.file.start) > 0 {
		g.take(g.file.start)
		return true, nil
	}
	// The time must not be that of a truncation after the read.
	seen := g.file.info.ModTime()
	g.file.restat()
	var overlap []byte
	if g.file.live {
		overlap = g.overlap
	}
	g.piece = slices.Grow(g.piece[:0], pieceBytes)[:pieceBytes]
	n, err := g.file.readAt(g.piece, g.offset-int64(len(overlap)))
	if err != nil {
		return false, err
	}
	piece, intact := bytes.CutPrefix(g.piece[:n], overlap)
	// A short log may well grow back with the same bytes, if they are its header.
	if !intact || g.file.live && g.offset < overlapBytes && (len(piece) > 0 || !seen.Equal(g.file.info.ModTime())) {
		found, err := g.log.locate(g.Place(0))
		if err != nil {
			return false, err
		}
		if !intact || found != nil && !found.live && !os.SameFile(found.info, g.file.info) {
			g.moveTo(found)
			return true, nil
		}
		found.close()
	}
	if len(piece) > 0 {
		g.take(piece)
	}
	return len(piece) > 0, nil
}

// moveTo goes on in a file that has the whole lines read so far.
func (g *Generation) moveTo(f *file) {
	if g.file.close(); f == nil {
		g.log.sayGone()
	} else {
		g.overlap = g.overlap[:max(0, len(g.overlap)-len(g.partial))]
		g.offset, g.partial = g.read.bytes, nil
	}
	g.next.close() // the truncated file has become a generation of its own, which comes first
	g.file, g.next = f, nil
}

func (g *Generation) take(piece []byte) {
	g.offset += int64(len(piece))
	g.overlap = append(g.overlap, piece[max(0, len(piece)-overlapBytes):]...)
	g.overlap = g.overlap[max(0, len(g.overlap)-overlapBytes):]

	end := bytes.LastIndexByte(piece, '\n') + 1
	if !g.begun {
		// A writer that does not append leaves a hole of zeros where the file was truncated.
		end = max(end, len(piece)-len(bytes.TrimLeft(piece, "\x00")))
	}
	if len(g.partial) > maxLineBytes {
		end = len(piece)
	}
	if end > 0 {
		g.lines, g.partial = append(g.partial, piece[:end]...), nil
	}
	g.partial = append(g.partial, piece[end:]...)

	g.note()
	g.mu.Lock()
	_, _ = g.read.Write(g.lines) // cannot fail
	g.mu.Unlock()
	if !g.begun {
		g.lines = bytes.TrimLeft(g.lines, "\x00")
		g.begun = len(g.lines)+len(g.partial) > 0
	}
}

// note keeps what the file system says of the file.
func (g *Generation) note() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.inode = inode(g.file.info); g.file.info.ModTime().After(g.modified) {
		g.modified = g.file.info.ModTime()
	}
}

// Close releases the generation. A Read in progress returns first, which it does
// once the context has ended.
func (g *Generation) Close() error {
	g.reading.Lock()
	defer g.reading.Unlock()
	if g.file.close(); g.ctx.Err() != nil {
		g.next.close()
		g.next = nil
	}
	g.file = nil
	return nil
}
