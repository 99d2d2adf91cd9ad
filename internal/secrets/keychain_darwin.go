package secrets

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
)

// macKeychain drives security(1), since the framework needs cgo.
type macKeychain struct {
	ctx     context.Context
	environ []string
}

func openKeychain(ctx context.Context, environ []string) (keychain, error) {
	return macKeychain{ctx, environ}, nil
}

func (k macKeychain) load(name string) ([]byte, error) {
	return k.run("", "find-generic-password", "-s", keychainService, "-a", name, "-w")
}

// store sends the value on standard input, where other processes cannot see it.
func (k macKeychain) store(name, value string) error {
	const longestLine = 4095
	if strings.ContainsAny(name, "\"'\\ \t\r\n") {
		return errors.New("a keychain item's name cannot hold quotes or spaces")
	}
	line := fmt.Sprintf("add-generic-password -U -s %s -a %s -X %x\n", keychainService, name, value)
	if len(line) > longestLine {
		return errors.New("security(1) cannot take a value this long; add it with Keychain Access, or use file:PATH")
	}
	_, err := k.run(line, "-i")
	return err
}

func (k macKeychain) delete(name string) error {
	_, err := k.run("", "delete-generic-password", "-s", keychainService, "-a", name)
	return err
}

func (k macKeychain) run(input string, args ...string) ([]byte, error) {
	const statusNotFound = 44
	command := exec.CommandContext(k.ctx, "/usr/bin/security", args...)
	command.Env, command.Stdin = k.environ, strings.NewReader(input)
	output, err := command.Output()
	switch {
	case err == nil:
		return output, nil
	case command.ProcessState.ExitCode() == statusNotFound:
		return nil, ErrNotStored
	}
	return nil, fmt.Errorf("cannot use the keychain: %w; unlock it with: security unlock-keychain", err)
}
