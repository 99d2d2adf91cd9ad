//go:build !linux

package listing

import (
	"errors"
	"io"
	"os"
)

// Each lists the folder at a path.
func Each(path string, visit Visitor) error {
	// The final "/." fails on anything but a folder, so a FIFO can't block.
	dir, err := os.Open(path + "/.")
	if err != nil {
		return err
	}
	defer dir.Close()
	for {
		entries, err := dir.ReadDir(256)
		for _, entry := range entries {
			if !visit([]byte(entry.Name()), entry.Type()) {
				return nil
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
