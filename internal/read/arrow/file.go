package arrow

import (
	"encoding/binary"
	"io"
	"runtime"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/blr-go/blr/internal/read/source"
)

// blockBytes is the size of a footer's entry for a message: its start, the size
// of its metadata and that of its body, each in eight bytes.
const blockBytes = 24

// aheadBytes bounds the batches, as they lie in the file, that are unpacked while another is in use.
const aheadBytes = 16 << 20

// A file reads the record batches that its footer lists.
type file struct {
	origin *source.Origin
	bytes  *io.SectionReader

	footer   []byte // as vetted
	footerAt int64
	batches  []byte // their blocks
	vetter   vetter // after the schema; each message gets a copy
	reader   *ipc.FileReader

	taken int             // batches handed out
	ahead []chan unpacked // those that follow
}

type unpacked struct {
	batch arrow.RecordBatch
	err   error
}

// OpenFile reads the schema and dictionaries of an Arrow file.
func OpenFile(o *source.Origin, content *io.SectionReader) (source.Table, error) {
	f := &file{origin: o, bytes: content, vetter: vetter{memory: &allocator{room: o.Room()}}}
	err := source.Guard("Arrow", func() (err error) {
		if err = f.readFooter(); err == nil {
			f.reader, err = ipc.NewFileReader(io.NewSectionReader(f, 0, content.Size()), options(f.vetter.memory)...)
		}
		return noEOF(err)
	})
	if err != nil {
		return nil, err
	}
	o.Total = int64(len(f.batches) / blockBytes)
	o.Done.Store(0)
	return newTable(o, f.reader.Schema(), f.vetter.wide, f.next)
}

func (f *file) readFooter() error {
	var tail [4 + len("ARROW1")]byte
	end := f.bytes.Size() - int64(len(tail))
	if _, err := f.bytes.ReadAt(tail[:], end); err != nil || string(tail[4:]) != "ARROW1" {
		return io.ErrUnexpectedEOF
	}
	size := int64(binary.LittleEndian.Uint32(tail[:]))
	if size > min(end, maxMetadataBytes) {
		return errMetadata
	}
	f.footer, f.footerAt = make([]byte, size), end-size
	if _, err := f.bytes.ReadAt(f.footer, f.footerAt); err != nil {
		return err
	}
	v, footer := &f.vetter, root(f.footer)
	v.schema(footer.table(footerSchema))
	_, f.batches = v.vector(footer, footerBatches, blockBytes)
	for _, blocks := v.vector(footer, footerDictionaries, blockBytes); len(blocks) > 0 && v.err == nil; blocks = blocks[blockBytes:] {
		v.err = f.vetBlock(blocks, dictionaryMessage)
	}
	return v.err
}

// ReadAt shows arrow-go the file with its footer as the vetter left it.
func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	if offset == f.footerAt && len(p) == len(f.footer) {
		return copy(p, f.footer), nil
	}
	return f.bytes.ReadAt(p, offset)
}

func (f *file) vetBlock(block []byte, kind byte) error {
	le := binary.LittleEndian
	start, metadataSize, bodySize := le.Uint64(block), uint64(le.Uint32(block[8:])), le.Uint64(block[16:])
	if size := uint64(f.bytes.Size()); max(start, bodySize) > size || start+metadataSize+bodySize > size {
		return errMetadata
	}
	metadata, err := readMetadata(io.NewSectionReader(f.bytes, int64(start), int64(metadataSize)))
	if err != nil {
		return noEOF(err)
	}
	m := root(metadata)
	if m.GetByteSlot(slot(messageKind), 0) != kind {
		return errMetadata
	}
	v := f.vetter
	v.message(m, io.NewSectionReader(f.bytes, int64(start+metadataSize), int64(bodySize)))
	return v.err
}

func (f *file) next() (arrow.RecordBatch, error) {
	if f.taken == len(f.batches)/blockBytes {
		return nil, io.EOF
	}
	// The first batch is read alone, since it joins the parts of each dictionary.
	if len(f.ahead) == 0 {
		f.begin()
	}
	next := <-f.ahead[0]
	f.taken, f.ahead = f.taken+1, f.ahead[1:]
	f.origin.Done.Add(1)
	if next.err != nil {
		return nil, next.err
	}
	room := uint64(aheadBytes)
	for i := 0; i < runtime.GOMAXPROCS(0) && f.taken+i < len(f.batches)/blockBytes; i++ {
		size := binary.LittleEndian.Uint64(f.batches[(f.taken+i)*blockBytes+16:])
		if size > room {
			break
		}
		if room -= size; i == len(f.ahead) {
			f.begin()
		}
	}
	return next.batch, nil
}

// begin starts to unpack the first batch that is neither taken nor ahead.
func (f *file) begin() {
	i, done := f.taken+len(f.ahead), make(chan unpacked, 1)
	f.ahead = append(f.ahead, done)
	go func() {
		var u unpacked
		u.err = source.Recovered(func() (err error) {
			if err = f.vetBlock(f.batches[i*blockBytes:], batchMessage); err == nil {
				u.batch, err = f.reader.RecordBatchAt(i)
			}
			return noEOF(reworded(err))
		})
		done <- u
	}()
}
