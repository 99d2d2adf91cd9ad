//go:build !linux && !darwin

package secrets

import (
	"context"
	"errors"
)

func openKeychain(context.Context, []string) (keychain, error) {
	return nil, errors.New("this system's keychain is not supported; use env:NAME or file:PATH")
}
