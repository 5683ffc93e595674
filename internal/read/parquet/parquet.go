// Package parquet reads Parquet files, a page of each column at a time.
//
// parquet-go supplies the format's structures, Thrift and the unpacking of bits.
// Pages are read here, because that library's reader, like arrow-go's, makes room
// for whatever a page claims. Every size and count is checked before it is used.
package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"github.com/blr-go/blr/internal/read/source"
	"github.com/blr-go/blr/internal/read/typed"
)

const maxFooterBytes = 256 << 20

// A footer is the part of Parquet's FileMetaData that blr uses.
type footer struct {
	Schema []format.SchemaElement `thrift:"2,required"`
	Rows   int64                  `thrift:"3,required"`
	Groups []rowGroup             `thrift:"4,required"`
	Pairs  []struct {
		Key   string `thrift:"1,required"`
		Value string `thrift:"2,optional"`
	} `thrift:"5,optional"`
}

type rowGroup struct {
	Columns []columnChunk `thrift:"1,required"`
	Rows    int64         `thrift:"3,required"`
}

// A columnChunk is the pages of one column in one row group.
type columnChunk struct {
	File  string `thrift:"1,optional"` // if not this one
	Pages struct {
		Type         format.Type             `thrift:"1,required"`
		Codec        format.CompressionCodec `thrift:"4,required"`
		Size         int64                   `thrift:"6,required"` // unpacked
		DataAt       int64                   `thrift:"9,required"`
		DictionaryAt int64                   `thrift:"11,optional"`
	} `thrift:"3,optional"`
	Encrypted []byte `thrift:"9,optional"`
}

type store struct {
	origin  *source.Origin
	left    int64 // rows
	columns []column
}

// Open reads the schema of a Parquet file.
func Open(o *source.Origin, file *io.SectionReader) (source.Table, error) {
	s := &store{origin: o}
	var names []string
	var types []typed.Type
	err := source.Guard("Parquet", func() error {
		f, err := readFooter(o, file)
		if err != nil {
			return err
		}
		leaves, err := f.columns()
		for _, l := range leaves {
			names, types = append(names, l.name), append(types, l.Type)
			s.columns = append(s.columns, column{pager: pager{leaf: l, file: file, groups: f.Groups, room: o.Room()}, dictionary: typed.Vector{Room: o.Room()}})
		}
		s.left = f.Rows
		return err
	})
	if err != nil {
		return nil, err
	}
	o.Total = s.left
	o.Done.Store(0)
	return typed.NewTable(o, "Parquet", s, names, types)
}

func readFooter(o *source.Origin, file *io.SectionReader) (*footer, error) {
	var tail [4 + len("PAR1")]byte
	end := file.Size() - int64(len(tail))
	if _, err := file.ReadAt(tail[:], end); err != nil || string(tail[4:]) != "PAR1" {
		return nil, io.ErrUnexpectedEOF
	}
	size := int64(binary.LittleEndian.Uint32(tail[:]))
	if size > end {
		return nil, errors.New("its footer is longer than the file")
	}
	if size > maxFooterBytes {
		return nil, source.Refuse("its footer is larger than the limit of %d MiB; write larger row groups, or several files", maxFooterBytes>>20)
	}
	if err := o.Reserve(4 * size); err != nil {
		return nil, err
	}
	raw := make([]byte, size)
	if _, err := file.ReadAt(raw, end-size); err != nil {
		return nil, err
	}
	f := new(footer)
	if _, err := decodeThrift(raw, f); err != nil {
		return nil, fmt.Errorf("its footer: %w", err)
	}
	// Some old writers leave the total at 0. Otherwise it is a check on the groups.
	var rows int64
	for _, g := range f.Groups {
		if rows += g.Rows; g.Rows < 0 || rows < 0 {
			return nil, errRows
		}
	}
	if f.Rows != rows && f.Rows != 0 {
		return nil, errRows
	}
	f.Rows = rows
	return f, nil
}

var errRows = errors.New("its counts of rows do not agree")

func (s *store) Advance(most int) (int, error) {
	if s.left == 0 {
		return 0, io.EOF
	}
	n := min(s.left, int64(most))
	s.left -= n
	s.origin.Done.Add(n)
	return int(n), nil
}

func (s *store) Load(v *typed.Vector, column, rows int) error { return s.columns[column].load(v, rows) }
