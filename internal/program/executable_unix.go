//go:build unix

package program

import (
	"os"

	"golang.org/x/sys/unix"
)

func executable(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case info.IsDir():
		return "", unix.EISDIR
	case !info.Mode().IsRegular() || unix.Access(path, unix.X_OK) != nil:
		return "", errNotExecutable
	}
	return path, nil
}
