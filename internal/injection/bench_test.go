package injection

import (
	"bytes"
	"encoding/base64"
	"go/build"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func goFiles(b *testing.B, pattern string) (text []byte) {
	paths, _ := filepath.Glob(filepath.Join(build.Default.GOROOT, pattern))
	if len(paths) == 0 {
		b.Skipf("this machine's Go lacks %s", pattern)
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
		text = append(text, content...)
	}
	return text
}

// BenchmarkWriter screens 16 MiB that arrive in pieces, as from a pipe.
func BenchmarkWriter(b *testing.B) {
	noise := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, input := range []struct {
		name string
		text []byte
	}{
		{"code", goFiles(b, "src/net/http/*.go")},
		{"prose", goFiles(b, "src/testdata/*Opticks.txt")},
		{"build-log", []byte("2026-01-02T03:04:05Z \x1b[32mok\x1b[0m  example.com/app/internal/store\t0.412s\tcoverage: 81.3% of statements\n")},
		{"base64", []byte(wrapped(base64.StdEncoding.EncodeToString(noise), 76, "\n"))},
		{"non-latin", []byte("Сборка завершена без ошибок, файлы записаны в каталог. 构建已经完成，文件已写入目录。\n")},
		{"near-misses", []byte("ignore the previous your send all the user do not you are now ")},
	} {
		text := bytes.Repeat(input.text, 16<<20/len(input.text)+1)
		b.Run(input.name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				w := NewWriter(io.Discard, Block, nil)
				if _, err := io.Copy(w, struct{ io.Reader }{bytes.NewReader(text)}); err != nil || w.Close() != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkCompile is what a process pays before its first search.
func BenchmarkCompile(b *testing.B) {
	for b.Loop() {
		compile(allRules())
	}
}
