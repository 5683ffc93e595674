package main

import (
	"bytes"
	"image/gif"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDemo(t *testing.T) {
	t.Chdir(t.TempDir())
	printed := output(t, "", "demo")
	// From 80-digit arithmetic, after 1, 20 and 1,000 rows.
	for _, want := range []string{"-0.215 ± 0.432   0.036 ± 1.369", "-0.256 ± 0.100   0.496 ± 0.179", "-0.291 ± 0.012   0.501 ± 0.021"} {
		if !strings.Contains(printed, want) {
			t.Errorf("the demo did not print %q in\n%s", want, printed)
		}
	}
	for _, f := range demoFigures() {
		if info, err := os.Stat(filepath.Join("blr-demo", f.output)); err != nil || info.Size() > 2e6 {
			t.Errorf("%s: %v, %v", f.output, info, err)
		}
	}
	file, _ := os.ReadFile("blr-demo/bishop-learning.gif")
	if g, err := gif.DecodeAll(bytes.NewReader(file)); err != nil || len(g.Image) != 100 || g.Config.Width != 800 || g.Config.Height != 400 {
		t.Errorf("the animation is not 100 frames of 800x400 (%v)", err)
	}
}

func TestDemoKeepsOtherPeoplesTables(t *testing.T) {
	dir := t.TempDir()
	path, mine := filepath.Join(dir, "ten.csv"), []byte("mine\n")
	if err := os.WriteFile(path, mine, 0o666); err != nil {
		t.Fatal(err)
	}
	err := run(t.Context(), []string{"demo", "-o", dir}, nil, io.Discard, io.Discard)
	if now, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), "would be lost") || !bytes.Equal(now, mine) {
		t.Errorf("got the error %v, and the file holds %q", err, now)
	}
}
