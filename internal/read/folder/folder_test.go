package folder_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/blr-go/blr/internal/read"
	"github.com/blr-go/blr/internal/read/readtest"
)

type files = map[string]string

func write(t *testing.T, contents files) string {
	root := t.TempDir()
	for name, content := range contents {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func readPath(t *testing.T, path string) (got readtest.Result, notes []string, err error) {
	r, err := read.OpenPath(path, read.Options{Wanted: []string{"x", "y"}})
	if err != nil {
		return got, nil, err
	}
	defer r.Close()
	r.KeepRows()
	got.Names, got.Header = r.Names(), string(r.AppendHeader(nil))
	err = read.Scan(context.Background(), r, readtest.FieldsOf(r), read.InOrder(got.Add))
	if done, total := r.Progress(); err == nil && (done != total || total == 0) {
		t.Errorf("progress ends at %d of %d", done, total)
	}
	return got, r.Notes(), err
}

func TestHiveReadsAsItsCSV(t *testing.T) {
	got, _, err := readPath(t, "testdata/hive")
	want, _, _ := readPath(t, "testdata/hive.csv")
	if err != nil || got.String() != want.String() || len(got.Values) != 6 {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	readtest.WantParts(t, got.Wheres[3], filepath.Join("g=b", "p0.parquet")+", row 1")
}

func TestFoldersReadAsOneFile(t *testing.T) {
	for want, contents := range map[string]files{
		"x,y\n1,2\n3,4\n5,6\n7,8\n": {
			"part-2.csv": "x,y\n1,2\n", "part-10.csv.gz": readtest.Gzipped("x;y\n3;4\n"), "part-11.csv": "x,y\n", "part-12.csv": "",
			"part-13.jsonl": `{"y": 6, "x": 5}`, "sub/a.csv": "x,y\n7,8",
			"_SUCCESS": "{}", ".part-2.csv.crc": "crc", "a.crc": "crc", "_temporary/0/a.csv": "z\n1\n", ".git/config": "[core]",
		},
		"x,y,g\n1,2,\"a,\"\"b\"\n3,4,\"c,d\"\n5,6,5\" pipe\n": {"a.csv": "x,y,g\n1,2,\"a,\"\"b\"\n", "b.csv": "g,y,x\n\"c,d\",4,3\n5\" pipe,6,5\n"},
		"x,y,month,_the city\n1,2,9,\"a/b, c=d\"\n3,4,10,100% sure\n5,6,10,\n7,8,,é+e\n": {
			"month=9/_the%20city=a%2Fb%2C c%3Dd/a.csv": "x,y\n1,2\n", "month=10/_the%20city=100% sure/a.csv": "x,y\n3,4\n",
			"month=10/_the%20city=__HIVE_DEFAULT_PARTITION__/a.csv": "x,y\n5,6\n", "month=__HIVE_DEFAULT_PARTITION__/_the%20city=%C3%A9+e/a.csv": "x,y\n7,8\n",
		},
		"x,y,day\n1,2,2024-02-29 09:30:00\n": {"day=2024-02-29 09%3A30%3A00/a.csv": "x,y\n1,2\n"},
		"x,g,y\n1,a,2\n":                     {"g=a/a.csv": "x,g,y\n1,a,2\n"},
	} {
		got, _, err := readPath(t, write(t, contents))
		whole := readtest.MustRead(t, want, read.Options{})
		if err != nil || got.String() != whole.String() || got.Bad != nil {
			t.Errorf("got %v, %q, %v; want %v", got, got.Bad, err, whole)
		}
		readtest.WantEqual(t, "rows", append(got.Echoes, got.Header), append(whole.Echoes, whole.Header))
	}
}

func TestFilesOfManyChunksKeepTheirOrder(t *testing.T) {
	const rows = 20_000
	contents := files{}
	for k := range 4 {
		text := []byte("x,y\n")
		for i := range rows {
			text = fmt.Appendf(text, "%d,1\n", k*rows+i)
		}
		contents[fmt.Sprintf("k=%d/a.csv", k)] = string(text)
	}
	got, _, err := readPath(t, write(t, contents))
	if err != nil || len(got.Values) != 4*rows || len(got.Chunks) < 8 {
		t.Fatalf("got %d rows in %d chunks; %v", len(got.Values), len(got.Chunks), err)
	}
	for i, row := range got.Values {
		if row[0] != fmt.Sprint(i) || row[2] != fmt.Sprint(i/rows) {
			t.Fatalf("row %d is %q", i, row)
		}
	}
}

func TestEachNoteComesOnce(t *testing.T) {
	book, err := os.ReadFile("../xlsx/testdata/table-totals.xlsx")
	if err != nil {
		t.Fatal(err)
	}
	got, notes, err := readPath(t, write(t, files{"a.xlsx": string(book), "b.xlsx": string(book)}))
	if err != nil || len(got.Values) != 80 || len(notes) != 2 || !strings.Contains(notes[1], "b.xlsx") {
		t.Errorf("got %d rows and the notes %q; %v", len(got.Values), notes, err)
	}
}

func TestStrayFilesStopBeforeAnyRow(t *testing.T) {
	const good = "x,y\n1,2\n"
	for want, contents := range map[string]files{
		`b.csv: it lacks the column "y", which a.csv has`: {"a.csv": good, "b.csv": "x,z\n1,2\n"},
		`b.csv: it has a column "z", which a.csv lacks`:   {"a.csv": good, "b.csv": "x,y,z\n1,2,3\n"},
		`it is partitioned by ["g"], but a.csv by []`:     {"a.csv": good, "g=1/a.csv": good},
		"b.parquet: cannot read this Parquet file":        {"a.csv": good, "b.parquet": "PAR1\x15"},
		"a.csv and a.tsv.gz may hold the same rows":       {"a.csv": good, "a.tsv.gz": good},
		"_delta_log says which files":                     {"a.csv": good, "_delta_log/0.json": "{}"},
		"the folder has no file":                          {"_SUCCESS": "", "a.csv": ""},
	} {
		_, err := read.OpenPath(write(t, contents), read.Options{})
		readtest.WantParts(t, fmt.Sprint(err), want)
	}
}
