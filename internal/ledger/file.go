package ledger

import (
	"encoding/json"
	"slices"
	"strconv"
)

// A Hash is stored in hexadecimal, since many readers of JSON round large numbers.
type Hash uint64

// MarshalText implements [encoding.TextMarshaler].
func (h Hash) MarshalText() ([]byte, error) { return strconv.AppendUint(nil, uint64(h), 16), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (h *Hash) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 16, 64)
	if err != nil {
		return errDamaged
	}
	*h = Hash(n)
	return nil
}

type stored struct {
	IDs       []byte     `json:"ids,omitempty"`
	Place     Place      `json:"place,omitzero"`
	Sources   []source   `json:"sources,omitempty"`
	Bookmarks []Bookmark `json:"bookmarks,omitempty"`
}

// MarshalJSON implements [json.Marshaler].
func (l Ledger) MarshalJSON() ([]byte, error) {
	return json.Marshal(stored{l.ids.encode(), l.Place, l.sources, l.bookmarks})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (l *Ledger) UnmarshalJSON(text []byte) error {
	var s stored
	if err := json.Unmarshal(text, &s); err != nil {
		return err
	}
	read, err := FromBookmarks(s.Bookmarks)
	if err != nil {
		return err
	}
	if s.Place.Rows < 0 || s.Place.Bytes < s.Place.Rows || slices.ContainsFunc(s.Sources, source.damaged) {
		return errDamaged
	}
	if read.ids, err = decodeIDs(s.IDs); err != nil {
		return err
	}
	read.Place, read.sources = s.Place, latest(s.Sources)
	*l = read
	return nil
}
