package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
)

func writeFive(dir string) error {
	return os.WriteFile(filepath.Join(dir, "d.csv"), []byte("x,y\n1,2\n2,4\n3,5\n4,4\n5,5\n"), 0o666)
}

// output runs the command in this process, and returns its standard output.
func output(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	var stdout bytes.Buffer
	if err := run(t.Context(), args, strings.NewReader(stdin), &stdout, io.Discard); err != nil {
		t.Fatalf("blr %q: %v", args, err)
	}
	return stdout.String()
}

func summaryOf(t *testing.T, args ...string) (s formula.Summary) {
	t.Helper()
	if err := json.Unmarshal([]byte(output(t, "", append(args, "--format", "json")...)), &s); err != nil {
		t.Fatal(err)
	}
	return s
}

func readJSON(t *testing.T, path string, into any) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}
