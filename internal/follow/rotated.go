package follow

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/blr-go/blr/internal/ledger"
)

// A neighbour is a file in the log's folder, other than the log.
type neighbour struct {
	fs.FileInfo
	path    string
	related bool // its name begins as the log's does
	rotated bool // and goes on with a number or a date
}

// neighbours lists them from the oldest. A listing may miss a file that is renamed
// meanwhile, so it lists until two agree on the rotated files.
func (l *Log) neighbours() ([]neighbour, error) {
	var last []neighbour
	for first := true; ; first = false {
		list, err := l.list()
		rotated := slices.DeleteFunc(slices.Clone(list), func(n neighbour) bool { return !n.rotated })
		same := func(a, b neighbour) bool { return a.path == b.path && os.SameFile(a.FileInfo, b.FileInfo) }
		if err != nil || !first && slices.EqualFunc(rotated, last, same) {
			return list, err
		}
		last = rotated
	}
}

func (l *Log) list() ([]neighbour, error) {
	dir, base := filepath.Split(l.Path)
	entries, err := os.ReadDir(filepath.Clean(dir))
	if err != nil {
		return nil, err
	}
	ext := filepath.Ext(base)
	stem := strings.TrimSuffix(base, ext)
	const date = `[._-]\d{4}-?\d\d-?\d\d[\dT._:-]*`
	// log.csv.1, log.csv-20240131, log.1.csv, log-2024-01-31.csv; but log-1.csv may be another log.
	rotated := regexp.MustCompile(fmt.Sprintf(`^(%s(\.\d+|%s)|%s(\.\d+|%[2]s)%[4]s)(\.gz|\.zst)?$`,
		quote(base), date, quote(stem), quote(ext)))

	current, _ := os.Stat(l.Path)
	var list []neighbour
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() || entry.Name() == base || os.SameFile(info, current) {
			continue
		}
		n := neighbour{info, dir + entry.Name(), strings.HasPrefix(entry.Name(), stem), rotated.MatchString(entry.Name())}
		// Beside its original, a compressed file may be half written.
		if plain := strings.TrimSuffix(strings.TrimSuffix(n.path, ".gz"), ".zst"); plain == n.path || !exists(plain) {
			list = append(list, n)
		}
	}
	slices.SortFunc(list, func(a, b neighbour) int {
		return cmp.Or(a.ModTime().Compare(b.ModTime()), compareNames(a.Name()[min(len(stem), len(a.Name())):], b.Name()[min(len(stem), len(b.Name())):]))
	})
	return list, nil
}

func quote(name string) string { return regexp.QuoteMeta(strings.ToValidUTF8(name, "\uFFFD")) }

// compareNames orders what rotation adds to names, for files written in one tick
// of the clock: dates go up with time, and numbers go down.
func compareNames(a, b string) int {
	digits := func(s string) string {
		return strings.Map(func(r rune) rune {
			if r < '0' || r > '9' {
				return -1
			}
			return r
		}, s)
	}
	if a, b = digits(a), digits(b); len(a) >= len("20060102") {
		return cmp.Compare(a, b)
	}
	return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(b, a))
}

// How well a file fits a place, from the worst.
const (
	unlike  = iota
	short   // a copy that was made before the last lines were written
	copied  // it has the bytes
	current // and is the log
	moved   // or the very file under another name, or a rotated one that the log does not continue
)

var errRenamed = errors.New("a file was renamed after it was listed")

// open fails with errRenamed if the neighbour is no longer at its path.
func (n neighbour) open() (*file, error) {
	f, err := open(n.path)
	if now, _ := os.Stat(n.path); !os.SameFile(now, n.FileInfo) || f != nil && !os.SameFile(f.info, n.FileInfo) {
		f.close()
		return nil, errRenamed
	}
	return f, err
}

// locate opens the generation that a place is in, or returns nil.
func (l *Log) locate(p ledger.Place) (best *file, err error) {
	log, err := l.open()
	if err != nil {
		return nil, err
	}
	fit := unlike
	if log != nil && holds(log, p) == copied {
		best, fit = log, current
	}
	list, err := l.neighbours()
	for _, n := range list {
		same := p.Inode != 0 && inode(n) == p.Inode
		if !same && !n.related {
			continue
		}
		f, err := n.open()
		if errors.Is(err, errRenamed) && (same || n.rotated) {
			log.close()
			best.close()
			return l.locate(p)
		} else if f == nil {
			continue // what cannot be read is not the log
		}
		how := holds(f, p)
		switch {
		case how == copied && same:
			how = moved
		case how == copied && n.ModTime().Before(p.Modified):
			how = unlike
		case how == copied && n.rotated && n.ModTime().After(p.Modified) && !f.begins(log):
			how = moved
		}
		if how > fit || how == short && fit == short {
			best, f, fit = f, best, how
		}
		if f != log {
			f.close()
		}
	}
	if best != log {
		log.close()
	}
	return best, err
}

// holds returns unlike, short or copied.
func holds(f *file, p ledger.Place) int {
	content, err := f.content()
	if err != nil {
		return unlike
	}
	var read prefix
	read.digest.Reset()
	for err == nil && read.bytes < p.Bytes && (read.lines < headLines || read.head == p.Head) {
		_, err = io.CopyN(&read, content, min(pieceBytes, p.Bytes-read.bytes))
	}
	switch {
	case read.bytes == p.Bytes && ledger.Hash(read.digest.Sum64()) == p.Hash:
		return copied
	case read.bytes < p.Bytes && p.Head != 0 && read.head == p.Head:
		return short
	}
	return unlike
}

// open opens the file at the log's path.
func (l *Log) open() (*file, error) {
	f, err := open(l.Path)
	if f == nil {
		return nil, err
	}
	for _, magic := range []string{"\x1f\x8b", "\x28\xb5\x2f\xfd", "PK\x03\x04", "PAR1\x15", "ARROW1\x00", "\xff\xff\xff\xff", "\xff\xfe", "\xfe\xff"} {
		if f.unpacked != nil || bytes.HasPrefix(f.start, []byte(magic)) {
			f.close()
			return nil, fmt.Errorf("%s: only plain CSV, TSV or JSON Lines can be followed", l.Path)
		}
	}
	f.live = true
	return f, nil
}

// after opens the generation that follows one, or returns nil if none has begun.
// last is nil if it is gone. modified is when it or an earlier one was last seen
// written; the zero time asks for the log itself.
func (l *Log) after(last *file, modified time.Time) (*file, error) {
	// The log is opened first, so that a rotation in the meantime skips nothing.
	log, err := l.open()
	if err != nil || modified.IsZero() {
		return log, err
	}
	list, err := l.neighbours()
	if err != nil {
		log.close()
		return nil, err
	}
	i := -1
	if last != nil {
		if last.restat(); !last.info.ModTime().Before(modified) {
			modified = last.info.ModTime()
			i = slices.IndexFunc(list, func(n neighbour) bool { return os.SameFile(n.FileInfo, last.info) })
		}
	}
	for _, n := range list[i+1:] {
		if !n.rotated || i < 0 && !n.ModTime().After(modified) {
			continue
		}
		f, err := n.open()
		switch {
		case errors.Is(err, errRenamed):
			log.close()
			return nil, nil // until the next look
		case err != nil:
			log.close()
			return nil, err
		case f == nil, len(f.start) == overlapBytes && (f.begins(log) || f.begins(last)):
			f.close() // empty, or one more copy
		default:
			log.close()
			return f, nil
		}
	}
	if log != nil && last != nil && os.SameFile(log.info, last.info) {
		log.close()
		return nil, nil
	}
	return log, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
