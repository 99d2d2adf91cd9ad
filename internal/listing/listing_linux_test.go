package listing

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestEveryEntryIsListedWithItsKind(t *testing.T) {
	t.Chdir(t.TempDir())
	want := map[string]fs.FileMode{"folder": fs.ModeDir, "link": fs.ModeSymlink, "fifo": fs.ModeIrregular}
	err := errors.Join(os.Mkdir("folder", 0o700), os.Symlink("folder", "link"), unix.Mkfifo("fifo", 0o600))
	for i := range 250 {
		name := strings.Repeat(".", i) + strconv.Itoa(i)
		want[name], err = 0, errors.Join(err, os.WriteFile(name, nil, 0o600))
	}
	got := map[string]fs.FileMode{}
	err = errors.Join(err, Each(".", func(name []byte, kind fs.FileMode) bool {
		got[string(name)] = kind
		return true
	}))
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for name, kind := range want {
		if got := kindOf(unix.AT_FDCWD, []byte(name), unix.DT_UNKNOWN); got != kind {
			t.Errorf("where the file system doesn't say, %s is %v", name, got)
		}
	}
	visits := 0
	if err := Each(".", func([]byte, fs.FileMode) bool { visits++; return false }); err != nil || visits != 1 {
		t.Errorf("%d visits after a stop, %v", visits, err)
	}
	if err := Each("fifo", nil); !errors.Is(err, unix.ENOTDIR) {
		t.Errorf("a FIFO: %v", err)
	}
}
