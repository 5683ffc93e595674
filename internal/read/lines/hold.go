package lines

import (
	"bytes"
	"sort"

	"github.com/blr-go/blr/internal/read/cell"
)

// How much text may wait for a later row to settle its meaning: enough for the
// first twelve days of a month, with a row every three seconds. It is read as
// one chunk, so these also bound the memory.
const (
	MaxHeldBytes = 32 << 20
	maxHeldLines = 500_000
)

// held is the text from the first row that cannot yet be passed on. It goes
// before the next block. Only the batch whose turn it is may use it.
type held struct {
	text  []byte
	from  int64 // the line at which it starts
	lines int
	tried int // its length when it was last looked at
	noted bool
}

// A Splitter finds the cells in its block.
type Splitter interface {
	// Split rejects the malformed rows, and sets the block's Lines.
	Split(c *cell.Batch) *cell.Grid
}

// Decode fills c with the rows that were held and those of b, up to the first
// whose meaning is open, and holds the rest. If it returns true, it is c's turn
// and b has all those rows.
func (in *Input) Decode(b *Block, c *cell.Batch, s Splitter) bool {
	if c.Start(s.Split(c)); !c.AwaitTurn() {
		return false
	}
	if len(in.text) > 0 {
		// Rows that have waited make one large batch, which takes as much again.
		if err := b.fit(2 * (len(in.text) + len(b.Text()))); err != nil {
			c.Begin(c.Serial)
			c.Err = err
			return false
		}
		in.text, in.lines = append(in.text, b.Text()...), in.lines+b.Newlines
		// Unless rows are awaited, trying only when the text has doubled keeps the work linear.
		if in.live == nil && !b.Last && len(in.text) < min(2*in.tried, MaxHeldBytes) && in.lines < maxHeldLines {
			c.Begin(c.Serial)
			return false
		}
		b.restart(c, s, in.from, in.text)
	}
	in.settle(b, c)
	return true
}

func (in *Input) settle(b *Block, c *cell.Batch) {
	horizon := 0
	if b.IsFull() {
		beyond := b.line + int64(min(bytes.Count(b.Text()[:min(len(b.Text()), MaxHeldBytes)], newline), maxHeldLines))
		horizon = sort.Search(c.Len, func(row int) bool { return b.LineOf(row) >= beyond })
	}
	in.text, b.rows = nil, c.Len
	if awaited := c.Settle(b.Last, horizon); awaited != "" {
		if in.Hold(b, c, c.Len); in.live != nil && !in.noted {
			in.noted = true
			in.origin.Note("the rows from line %d on wait for one that settles this: %s", in.from, awaited)
		}
	}
}

// IsFull reports whether the block's first row has waited as long as it may.
func (b *Block) IsFull() bool { return len(b.Text()) >= MaxHeldBytes || b.Newlines >= maxHeldLines }

// Hold takes the rows from the given one on out of c, and keeps them for the next block.
func (in *Input) Hold(b *Block, c *cell.Batch, row int) {
	in.from, in.text = b.LineOf(row), append(in.text[:0], b.textFrom(row)...)
	in.tried, in.lines = len(in.text), bytes.Count(in.text, newline)
	c.Truncate(row)
}

// DropFirstRow is Decode again, without the first row of b.
func (in *Input) DropFirstRow(b *Block, c *cell.Batch, s Splitter) {
	if b.rows > 1 {
		b.restart(c, s, b.LineOf(1), b.textFrom(1))
	} else {
		b.restart(c, s, b.line, nil)
	}
	in.settle(b, c)
}

func (b *Block) textFrom(row int) []byte {
	text := b.Text()
	for range b.LineOf(row) - b.line {
		text = text[bytes.IndexByte(text, '\n')+1:]
	}
	return text
}

// restart puts other text in the block, and starts to read that.
func (b *Block) restart(c *cell.Batch, s Splitter, line int64, text []byte) {
	b.Buf = append(append(b.Buf[:cell.Margin], text...), cell.Padding[:cell.Margin]...)
	b.line, b.Lines, b.Newlines = line, b.Lines[:0], bytes.Count(b.Text(), newline)
	c.Begin(c.Serial)
	c.Start(s.Split(c))
}
