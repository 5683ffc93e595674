package folder

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const maxDepth = 32 // of folders, which a link can make endless

// nullPartition is the name that Hive, and every writer since, gives to a missing value.
const nullPartition = "__HIVE_DEFAULT_PARTITION__"

// A file is one that holds rows of the table.
type file struct {
	path         string
	size         int64
	keys, values []string // of the folders named key=value above it; "" is a missing value
}

// stem returns the path without the endings that say how the rows are stored.
func (f file) stem() string {
	for path := f.path; ; {
		switch ending := filepath.Ext(path); strings.ToLower(ending) {
		case ".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".arrow", ".feather", ".xlsx", ".gz", ".zst", ".bak":
			path = strings.TrimSuffix(path, ending)
		default:
			return path
		}
	}
}

// list appends the files under the folder that parent describes.
func list(files []file, parent file, depth int) ([]file, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("%s is more than %d folders deep; remove any link that leads in a circle", parent.path, maxDepth)
	}
	entries, err := os.ReadDir(parent.path)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(entries, func(a, b os.DirEntry) int { return compareNames(a.Name(), b.Name()) })
	for _, entry := range entries {
		name, f := entry.Name(), parent
		f.path = filepath.Join(parent.path, name)
		if name == "_delta_log" || name == ".hoodie" {
			return nil, fmt.Errorf("%s says which files are still part of the table, and blr does not read it; export the table as plain Parquet", f.path)
		}
		if isAside(name) {
			continue
		}
		info, err := os.Stat(f.path)
		switch {
		case err != nil:
			return nil, err
		case info.IsDir():
			if key, value, ok := strings.Cut(name, "="); ok && key != "" {
				f.keys, f.values = append(slices.Clip(f.keys), unescape(key)), append(slices.Clip(f.values), unescape(value))
			}
			if files, err = list(files, f, depth+1); err != nil {
				return nil, err
			}
		case !info.Mode().IsRegular():
			return nil, fmt.Errorf("%s is neither a file nor a folder; move it out", f.path)
		case info.Size() > 0: // Spark leaves an empty file for a task without rows
			f.size = info.Size()
			files = append(files, f)
		}
	}
	return files, nil
}

// isAside reports whether a name is of a hidden file, a writer's own note such as
// _SUCCESS, a checksum, or the lock that Excel keeps beside an open workbook.
func isAside(name string) bool {
	return name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=") ||
		strings.HasSuffix(name, ".crc") || strings.HasSuffix(name, "_$folder$") || strings.HasPrefix(name, "~$")
}

// unescape decodes a key or a value. One whose % starts no escape was written by hand, and stays.
func unescape(s string) string {
	if s == nullPartition {
		return ""
	}
	if plain, err := url.PathUnescape(s); err == nil {
		return plain
	}
	return s
}

// compareNames orders runs of digits by their value, so that month=9 comes before month=10.
func compareNames(a, b string) int {
	const digits = "0123456789"
	for a != "" && b != "" {
		restA, restB := strings.TrimLeft(a, digits), strings.TrimLeft(b, digits)
		order := cmp.Compare(a[0], b[0])
		if len(restA) < len(a) && len(restB) < len(b) {
			x, y := strings.TrimLeft(a[:len(a)-len(restA)], "0"), strings.TrimLeft(b[:len(b)-len(restB)], "0")
			order, a, b = cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y)), restA, restB
		} else {
			a, b = a[1:], b[1:]
		}
		if order != 0 {
			return order
		}
	}
	return cmp.Compare(len(a), len(b))
}
