package bandit

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/store"
)

const (
	formatName    = "blr-bandit"
	formatVersion = 2
)

type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// saved is the saved form. It holds no random state, so that replicas do not move in step.
type saved struct {
	header
	Features int        `json:"features"`
	HalfLife float64    `json:"half_life"`
	Owed     float64    `json:"discount_owed"`
	Pooled   moments    `json:"pooled"`
	Units    units      `json:"units"`
	Arms     []savedArm `json:"arms"`
}

// savedArm holds the binary form of a blr.Stats, or of a blr.Model or blr.GLM if the arm has its own prior.
type savedArm struct {
	Name  string `json:"name"`
	Stats []byte `json:"stats,omitempty"`
	Model []byte `json:"model,omitempty"`

	Outliers []outlier `json:"outliers,omitempty"`
}

// A saveable is what an arm keeps of its rewards.
type saveable interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
	Dim() int
}

// Save writes the Bandit to a file. It replaces the file in one step, so that a crash or a
// full disk leaves the old one whole.
func (b *Bandit) Save(path string) error {
	data, err := b.MarshalJSON()
	if err != nil {
		return err
	}
	err = store.Write(path, func(w io.Writer) error {
		_, err := w.Write(append(data, '\n'))
		return err
	})
	if err != nil {
		return fmt.Errorf("bandit: %w", err)
	}
	return nil
}

// Load reads a file that Save wrote. If there is none, the error wraps [io/fs.ErrNotExist].
func Load(path string) (*Bandit, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	b, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("bandit: loading %s: %w", path, err)
	}
	return b, nil
}

// MarshalJSON returns what Save writes, for keeping somewhere other than a file.
func (b *Bandit) MarshalJSON() ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.row == nil {
		return nil, errZero
	}
	s := saved{
		header: header{formatName, formatVersion}, Features: len(b.row) - 1, HalfLife: b.halfLife,
		Owed: b.owed, Pooled: b.pooled, Units: b.units, Arms: make([]savedArm, len(b.arms)),
	}
	if !b.units.Binomial && len(b.pooled.Present) == 0 {
		s.Version = 1 // it needs no more, so replicas that have yet to be upgraded can load it
	}
	for i, a := range b.arms {
		var err error
		if s.Arms[i].Name = a.name; a.pooled() {
			s.Arms[i].Outliers = a.outliers
			s.Arms[i].Stats, err = a.rows.MarshalBinary()
		} else {
			s.Arms[i].Model, err = a.own.MarshalBinary()
		}
		if err != nil {
			return nil, fmt.Errorf("bandit: arm %q: %w", a.name, err)
		}
	}
	return json.Marshal(s)
}

// UnmarshalJSON replaces b, which may be the zero Bandit, with one that MarshalJSON encoded.
func (b *Bandit) UnmarshalJSON(data []byte) error {
	from, err := decode(data)
	if err != nil {
		return fmt.Errorf("bandit: %w", err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.state = from.state
	return nil
}

func decode(data []byte) (*Bandit, error) {
	var s saved
	switch err := json.Unmarshal(data, &s.header); {
	case err != nil:
		return nil, fmt.Errorf("not a saved bandit, or cut short: %w", err)
	case s.Format != formatName:
		return nil, errors.New("not a saved bandit")
	case s.Version > formatVersion:
		return nil, fmt.Errorf("saved in format version %d, but this build reads up to %d; upgrade blr", s.Version, formatVersion)
	}
	if err := json.Unmarshal(data, &s); err != nil {
		return nil, fmt.Errorf("damaged: %w", err)
	}
	if !s.valid() {
		return nil, errors.New("damaged: a setting or a pooled moment is missing or out of range")
	}
	b := &Bandit{state: state{byName: map[string]*arm{}, pooled: s.Pooled, units: s.Units, halfLife: s.HalfLife, owed: s.Owed, row: make([]float64, s.Features+1)}}
	for _, from := range s.Arms {
		a, err := from.decode(len(b.row), s.Units.Binomial)
		if err == nil {
			err = b.add(a)
		}
		if err != nil {
			return nil, fmt.Errorf("damaged at arm %q: %w", from.Name, err)
		}
	}
	return b, nil
}

func (s *saved) valid() bool {
	for _, v := range [][]float64{s.Pooled.Mean, s.Pooled.Variance, s.Units.Mean, s.Units.SD} {
		if len(v) != s.Features+1 {
			return false
		}
	}
	return len(s.Pooled.Present) <= s.Features && !slices.ContainsFunc(s.Pooled.Present, func(share float64) bool { return share < 0 || share > 1.001 }) &&
		s.Version >= 1 && s.Features >= 0 && s.Features <= MaxFeatures &&
		(s.HalfLife == 0 || s.HalfLife >= 1) && s.Owed >= leastOwed && s.Owed <= 1 &&
		s.Pooled.Deviation >= 0 && s.Units.NoiseRows >= 0 && s.Units.NoiseRows <= maxNoiseRows &&
		s.Pooled.Count >= 0 && slices.Min(s.Pooled.Variance) >= 0 && slices.Min(s.Units.SD) >= 0 &&
		blr.CheckRow(slices.Concat(s.Pooled.Mean, s.Pooled.units(false).SD, s.Units.Mean, s.Units.SD), s.Units.LogOdds, 1) == nil
}

func (s *savedArm) decode(dim int, binomial bool) (*arm, error) {
	a, data := &arm{name: s.Name}, s.Model
	var part saveable
	switch {
	case s.Stats != nil:
		a.rows, a.outliers = new(blr.Stats), s.Outliers
		part, data = a.rows, s.Stats
	case binomial:
		a.own = new(blr.GLM)
		part = a.own
	default:
		a.own = new(blr.Model)
		part = a.own
	}
	if err := part.UnmarshalBinary(data); err != nil {
		return nil, err
	}
	if part.Dim() != dim {
		return nil, fmt.Errorf("it has %d weights, not %d", part.Dim(), dim)
	}
	if slices.ContainsFunc(a.outliers, func(o outlier) bool { return !o.valid(dim) }) {
		return nil, errors.New("an outlier is incomplete or out of range")
	}
	return a, nil
}
