package secrets

import (
	"context"
	"time"
)

// keychainService is the service under which jail's items are filed.
const keychainService = "jail"

// keychainTimeout leaves a person time to unlock the keychain.
const keychainTimeout = time.Minute

// Store puts a value into the system's keychain, for keychain:NAME. It asks for
// the value only once it knows that there is a keychain.
func Store(ctx context.Context, name string, environ []string, ask func() (string, error)) error {
	if err := withKeychain(ctx, environ, func(keychain) error { return nil }); err != nil {
		return err
	}
	value, err := ask()
	if err != nil {
		return err
	}
	return withKeychain(ctx, environ, func(k keychain) error { return k.store(name, value) })
}

// Delete removes a value from the system's keychain.
func Delete(ctx context.Context, name string, environ []string) error {
	return withKeychain(ctx, environ, func(k keychain) error { return k.delete(name) })
}

func keychainLoad(ctx context.Context, name string, environ []string) (value []byte, err error) {
	err = withKeychain(ctx, environ, func(k keychain) error {
		value, err = k.load(name)
		return err
	})
	return value, err
}

// A keychain is open until the context that opened it ends.
type keychain interface {
	load(name string) ([]byte, error)
	store(name, value string) error
	delete(name string) error
}

func withKeychain(ctx context.Context, environ []string, use func(keychain) error) error {
	ctx, cancel := context.WithTimeout(ctx, keychainTimeout)
	defer cancel()
	opened, err := openKeychain(ctx, environ)
	if err != nil {
		return err
	}
	return use(opened)
}
