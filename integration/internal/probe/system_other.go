//go:build unix && !linux

package main

import (
	"fmt"
	"io"
	"os"
)

var systemActions = map[string]action{"neighbour": neighbour}

// neighbour is a process outside the sandbox, until its input ends.
func neighbour([]string) error {
	fmt.Println("0 0 ready")
	_, err := io.Copy(io.Discard, os.Stdin)
	return err
}
