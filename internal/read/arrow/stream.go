package arrow

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"runtime"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blr-go/blr/internal/read/source"
)

// OpenStream reads the schema of an Arrow stream. Nothing is read ahead, so the
// writer may wait for the answer to one batch before it sends the next.
func OpenStream(o *source.Origin, src io.Reader) (source.Table, error) {
	var s *stream
	err := source.Guard("Arrow", func() (err error) {
		s, err = openStream(src, o.Room())
		return err
	})
	if err != nil {
		return nil, err
	}
	return newTable(o, s.reader.Schema(), s.vetter.wide, s.next)
}

// A stream vets the messages on their way to arrow-go, as its ipc.MessageReader.
type stream struct {
	src     io.Reader
	memory  allocator
	reader  *ipc.Reader
	vetter  vetter
	message *ipc.Message // the latest
	err     error        // that ended the messages, before arrow-go rewords it
}

func openStream(src io.Reader, room source.Room) (_ *stream, err error) {
	s := &stream{src: src, memory: allocator{room: room}}
	s.vetter.memory = &s.memory
	s.reader, err = ipc.NewReaderFromMessageReader(s, options(&s.memory)...)
	return s, noEOF(cmp.Or(s.err, reworded(err)))
}

func options(a *allocator) []ipc.Option {
	return []ipc.Option{
		ipc.WithAllocator(a), ipc.WithEnsureNativeEndian(false),
		ipc.WithMetadataSizeLimit(maxMetadataBytes), ipc.WithBodySizeLimit(0), // which is the allocator's to limit
	}
}

func (s *stream) next() (arrow.RecordBatch, error) {
	if !s.reader.Next() {
		if err := s.reader.Err(); err != nil && errors.Is(s.err, io.EOF) {
			return nil, io.ErrUnexpectedEOF
		}
		return nil, cmp.Or(s.err, reworded(s.reader.Err()), io.EOF)
	}
	s.reader.RecordBatch().Retain()
	return s.reader.RecordBatch(), nil
}

// reworded takes the wrapping off a panic that arrow-go has recovered from.
func reworded(err error) error {
	if errors.As(err, new(runtime.Error)) {
		return source.ErrOffsets
	}
	if abort, ok := errors.AsType[source.Abort](err); ok {
		return abort.Err
	}
	return err
}

func (s *stream) Message() (*ipc.Message, error) {
	s.Release()
	s.err = source.Recovered(s.readMessage)
	return s.message, s.err
}

func (s *stream) readMessage() error {
	metadata, err := readMetadata(s.src)
	if err != nil {
		return err
	}
	m := root(metadata)
	body := memory.NewResizableBuffer(&s.memory)
	defer body.Release()
	if err := s.readBody(body, m.GetInt64Slot(slot(messageBodySize), 0)); err != nil {
		return err
	}
	v := &s.vetter
	if v.message(m, io.NewSectionReader(bytes.NewReader(body.Bytes()), 0, int64(body.Len()))); v.err != nil {
		return v.err
	}
	s.message = ipc.NewMessage(memory.NewBufferBytes(metadata), body)
	return nil
}

// readBody makes room for a large body only as its bytes arrive, since the size may be false.
func (s *stream) readBody(body *memory.Buffer, size int64) error {
	if size < 0 {
		return errMetadata
	}
	for have := 0; int64(have) < size; have = body.Len() {
		body.Resize(int(min(size, max(growth*int64(have), trustedBytes))))
		if _, err := io.ReadFull(s.src, body.Bytes()[have:]); err != nil {
			return noEOF(err)
		}
	}
	return nil
}

func (s *stream) Retain() {}

func (s *stream) Release() {
	if s.message != nil {
		s.message.Release()
		s.message = nil
	}
}
