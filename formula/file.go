package formula

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/store"
)

// Save writes the model file, which is versioned JSON and exact to the bit. Learning
// waits for it, so with a slow writer save a Clone.
func (m *Model) Save(w io.Writer) error { return m.engine().Save(w) }

// Load reads a model that Save wrote, in this or any earlier release.
func Load(r io.Reader) (*Model, error) {
	m, err := engine.Load(r)
	return (*Model)(m), err
}

// SaveFile saves the model at path as the command does: whole or not at all, under the
// same lock, and never over a file that is not a model. Learning does not wait for the disk.
func (m *Model) SaveFile(path string) error {
	if err := store.OnlyAModel(path); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), store.Patience)
	defer cancel()
	unlock, err := store.Lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	return store.Write(path, m.Clone().Save)
}

// LoadFile reads the model file at path. If there is none, the error matches [os.ErrNotExist].
func LoadFile(path string) (*Model, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	m, err := Load(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}
