package program

import (
	"errors"
	"io/fs"
	"os/exec"
)

// executable tries the extensions in PATHEXT too.
func executable(path string) (string, error) {
	file, err := exec.LookPath(path)
	if errors.Is(err, exec.ErrNotFound) {
		err = fs.ErrNotExist
	}
	return file, err
}
