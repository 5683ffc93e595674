package parquet

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/blr-go/blr/internal/read/arrow"
	"github.com/blr-go/blr/internal/read/typed"
)

// A leaf is a column of the table. A list or a map counts as one, which is unreadable.
type leaf struct {
	typed.Type
	name     string
	index    int // among the chunks of a row group
	physical format.Type
	size     int // of a plain value; 0 for booleans and byte arrays
	optional int // the level of a value that is present: how many fields on its path may be null
	uuid     bool
	reversed bool // a wide integer of polars, whose low byte comes first
}

var errSchema = errors.New("its schema is malformed")

// columns lists the columns, from a schema that lists a tree's nodes with each before its children.
func (f *footer) columns() ([]leaf, error) {
	var leaves []leaf
	nodes, chunks := f.Schema, 0
	var visit func(prefix string, children int32, optional, depth int, listed bool) error
	visit = func(prefix string, children int32, optional, depth int, listed bool) error {
		for range children {
			if len(nodes) == 0 || depth > maxNesting {
				return errSchema
			}
			node := &nodes[0]
			nodes = nodes[1:]
			l := leaf{name: prefix + node.Name, index: chunks, optional: optional}
			if node.RepetitionType.V == format.Optional {
				l.optional++
			}
			isLeaf, repeated := node.NumChildren.V == 0 && node.Type.Valid, node.RepetitionType.V == format.Repeated
			isStruct := !isLeaf && !repeated && len(nodes) > 0 && nodes[0].RepetitionType.V != format.Repeated
			if isLeaf {
				if chunks++; !repeated {
					l.describe(node)
				}
			}
			if listed && !isStruct {
				leaves = append(leaves, l)
			}
			if err := visit(l.name+".", node.NumChildren.V, l.optional, depth+1, listed && isStruct); err != nil {
				return err
			}
		}
		return nil
	}
	if len(nodes) == 0 {
		return nil, errSchema
	}
	nodes = nodes[1:]
	if err := visit("", f.Schema[0].NumChildren.V, 0, 0, true); err != nil {
		return nil, err
	}
	for _, g := range f.Groups {
		if len(g.Columns) != chunks {
			return nil, errSchema
		}
	}
	return leaves, f.applyArrowSchema(leaves)
}

// describe sets the type. An annotation counts only on a physical type that can bear it.
func (l *leaf) describe(node *format.SchemaElement) {
	l.physical = node.Type.V
	switch l.physical {
	case format.Boolean:
		l.Storage = typed.Booleans
	case format.Float:
		l.Storage, l.size = typed.Singles, 4
	case format.Double:
		l.Storage, l.size = typed.Doubles, 8
	case format.Int32:
		l.Type, l.size = integerType(logicalType(node)), 4
	case format.Int64:
		l.Type, l.size = integerType(logicalType(node)), 8
	case format.Int96:
		l.Storage, l.Scale, l.size = typed.Instants, 6, 12
	case format.ByteArray:
		l.Storage = typed.Texts
		l.describeBytes(logicalType(node))
	case format.FixedLenByteArray:
		if l.size = int(node.TypeLength.V); l.size > 0 {
			l.describeBytes(logicalType(node))
		}
	}
}

func (l *leaf) describeBytes(logical any) {
	switch t := logical.(type) {
	case *format.DecimalType:
		if l.Storage, l.Scale = typed.Decimals, int(t.Scale); t.Precision > typed.MaxNarrowDigits {
			l.Storage = typed.WideDecimals
		}
	case *format.UUIDType:
		if l.size == 16 {
			l.Storage, l.Category, l.uuid = typed.Texts, true, true
		}
	case *format.Float16Type:
		if l.size == 2 {
			l.Storage = typed.Singles
		}
	case *format.EnumType:
		l.Category = true
	}
}

func integerType(logical any) typed.Type {
	switch t := logical.(type) {
	case *format.DecimalType:
		return typed.Type{Storage: typed.Decimals, Scale: int(t.Scale)}
	case *format.DateType:
		return typed.Type{Storage: typed.Days}
	case *format.TimestampType:
		return inUnit(typed.Instants, t.Unit)
	case *format.TimeType:
		return inUnit(typed.Decimals, t.Unit)
	case *format.IntType:
		if !t.IsSigned {
			return typed.Type{Storage: typed.Unsigned}
		}
	case *format.NullType:
		return typed.Type{Storage: typed.Texts} // which leaves the kind open
	}
	return typed.Type{Storage: typed.Decimals}
}

func inUnit(storage typed.Storage, unit format.TimeUnit) typed.Type {
	if unit.Value == nil {
		return typed.Type{}
	}
	return typed.Type{Storage: storage, Scale: int(math.Round(-math.Log10(unit.Value.Duration().Seconds())))}
}

// logicalType returns a node's annotation, from the older field for it if need be.
func logicalType(node *format.SchemaElement) any {
	if node.LogicalType.Value != nil || !node.ConvertedType.Valid {
		return node.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: new(format.MilliSeconds)}, format.TimeUnit{Value: new(format.MicroSeconds)}
	switch node.ConvertedType.V {
	case deprecated.Decimal:
		return &format.DecimalType{Scale: node.Scale.V, Precision: node.Precision.V}
	case deprecated.Date:
		return new(format.DateType)
	case deprecated.TimestampMillis:
		return &format.TimestampType{Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{Unit: micros}
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return new(format.IntType)
	case deprecated.Enum:
		return new(format.EnumType)
	}
	return nil
}

// applyArrowSchema adds what Parquet's own types cannot say, and the writers that
// are built on Arrow note beside them: categories, periods, durations and wide integers.
func (f *footer) applyArrowSchema(leaves []leaf) error {
	for _, pair := range f.Pairs {
		if pair.Key != "ARROW:schema" {
			continue
		}
		message, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(pair.Value, "="))
		var declared map[string]typed.Type
		if err == nil {
			declared, err = arrow.DeclaredTypes(message)
		}
		if err != nil {
			return fmt.Errorf("its Arrow schema: %w", err)
		}
		for i := range leaves {
			l := &leaves[i]
			t, ok := declared[l.name]
			isInteger := l.physical == format.Int64 && l.Storage == typed.Decimals && l.Scale == 0
			switch {
			case ok && isInteger && (t.Storage == typed.Unreadable || typed.Decimals <= t.Storage && t.Storage <= typed.Instants):
				l.Type = t
			case l.size == 16 && l.Storage == typed.Unreadable && t.Storage >= typed.WideDecimals && t.Scale == 0:
				l.Type, l.reversed = t, true
			case t.Category:
				l.Category = true
			}
		}
	}
	return nil
}
