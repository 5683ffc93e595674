//go:build unix

package store

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// team returns a group that this user may give to a file, other than their own.
func team(t *testing.T) int {
	if os.Getuid() == 0 {
		return 4242
	}
	groups := slices.DeleteFunc(must(os.Getgroups()), func(g int) bool { return g == os.Getegid() })
	if len(groups) == 0 {
		t.Skip("this user is in one group only")
	}
	return groups[0]
}

func wantShared(t *testing.T, path string, group int, perm fs.FileMode) {
	t.Helper()
	info := must(os.Stat(path))
	if got := int(info.Sys().(*syscall.Stat_t).Gid); got != group || info.Mode() != perm {
		t.Errorf("%s has group %d and %v, want %d and %v", filepath.Base(path), got, info.Mode(), group, perm)
	}
}

func TestTeammatesKeepTheirAccess(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o027))
	group, dir := team(t), t.TempDir()
	path := filepath.Join(dir, "file")
	save := func() { check(Write(path, func(io.Writer) error { return nil })) }
	check(os.Chown(dir, -1, group))
	check(os.Chmod(dir, 0o770|fs.ModeSetgid))
	save()
	wantShared(t, path, group, 0o640)

	check(os.Chmod(dir, 0o770))
	check(os.Chmod(path, 0o660))
	save()
	wantShared(t, path, group, 0o660)

	unlock := must(Lock(t.Context(), path))
	wantShared(t, filepath.Join(dir, ".file.lock"), group, 0o664)
	unlock()
	if left := must(os.ReadDir(dir)); len(left) != 1 {
		t.Errorf("left in the folder: %v", left)
	}
}

func TestLockIsOpenForWriting(t *testing.T) {
	dir := t.TempDir()
	defer must(Lock(t.Context(), filepath.Join(dir, "file")))()
	open, _ := filepath.Glob("/proc/self/fd/*")
	if len(open) == 0 {
		t.Skip("this system does not list open files")
	}
	// Such a link's own permissions are those that its file was opened with.
	if !slices.ContainsFunc(open, func(link string) bool {
		target, _ := os.Readlink(link)
		return strings.HasSuffix(target, ".file.lock") && must(os.Lstat(link)).Mode()&0o200 != 0
	}) {
		t.Error("the lock is not open for writing, as NFS requires")
	}
}

func TestWriteFollowsALink(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "link"), filepath.Join(dir, "target")
	check(os.WriteFile(target, []byte("old"), 0o600))
	check(os.Symlink("target", link))
	reader := must(os.Open(target))
	defer reader.Close()
	check(Write(link, func(w io.Writer) error { _, err := io.WriteString(w, "new"); return err }))
	if now, before := must(os.ReadFile(target)), must(io.ReadAll(reader)); string(now) != "new" || string(before) != "old" {
		t.Errorf("the file holds %q, and an earlier reader sees %q", now, before)
	}
}
