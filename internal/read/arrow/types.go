package arrow

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blr-go/blr/internal/read/source"
	"github.com/blr-go/blr/internal/read/typed"
)

// DeclaredTypes reads a schema message, such as Parquet files carry, and returns
// its types by the name of the column. The fields of a struct are named outer.inner.
func DeclaredTypes(message []byte) (map[string]typed.Type, error) {
	s, err := openStream(bytes.NewReader(message), source.Room{})
	if err != nil {
		return nil, err
	}
	types := map[string]typed.Type{}
	var add func(prefix string, fields []arrow.Field, wide wideIntegers)
	add = func(prefix string, fields []arrow.Field, wide wideIntegers) {
		for j, f := range fields {
			if inner, ok := f.Type.(*arrow.StructType); ok {
				add(prefix+f.Name+".", inner.Fields(), nil)
			} else {
				types[prefix+f.Name] = wide.typeOf(j, f)
			}
		}
	}
	add("", s.reader.Schema().Fields(), s.vetter.wide)
	return types, nil
}

// wideIntegers gives the storage of the columns that hold integers of 128 bits, by their place.
type wideIntegers map[int]typed.Storage

// typeOf returns the type of the field at place j of a schema.
func (wide wideIntegers) typeOf(j int, f arrow.Field) typed.Type {
	if storage, ok := wide[j]; ok {
		return typed.Type{Storage: storage}
	}
	name, _ := f.Metadata.GetValue("ARROW:extension:name")
	if registered, ok := f.Type.(arrow.ExtensionType); ok {
		name, f.Type = registered.ExtensionName(), registered.StorageType()
	}
	if name == "arrow.uuid" && arrow.TypeEqual(f.Type, &arrow.FixedSizeBinaryType{ByteWidth: 16}) {
		return typed.Type{Storage: typed.Texts, Category: true}
	}
	t := typeOf(f.Type)
	if name == "pandas.period" && t.Storage == typed.Decimals {
		var period struct{ Freq string }
		text, _ := f.Metadata.GetValue("ARROW:extension:metadata")
		_ = json.Unmarshal([]byte(text), &period) // with no frequency, the column is unreadable
		return periodType(period.Freq)
	}
	return t
}

func typeOf(t arrow.DataType) typed.Type {
	switch t := t.(type) {
	case arrow.ExtensionType:
		return typeOf(t.StorageType())
	case *arrow.DictionaryType:
		entries := typeOf(t.ValueType)
		entries.Category = true
		return entries
	case arrow.DecimalType:
		if t.GetPrecision() > typed.MaxNarrowDigits {
			return typed.Type{Storage: typed.WideDecimals, Scale: int(t.GetScale())}
		}
		return typed.Type{Storage: typed.Decimals, Scale: int(t.GetScale())}
	case *arrow.TimestampType:
		return typed.Type{Storage: typed.Instants, Scale: scaleOf(t.Unit)}
	case arrow.TemporalWithUnit: // a time of day or a duration
		return typed.Type{Storage: typed.Decimals, Scale: scaleOf(t.TimeUnit())}
	}
	switch id := t.ID(); {
	case arrow.IsSignedInteger(id):
		return typed.Type{Storage: typed.Decimals}
	case arrow.IsUnsignedInteger(id):
		return typed.Type{Storage: typed.Unsigned}
	}
	return plainTypes[t.ID()]
}

var plainTypes = map[arrow.Type]typed.Type{
	arrow.FLOAT16: {Storage: typed.Singles}, arrow.FLOAT32: {Storage: typed.Singles}, arrow.FLOAT64: {Storage: typed.Doubles},
	arrow.STRING: {Storage: typed.Texts}, arrow.LARGE_STRING: {Storage: typed.Texts}, arrow.STRING_VIEW: {Storage: typed.Texts},
	arrow.DATE32: {Storage: typed.Days}, arrow.DATE64: {Storage: typed.Instants, Scale: 3},
	arrow.BOOL: {Storage: typed.Booleans}, arrow.NULL: {Storage: typed.Texts},
}

// scaleOf counts on the order of the units: seconds, and then each a thousandth of the last.
func scaleOf(unit arrow.TimeUnit) int { return 3 * int(unit) }

// periodType reads the periods of pandas as the times at which they start. A
// frequency such as Q-MAR or W-SUN names the month or day with which they end.
func periodType(frequency string) typed.Type {
	unit, end, _ := strings.Cut(strings.TrimLeft(frequency, "0123456789"), "-")
	days := func(start func(int64) int64) typed.Type { return typed.Type{Storage: typed.Days, Start: start} }
	seconds := func(length int64) typed.Type {
		return typed.Type{Storage: typed.Instants, Start: func(n int64) int64 { return length * n }}
	}
	months := func(length int64) typed.Type {
		early := max(0, slices.Index(strings.Fields("DEC NOV OCT SEP AUG JUL JUN MAY APR MAR FEB JAN"), end))
		return days(func(n int64) int64 {
			return time.Date(1970, time.Month(1+length*n-int64(early)), 1, 0, 0, 0, 0, time.UTC).Unix() / (24 * 60 * 60)
		})
	}
	switch unit {
	case "Y", "A":
		return months(12)
	case "Q":
		return months(3)
	case "M":
		return months(1)
	case "W": // week 1 of W-SUN starts on Monday, three days before 1970
		late := max(0, slices.Index(strings.Fields("SUN MON TUE WED THU FRI SAT"), end))
		return days(func(n int64) int64 { return 7*(n-1) - 3 + int64(late) })
	case "B": // business days, counted from that Monday
		return days(func(n int64) int64 {
			weekday := ((n+3)%5 + 5) % 5
			return (n+3-weekday)/5*7 + weekday - 3
		})
	case "D":
		return days(nil)
	case "h", "H":
		return seconds(60 * 60)
	case "min", "T":
		return seconds(60)
	case "s", "S":
		return seconds(1)
	case "ms", "L":
		return typed.Type{Storage: typed.Instants, Scale: 3}
	case "us", "U":
		return typed.Type{Storage: typed.Instants, Scale: 6}
	case "ns", "N":
		return typed.Type{Storage: typed.Instants, Scale: 9}
	}
	return typed.Type{}
}
