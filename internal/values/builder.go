package values

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/blr-go/blr/internal/columnar"
)

var (
	timeType     = reflect.TypeFor[time.Time]()
	durationType = reflect.TypeFor[time.Duration]()
	numberType   = reflect.TypeFor[json.Number]()
)

// readable reports whether values of a type can make a column.
func readable(t reflect.Type) bool {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	zero := reflect.Zero(t)
	return t == timeType || zero.CanInt() || zero.CanUint() || zero.CanFloat() ||
		slices.Contains([]reflect.Kind{reflect.Bool, reflect.String, reflect.Interface}, t.Kind())
}

// A builder fills one column. Its first value that is not missing gives it its kind.
type builder struct {
	column *columnar.Column
	wanted columnar.Kind // by the model; as Text, a number is spelt with all its digits
	rows   int
	codes  map[string]int32 // of the levels, once there are too many to search
}

func (b *builder) reset(c *columnar.Column, wanted columnar.Kind) {
	c.Kind, c.Numbers, c.Codes, c.Levels = columnar.Unknown, c.Numbers[:0], c.Codes[:0], c.Levels[:0]
	*b = builder{column: c, wanted: wanted}
}

// add appends a value, which is missing if it is not valid.
func (b *builder) add(v reflect.Value) error {
	switch {
	case v.CanFloat():
		return b.number(columnar.Number, v.Float())
	case v.CanInt() || v.CanUint():
		return b.integer(v)
	case !v.IsValid():
		b.missing()
		return nil
	case v.Kind() == reflect.Bool && v.Bool():
		return b.text("TRUE")
	case v.Kind() == reflect.Bool:
		return b.text("FALSE")
	case v.Kind() == reflect.String && (v.Type() != numberType || v.Len() == 0 || b.wanted == columnar.Text):
		return b.text(v.String())
	case v.Type() == numberType:
		x, err := strconv.ParseFloat(v.String(), 64)
		if err != nil {
			return fmt.Errorf("%q is not a number", v.String())
		}
		return b.number(columnar.Number, x)
	}
	if t, ok := reflect.TypeAssert[time.Time](v); ok {
		return b.number(columnar.Time, columnar.Seconds(t))
	}
	return fmt.Errorf("a %s is no number, text or time", v.Type())
}

func (b *builder) integer(v reflect.Value) error {
	if v.Type() == durationType {
		return b.number(columnar.Number, time.Duration(v.Int()).Seconds())
	}
	if v.NumMethod() > 0 {
		if named, ok := reflect.TypeAssert[fmt.Stringer](v); ok {
			return b.text(named.String())
		}
	}
	switch asText := b.wanted == columnar.Text; {
	case asText && v.CanInt():
		return b.text(strconv.FormatInt(v.Int(), 10))
	case asText:
		return b.text(strconv.FormatUint(v.Uint(), 10))
	case v.CanInt():
		return b.number(columnar.Number, float64(v.Int()))
	}
	return b.number(columnar.Number, float64(v.Uint()))
}

func (b *builder) missing() {
	switch c := b.column; c.Kind {
	case columnar.Text:
		c.Codes = append(c.Codes, -1)
	case columnar.Number, columnar.Time:
		c.Numbers = append(c.Numbers, math.NaN())
	}
	b.rows++
}

// settle gives the column a kind, unless it has another.
func (b *builder) settle(kind columnar.Kind) error {
	if b.column.Kind != columnar.Unknown {
		return fmt.Errorf("this value is of the kind %s, and earlier ones of the kind %s", kind, b.column.Kind)
	}
	earlier := b.rows
	for b.column.Kind, b.rows = kind, 0; b.rows < earlier; {
		b.missing()
	}
	return nil
}

func (b *builder) number(kind columnar.Kind, x float64) error {
	if math.IsNaN(x) {
		b.missing()
		return nil
	}
	if b.column.Kind != kind {
		if err := b.settle(kind); err != nil {
			return err
		}
	}
	b.column.Numbers, b.rows = append(b.column.Numbers, x), b.rows+1
	return nil
}

func (b *builder) text(level string) error {
	const fewLevels = 8 // are found sooner by a search than by a map
	if level == "" {
		b.missing()
		return nil
	}
	c := b.column
	if c.Kind != columnar.Text {
		if err := b.settle(columnar.Text); err != nil {
			return err
		}
	}
	code := int32(slices.Index(c.Levels[:min(len(c.Levels), fewLevels)], level))
	if later, ok := b.codes[level]; ok {
		code = later
	}
	if code < 0 {
		if code, c.Levels = int32(len(c.Levels)), append(c.Levels, level); code == fewLevels {
			b.codes = map[string]int32{}
		}
		if b.codes != nil {
			b.codes[level] = code
		}
	}
	c.Codes, b.rows = append(c.Codes, code), b.rows+1
	return nil
}
