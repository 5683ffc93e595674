// Package date reads dates and timestamps in their usual spellings.
package date

import (
	"bytes"
	"cmp"
	"math"
	"strings"
	"time"
)

// An Order says how to read a date such as 01/02/2024.
type Order uint8

// The orders. Unordered admits only dates that need none.
const (
	Unordered Order = iota
	DayFirst
	MonthFirst
	YearFirst // with two digits, as in 24-01-31
)

// Parse returns a date or timestamp as seconds since 1970-01-01 UTC, and a
// period as its first day. A time with no zone is taken as UTC, so that the
// answer is the same on any machine.
//
// A year of two digits is one of the hundred from firstYear on. If that is 0 it
// is one of 1969 to 2039: the rest are as likely in the past as in the future.
func Parse(s []byte, order Order, firstYear int) (float64, bool) {
	seconds, fraction, ok := parse(s, order, firstYear)
	return float64(seconds) + fraction, ok
}

// Timestamp reads a date of ISO 8601 with a time of day, as [Parse] does, but to the nanosecond.
func Timestamp(s string) (time.Time, bool) {
	if len(s) < len("2024-01-31T09:30") || s[4] != '-' || s[7] != '-' || s[13] != ':' {
		return time.Time{}, false
	}
	seconds, fraction, ok := parse([]byte(s), Unordered, 0)
	return time.Unix(seconds, int64(math.Round(fraction*1e9))), ok
}

func parse(s []byte, order Order, firstYear int) (seconds int64, fraction float64, ok bool) {
	c := cursor{rest: s, firstYear: firstYear}
	year, month, day := c.date(order)
	if c.failed || month < 1 || month > 12 || day < 1 {
		return 0, 0, false
	}
	midnight := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if day > 28 && midnight.Day() != day {
		return 0, 0, false
	}
	if len(c.rest) > 0 {
		c.require(c.skip("Tt ,_:"))
		c.clock()
		c.zone()
	}
	return midnight.Unix() + int64(c.seconds), c.fraction, !c.failed && len(c.rest) == 0
}

// A cursor consumes text. After a failure its methods return harmless values.
type cursor struct {
	rest      []byte
	failed    bool
	firstYear int

	seconds  int // from midnight
	fraction float64
}

func (c *cursor) require(ok bool) { c.failed = c.failed || !ok }

// date reads the three parts of a date, or a period.
func (c *cursor) date(order Order) (year, month, day int) {
	if s := c.rest; len(s) >= 10 && s[4] == '-' && s[7] == '-' { // a short cut for ISO 8601
		if year, month, day = 100*pair(s)+pair(s[2:]), pair(s[5:]), pair(s[8:]); year|month|day >= 0 {
			c.rest = s[10:]
			return year, month, day
		}
	}
	if c.name(weekdays) > 0 {
		c.skip(",. ")
	}
	if month = c.name(months); month > 0 {
		return c.afterMonth(month)
	}
	if s := c.rest; len(s) == 7 && s[0] == 'Q' && strings.IndexByte(" -/", s[2]) >= 0 { // Q1 2024
		c.rest = s[3:]
		return c.year(), 3*int(s[1]-'0') - 2, 1
	}

	first, width := c.ordinal()
	if width == 8 && c.next('T') { // 20240131T120000
		return first / 1e4, first / 100 % 100, first % 100
	}
	dotted, dashed := c.next('.'), c.next('-') || c.next('/') && len(c.rest) == len("/01")
	parted := c.skip("-/. ")
	month = c.name(months)
	named := month > 0
	switch {
	case named:
	case width == 4 && len(c.rest) > 1 && c.rest[0] > '9':
		return c.period(first)
	case width <= 2 && parted && !dotted && len(c.rest) == 4 && pair(c.rest) >= 18 && pair(c.rest) <= 21 && pair(c.rest[2:]) >= 0: // 01/2024
		return c.year(), first, 1
	default:
		c.require(parted)
		least := 1
		if order == YearFirst && width == 2 {
			least = 2 // or 45.1.12, a version, would be a date
		}
		month = c.small(least)
	}
	if width == 4 && (dashed || named) && len(c.rest) == 0 { // 2024-01, 2024/01 or 2024 Jan
		return first, month, 1
	}
	c.require(c.skip("-/., ") || named)
	if width == 4 {
		return first, month, c.small(1)
	}
	if order == YearFirst && width == 2 && len(c.rest) >= 2 && (len(c.rest) == 2 || c.rest[2]-'0' > 9) {
		return c.fullYear(first), month, c.small(2)
	}
	c.require(width == 1 || width == 2)
	year = c.year()
	if named || order == DayFirst {
		return year, month, first
	}
	c.require(order == MonthFirst)
	return year, first, month
}

// afterMonth reads the rest of Jan 31, 2024, of January 2024, or of
// Jan 31 09:30:00 UTC 2024, which is how C's ctime and the date command write.
func (c *cursor) afterMonth(month int) (year, _, day int) {
	c.skip(".-/ ")
	day, width := c.ordinal()
	if width == 4 {
		return day, month, 1
	}
	c.require(width > 0 && width <= 2 && c.skip(",-/ "))
	if end := len(c.rest) - len(" 2024"); end > 2 && c.rest[2] == ':' && c.rest[end] == ' ' {
		last := c.rest[end+1:]
		c.rest = c.rest[:end]
		c.clock()
		c.zone()
		c.require(len(c.rest) == 0)
		c.rest = last
	}
	return c.year(), month, day
}

// period reads what follows the year in 2024H1, 2024-Q1, 2024M01 or 2024-W01.
func (c *cursor) period(year int) (_, month, day int) {
	unit := c.rest[0] | 0x20
	c.rest = c.rest[1:]
	n := c.small(1)
	c.require(n > 0 && len(c.rest) == 0)
	if unit == 'w' { // by ISO 8601, the first week has 4 January
		fourth := time.Date(year, 1, 4, 0, 0, 0, 0, time.UTC)
		monday := fourth.AddDate(0, 0, 7*(n-1)-(int(fourth.Weekday())+6)%7)
		_, week := monday.ISOWeek()
		c.require(week == n)
		return monday.Year(), int(monday.Month()), monday.Day()
	}
	length := monthsIn[unit]
	c.require(length > 0)
	return year, (n-1)*length + 1, 1
}

// pair reads two digits. It is far below zero if they are not both digits.
func pair(s []byte) int {
	if s[0]-'0' > 9 || s[1]-'0' > 9 {
		return -1e6
	}
	return int(10*(s[0]-'0') + s[1] - '0')
}

func (c *cursor) fullYear(year int) int {
	first := cmp.Or(c.firstYear, 1969) // as in POSIX
	year = first + (year+100-first%100)%100
	c.require(c.firstYear != 0 || year < 2040)
	return year
}

func (c *cursor) year() int {
	year, width := c.number()
	c.require(width == 2 || width == 4)
	if width == 2 {
		c.require(!c.next(':')) // the hour, in a date with no year
		return c.fullYear(year)
	}
	return year
}

// clock reads a time of day.
func (c *cursor) clock() {
	hour, width := c.number()
	var minute, second int
	if s := c.rest; width == 2 && len(s) >= 6 && s[0] == ':' && s[3] == ':' { // a short cut
		minute, second, c.rest = pair(s[1:]), pair(s[4:]), s[6:]
		c.require(minute|second >= 0)
	} else if width == 6 {
		hour, minute, second = hour/1e4, hour/100%100, hour%100
	} else {
		c.require((width == 1 || width == 2) && c.skip(":"))
		minute = c.small(2)
		if c.skip(":") {
			second = c.small(2)
		}
	}
	if c.skip(".,") {
		n, width := c.number()
		c.require(width > 0)
		scale := 1.0
		for range width {
			scale *= 10
		}
		c.fraction = float64(n) / scale
	}
	if len(c.rest) > 1 {
		c.rest = bytes.TrimLeft(c.rest, " \u202f")
		if half := c.name(halves); half > 0 {
			c.require(hour >= 1 && hour <= 12)
			hour = hour%12 + 12*(half-1)
		}
	}
	c.seconds = 3600*hour + 60*minute + second
	c.require(minute < 60 && second <= 60 && c.seconds <= 24*3600)
}

// zone reads an optional zone, and moves the time to UTC. Names such
// as CST mean different things in different countries, and are left unread.
func (c *cursor) zone() {
	if len(c.rest) == 0 || string(c.rest) == "Z" {
		c.rest = nil
		return
	}
	c.skip(" ")
	c.name(universal)
	sign := 1
	if c.next('-') {
		sign = -1
	} else if !c.next('+') {
		return
	}
	c.rest = c.rest[1:]
	hours, width := c.number()
	minutes := 0
	if width == 4 {
		hours, minutes = hours/100, hours%100
	} else if c.skip(":") {
		minutes = c.small(2)
	}
	c.require(width > 0 && hours <= 14 && minutes < 60)
	// The offset's name may follow, as Java, JavaScript or Go prints it.
	spaced := c.skip(" ")
	if c.next('[') && bytes.HasSuffix(c.rest, []byte("]")) || c.next('(') && bytes.HasSuffix(c.rest, []byte(")")) {
		c.rest = nil
	} else if spaced {
		c.require(len(c.word()) > 0)
	}
	c.seconds -= sign * (3600*hours + 60*minutes)
}

var (
	months    = strings.Fields("january february march april may june july august september october november december")
	weekdays  = strings.Fields("monday tuesday wednesday thursday friday saturday sunday")
	monthsIn  = map[byte]int{'m': 1, 'q': 3, 'h': 6}
	halves    = []string{"am", "pm"}
	universal = []string{"z", "utc", "gmt"}
	ordinals  = []string{"st", "nd", "rd", "th"}
)

// name consumes one of names, or three letters or more of its beginning, and
// returns its place counting from 1. It returns 0 if there is none.
func (c *cursor) name(names []string) int {
	before := c.rest
	if word := c.word(); len(word) > 0 {
		for i, name := range names {
			if len(word) >= min(3, len(name)) && len(word) <= len(name) && strings.EqualFold(string(word), name[:len(word)]) {
				return i + 1
			}
		}
	}
	c.rest = before
	return 0
}

func (c *cursor) word() []byte {
	n := 0
	for n < len(c.rest) && c.rest[n]|0x20-'a' < 26 {
		n++
	}
	word := c.rest[:n]
	c.rest = c.rest[n:]
	return word
}

func (c *cursor) number() (value, width int) {
	for width < min(len(c.rest), 18) && c.rest[width]-'0' <= 9 {
		value = 10*value + int(c.rest[width]-'0')
		width++
	}
	c.rest = c.rest[width:]
	return value, width
}

func (c *cursor) ordinal() (value, width int) {
	value, width = c.number()
	if width <= 2 {
		c.name(ordinals)
	}
	return value, width
}

// small reads a number of at least the given digits, and at most two.
func (c *cursor) small(least int) int {
	value, width := c.number()
	c.require(width >= least && width <= 2)
	return value
}

func (c *cursor) next(b byte) bool { return len(c.rest) > 0 && c.rest[0] == b }

// skip consumes up to two bytes of set, and reports whether there was one.
func (c *cursor) skip(set string) bool {
	n := 0
	for n < min(2, len(c.rest)) && strings.IndexByte(set, c.rest[n]) >= 0 {
		n++
	}
	c.rest = c.rest[n:]
	return n > 0
}
