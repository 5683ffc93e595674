package read

import (
	"os"

	"github.com/blr-go/blr/internal/read/folder"
	"github.com/blr-go/blr/internal/read/source"
)

// OpenPath reads the header of the table at path: a file, or a folder whose
// files are its parts. Closing the Reader closes them.
func OpenPath(path string, o Options) (*Reader, error) {
	if err := o.CellSettings().Check(); err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		r := &Reader{origin: &source.Origin{Name: path, Options: o}}
		if r.table, err = folder.Open(r.origin, openPart); err != nil {
			return nil, r.wrap(err)
		}
		return r, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r, err := Open(path, file, o)
	if err != nil {
		file.Close()
		return nil, err
	}
	r.origin.OnClose(file.Close)
	return r, nil
}

func openPart(o *source.Origin) (source.Table, error) {
	file, err := os.Open(o.Name)
	if err != nil {
		return nil, err
	}
	o.OnClose(file.Close)
	return unwrap(o, file, regularFile(file))
}
