package program

import (
	"debug/elf"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestNeeds(t *testing.T) {
	shell, err := elf.Open("/bin/sh")
	if err != nil {
		t.Fatal(err)
	}
	defer shell.Close()
	script := filepath.Join(t.TempDir(), "script")
	want := []string{script, "/bin/sh"}
	for _, segment := range shell.Progs {
		if segment.Type == elf.PT_INTERP {
			loader, _ := io.ReadAll(segment.Open())
			want = append(want, strings.TrimRight(string(loader), "\x00"))
		}
	}
	if err := os.WriteFile(script, []byte("#!\t/bin/sh\t-e\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := Needs(script); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzLoaderOf(f *testing.F) {
	head := readHead("/bin/sh")
	for _, length := range []int{0, 63, 64, 100, 200, len(head)} {
		f.Add(head[:length])
	}
	f.Fuzz(func(t *testing.T, head []byte) {
		if loader := loaderOf(head); !strings.Contains(string(head), loader) {
			t.Errorf("%q is not in the file", loader)
		}
	})
}
