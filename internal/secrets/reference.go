// Package secrets resolves references to secrets, puts the values into
// requests, and masks them in answers. No error of this package holds a value.
package secrets

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/jail-sandbox/jail/internal/jsonc"
)

// MaxSize is the most that a secret may hold.
const MaxSize = 16 << 10

// ErrNotStored says that the keychain has no item of that name.
var ErrNotStored = errors.New("the keychain has no such item")

// Resolve returns the value behind env:NAME, file:PATH or keychain:NAME.
// environ is the caller's own environment.
func Resolve(ctx context.Context, reference string, environ []string) (string, error) {
	var value []byte
	var err error
	switch kind, name, _ := strings.Cut(reference, ":"); kind {
	case "env":
		value = []byte(variable(environ, name))
	case "file":
		value, err = readFile(name)
	case "keychain":
		if value, err = keychainLoad(ctx, name, environ); errors.Is(err, ErrNotStored) {
			err = fmt.Errorf("%w; store it with: jail secret set %s", err, name)
		}
	default:
		// It may be the value itself, pasted in by mistake.
		return "", errors.New("a secret reference is env:NAME, file:PATH or keychain:NAME")
	}
	var text string
	if err == nil {
		text, err = clean(value)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", reference, err)
	}
	return text, nil
}

// Read returns the secret that r holds, without what editors put around it.
func Read(r io.Reader) (string, error) {
	value, err := readBounded(r)
	if err != nil {
		return "", err
	}
	return clean(value)
}

func variable(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func readFile(path string) ([]byte, error) {
	// A pipe with no writer must not hang the request.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	return readBounded(file)
}

var errTooLarge = errors.New("larger than 16 KiB, the limit for a secret")

func readBounded(r io.Reader) ([]byte, error) {
	const withTrimmings = MaxSize + 64
	value, err := io.ReadAll(io.LimitReader(r, withTrimmings+1))
	if len(value) > withTrimmings {
		return nil, errTooLarge
	}
	return value, err
}

func clean(value []byte) (string, error) {
	value = bytes.TrimSpace(jsonc.Text(value))
	switch {
	case len(value) == 0:
		return "", errors.New("not set, or empty")
	case len(value) > MaxSize:
		return "", errTooLarge
	case bytes.ContainsFunc(value, func(c rune) bool { return c < ' ' && c != '\t' || c == 0x7f }):
		return "", errors.New("holds a line break or a control character, which a header cannot carry; save it as one line of UTF-8")
	}
	return string(value), nil
}
