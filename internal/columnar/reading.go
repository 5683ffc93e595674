package columnar

// A Reading is how a model's tables have been read, which it remembers so that
// the next table is read alike. Its JSON is part of the model file. A value
// never changes once it is made, so copies may share its memory.
type Reading struct {
	NA []string `json:"na,omitempty"` // further marks for a missing value
}

// IsZero reports whether r says nothing.
func (r Reading) IsZero() bool { return len(r.NA) == 0 }

// Over returns r, with what it leaves open taken from older.
func (r Reading) Over(older Reading) Reading {
	if r.NA == nil {
		r.NA = older.NA
	}
	return r
}
