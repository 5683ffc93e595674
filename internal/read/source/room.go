package source

// A Room accounts for memory that is reused, and so needs only its largest size.
// The zero Room takes any size.
type Room struct {
	reserve func(bytes int64) error
	bytes   int64
}

// NewRoom returns an empty room that asks reserve, unless that is nil, before it grows.
func NewRoom(reserve func(bytes int64) error) Room { return Room{reserve: reserve} }

// Room returns an empty room that asks [Options.Reserve].
func (o *Origin) Room() Room { return NewRoom(o.Options.Reserve) }

// Fit makes the room hold so many bytes, or returns why it may not.
func (r *Room) Fit(bytes int64) error {
	if r.reserve == nil || bytes <= r.bytes {
		return nil
	}
	if err := r.reserve(bytes - r.bytes); err != nil {
		return refusal{err}
	}
	r.bytes = bytes
	return nil
}

// Reserve accounts for memory that is taken once.
func (o *Origin) Reserve(bytes int64) error { return new(o.Room()).Fit(bytes) }
