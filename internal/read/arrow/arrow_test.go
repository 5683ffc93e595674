package arrow

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/read/source"
)

func zeros(rows int) arrow.RecordBatch {
	b := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{{Name: "x", Type: arrow.PrimitiveTypes.Float64}}, nil))
	b.Field(0).(*array.Float64Builder).AppendValues(make([]float64, rows), nil)
	return b.NewRecordBatch()
}

// A read that waited for the next batch would leave every goroutine blocked, which fails the test.
func TestBatchIsReadWithoutTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, out := io.Pipe()
		answered := make(chan bool)
		go func() {
			w := ipc.NewWriter(out, ipc.WithSchema(zeros(0).Schema()))
			for rows := 1; rows <= 3 && w.Write(zeros(rows)) == nil; rows++ {
				<-answered
			}
			out.Close()
		}()
		table, err := OpenStream(&source.Origin{}, in)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := table.Plan(source.Plan{Fields: []columnar.Field{{Name: "x"}}}); err != nil {
			t.Fatal(err)
		}
		d := table.NewDecoder()
		for range 3 {
			if err := d.Read(); err != nil {
				t.Fatal(err)
			}
			answered <- true
		}
		if err := d.Read(); !errors.Is(err, io.EOF) {
			t.Errorf("got %v at the end", err)
		}
	})
}

func TestLargeBatchesAreShownToBeSo(t *testing.T) {
	const rows = trustedBytes/8 + 1
	batch := zeros(rows)
	for name, compression := range map[string]ipc.Option{"plain": ipc.WithDictionaryDeltas(false), "lz4": ipc.WithLZ4(), "zstd": ipc.WithZstd()} {
		var content bytes.Buffer
		if err := ipc.NewWriter(&content, ipc.WithSchema(batch.Schema()), compression).Write(batch); err != nil {
			t.Fatal(err)
		}
		size := string(binary.LittleEndian.AppendUint64(nil, 8*rows))
		lie := strings.ReplaceAll(content.String(), size, size[:3]+"\x7f"+size[4:])
		for _, content := range []string{content.String(), lie} {
			s, err := openStream(strings.NewReader(content), source.Room{})
			if err != nil {
				t.Fatal(err)
			}
			got, err := s.next()
			if (err != nil) != (content == lie) || err == nil && got.NumRows() != rows || s.memory.held > 3*trustedBytes {
				t.Errorf("%s, false size %v: got %v, holding %d bytes", name, content == lie, err, s.memory.held)
			}
		}
	}
}

func TestAllocatorHasACap(t *testing.T) {
	a := &allocator{held: maxHeldBytes - 100}
	a.Free(a.Allocate(100))
	a.Allocate(60)
	if err := source.Recovered(func() error { a.Allocate(60); return nil }); !errors.Is(err, errHeld) {
		t.Errorf("got %v", err)
	}
}

func TestEveryViewNeedsItsCount(t *testing.T) {
	b := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{{Name: "x", Type: arrow.BinaryTypes.StringView}}, nil))
	b.Field(0).(*array.StringViewBuilder).Append("a")
	var content bytes.Buffer
	if err := ipc.NewWriter(&content, ipc.WithSchema(b.Schema())).Write(b.NewRecordBatch()); err != nil {
		t.Fatal(err)
	}
	s, err := openStream(&content, source.Room{})
	if err != nil {
		t.Fatal(err)
	}
	batch := root(content.Bytes()[8:]).table(messageHeader)
	batch.Bytes[batch.Vector(batch.offset(batchTextBuffers))-4] = 0 // the length of the list of counts
	if _, err := s.next(); !errors.Is(err, errMetadata) {
		t.Errorf("got %v", err)
	}
}
