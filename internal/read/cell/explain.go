package cell

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blr-go/blr/internal/columnar"
)

// contradict deals with a value that is written another way than its column.
// Unless the user has said which is right, the rows above it are in doubt too.
func (c *Batch) contradict(row, field int, value []byte) {
	s := &c.styles[field]
	problem := "does not use this column's decimal mark"
	if s.kind == columnar.Time {
		problem = "has its parts in another order than this column's dates"
	}
	if s.way().single() {
		problem += fmt.Sprintf(", %q", s.way())
	}
	if c.reader.stated&s.choices() != 0 {
		c.rejectCell(row, field, value, problem+"; correct the cell")
	} else {
		c.stopAtCell(row, field, value, problem+"; correct the cell, or "+sayWhich(s.choices()))
	}
}

func whyAmbiguous(w ways) string {
	switch {
	case w&marks != 0:
		return "is ambiguous: its mark may start the decimals or set thousands apart; " + sayWhich(w)
	case w&yearFirst != 0:
		return "is ambiguous: its year may come first or last; " + sayWhich(w)
	}
	return "is ambiguous: the day or the month may come first; " + sayWhich(w)
}

func sayWhich(w ways) string {
	if w&marks != 0 {
		return "give the decimal mark with Options.Decimal . or Options.Decimal ,"
	}
	var choices []string
	for way := dayFirst; way <= yearFirst; way <<= 1 {
		if w&way != 0 {
			choices = append(choices, "Options.DateOrder "+way.String())
		}
	}
	return "say which with " + strings.Join(choices, " or ")
}

// whyNotLevel explains a number, an amount or a time among words.
func (c *Batch) whyNotLevel(field int, kind columnar.Kind) string {
	words := "words"
	if first := c.styles[field].first; first != "" {
		words += " such as " + Excerpt([]byte(first))
	}
	return fmt.Sprintf("is a %s in a column of %s; mark either as missing with Options.NA%s", kind, words, c.orFactor(field))
}

func (c *Batch) whyNotNumber(field int, value []byte) string {
	switch strings.ToLower(string(value)) {
	case "y", "n", "yes", "no", "t", "f":
		if c.Fields[field].Response {
			return "is not a number; fit a response of yes and no with Options.Family binomial, or write them as 1 and 0"
		} else if c.Fields[field].Kind == columnar.Number {
			return "is not a number, and this column must hold numbers; write yes and no as 1 and 0, or as true and false"
		}
	}
	if isAmount(value) || suffixOf(value) != "" {
		return "is not a plain number; remove the unit or sign around it" + c.orFactor(field)
	}
	return "is not a number; correct the cell, or mark it as missing with Options.NA" + c.orFactor(field)
}

func (c *Batch) whyNotTime(field int, value []byte) string {
	beforeZone := bytes.TrimSpace(value[:max(0, bytes.LastIndexByte(value, ' '))])
	switch {
	case IsNumber(value):
		return "is a number in a column of dates; if it counts seconds or milliseconds from 1970, write it as a date such as 2024-01-31T09:30:00Z"
	case isClock(beforeZone) && isDate(beforeZone):
		return "names its time zone, and such names differ by country; write the offset, as in +01:00" + c.orFactor(field)
	case isUnreadDate(value):
		return "is not a date with a year and an English month, in a spelling that blr reads; write it as 2024-01-31, 2024-01 or 2024Q1" + c.orFactor(field)
	case isClock(value) && (len(beforeZone) < len("1/2/24") || bytes.Contains(value, []byte(" day"))):
		return "is a time of day or a duration, not a date; write it as a number in the unit you want" + c.orFactor(field)
	}
	return "is not a date such as 2024-01-31 or 2024-01-31T09:30:00+01:00; correct the cell, or mark it as missing with Options.NA" + c.orFactor(field)
}

// orFactor offers factor(), unless the formula or the model needs numbers or times.
func (c *Batch) orFactor(field int) string {
	f := c.Fields[field]
	if f.Kind == columnar.Number || f.Kind == columnar.Time {
		return ""
	}
	if !isIdentifier(f.Name) {
		f.Name = "`" + f.Name + "`"
	}
	return "; write factor(" + f.Name + ") if the column holds categories"
}

// isIdentifier reports whether a formula can spell name without backquotes.
func isIdentifier(name string) bool {
	first, _ := utf8.DecodeRuneInString(name)
	return unicode.IsLetter(first) && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.'
	})
}
