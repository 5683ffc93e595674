package columnar

import (
	"cmp"
	"slices"
)

// A Reading is how a model's tables have been read, which it remembers so that
// the next table is read alike. Its JSON is part of the model file. A value
// never changes once it is made, so copies may share its memory.
type Reading struct {
	NA        []string `json:"na,omitempty"`         // further marks for a missing value
	KeepNA    bool     `json:"keep_na,omitempty"`    // the usual marks are levels among words
	Decimal   string   `json:"decimal,omitempty"`    // ".", "," or Mixed
	DateOrder string   `json:"date_order,omitempty"` // "dmy", "mdy", "ymd" or Mixed
	FirstYear int      `json:"first_year,omitempty"` // of the hundred that two digits stand for
	Encoding  string   `json:"encoding,omitempty"`   // of text that is not UTF-8
	Logical   []string `json:"logical,omitempty"`    // columns of true and false, for which 1 and 0 may stand
}

// Mixed is the decimal mark or the date order of tables that have disagreed.
// It settles nothing.
const Mixed = "mixed"

// IsZero reports whether r says nothing.
func (r Reading) IsZero() bool { return r.Equal(Reading{}) }

// Equal reports whether two readings say the same.
func (r Reading) Equal(s Reading) bool {
	return r.KeepNA == s.KeepNA && r.Decimal == s.Decimal && r.DateOrder == s.DateOrder && r.FirstYear == s.FirstYear &&
		r.Encoding == s.Encoding && slices.Equal(r.NA, s.NA) && slices.Equal(r.Logical, s.Logical)
}

// Over returns r, with what it leaves open taken from older. Its lists add to those of older.
func (r Reading) Over(older Reading) Reading {
	r.NA, r.Logical = union(older.NA, r.NA), union(older.Logical, r.Logical)
	r.KeepNA = r.KeepNA || older.KeepNA
	r.Decimal, r.DateOrder = cmp.Or(r.Decimal, older.Decimal), cmp.Or(r.DateOrder, older.DateOrder)
	r.FirstYear, r.Encoding = cmp.Or(r.FirstYear, older.FirstYear), cmp.Or(r.Encoding, older.Encoding)
	return r
}

// union returns list followed by what more adds to it. It changes neither.
func union(list, more []string) []string {
	for _, name := range more {
		if !slices.Contains(list, name) {
			list = append(slices.Clip(list), name)
		}
	}
	return list
}
