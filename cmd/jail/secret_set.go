package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/jail-sandbox/jail/internal/allowlist"
	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/secrets"
	"github.com/jail-sandbox/jail/profiles"
)

func newSecretSetCommand(flags *runFlags) *cobra.Command {
	var wanted profiles.Secret
	cmd := &cobra.Command{
		Use:   "set NAME",
		Short: "Add or change a secret",
		Long: `Add a secret to your settings, or change it. Without --from, the value is read
from the terminal or standard input and kept in the system's keychain. Without
--host, a secret keeps the hosts it has; a new one is only stored, for use as
keychain:NAME.`,
		Args: oneSecretName,
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := openSecretsFile(flags)
			if err != nil {
				return err
			}
			wanted.Name = args[0]
			return setSecret(cmd, file, wanted)
		},
	}
	cmd.Flags().StringSliceVar(&wanted.Hosts, "host", nil, "an `ENTRY` that gets the value, as for --allow-domain; repeats")
	cmd.Flags().StringVar(&wanted.From, "from", "", "the `REFERENCE`: env:NAME, file:PATH or keychain:NAME")
	return cmd
}

func setSecret(cmd *cobra.Command, file secretsFile, secret profiles.Secret) (err error) {
	store := secret.From == ""
	secret.From = cmp.Or(secret.From, keychainPrefix+secret.Name)
	if known, _ := findSecret(file.secrets, secret.Name); secret.Hosts == nil {
		secret.Hosts = known.Hosts
	}
	if secret.Hosts == nil && !store {
		return errors.New("say which hosts may have the value, with --host")
	}
	// In settings, a relative path would follow the workspace.
	if path, ok := strings.CutPrefix(secret.From, "file:"); ok && path != "" && !strings.HasPrefix(path, "~") {
		if path, err = filepath.Abs(path); err != nil {
			return err
		}
		secret.From = "file:" + path
	}
	if err := checkSecret(secret); err != nil {
		return err
	}
	if store {
		if err := storeSecret(cmd, secret.Name); err != nil {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout(), display.Escape("stored "+secret.From))
	}
	if secret.Hosts == nil {
		display.Printf(cmd.ErrOrStderr(), "no host gets it yet; to name one: jail %s",
			display.ShellQuote("secret", "set", secret.Name, "--from", secret.From, "--host", "HOST"))
		return nil
	}
	if err := file.SetSecret(secret); err != nil {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), display.Escape(fmt.Sprintf("set %s for %s in %s", secret.Name, strings.Join(secret.Hosts, ", "), file.Path)))
	for _, entry := range secret.Hosts {
		if host, _ := allowlist.Parse(entry); !file.policy.Connect(strings.ReplaceAll(host.Host, "*", "any"), host.Port).Allowed {
			display.Printf(cmd.ErrOrStderr(), "%s is not on the allowlist; a run needs --allow-domain %s", entry, display.ShellQuote(entry))
		}
	}
	return nil
}

// checkSecret holds a secret to the rules of a settings file.
func checkSecret(secret profiles.Secret) error {
	if secret.Hosts == nil {
		secret.Hosts = []string{"*"}
	}
	text, err := json.Marshal(profiles.Settings{Secrets: []profiles.Secret{secret}})
	if err == nil {
		_, _, err = profiles.ParseSettings("secret", text)
	}
	if err != nil {
		// The line and index are of no file that the user has.
		_, cause, _ := strings.Cut(err.Error(), "secrets[0].")
		return errors.New(cmp.Or(cause, err.Error()))
	}
	return nil
}

func storeSecret(cmd *cobra.Command, name string) error {
	return secrets.Store(cmd.Context(), name, os.Environ(), func() (string, error) {
		input := cmd.InOrStdin()
		if term.IsTerminal(int(os.Stdin.Fd())) {
			typed, err := readHidden("jail: the value of " + display.Escape(name) + " (not shown): ")
			if err != nil {
				return "", err
			}
			input = bytes.NewReader(typed)
		}
		value, err := secrets.Read(input)
		if err != nil {
			return "", fmt.Errorf("the value on standard input: %w", err)
		}
		return value, nil
	})
}

// readHidden uses raw mode, in which Ctrl-C is a key and cannot leave the
// terminal without its echo, and a line is not cut at 4 KiB.
func readHidden(prompt string) ([]byte, error) {
	state, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return nil, err
	}
	defer func() { _ = term.Restore(int(os.Stdin.Fd()), state) }()
	fmt.Fprint(os.Stderr, prompt)
	defer fmt.Fprint(os.Stderr, "\r\n")
	const interrupt, endOfInput, backspace, erase, eraseLine = 3, 4, 8, 127, 21
	var typed []byte
	for key := []byte{0}; ; {
		if _, err := io.ReadFull(os.Stdin, key); err != nil {
			return nil, err
		}
		switch key[0] {
		case '\r', '\n', endOfInput:
			return typed, nil
		case interrupt:
			return nil, errors.New("interrupted; nothing was stored")
		case backspace, erase:
			_, size := utf8.DecodeLastRune(typed)
			typed = typed[:len(typed)-size]
		case eraseLine:
			typed = nil
		default:
			typed = append(typed, key[0])
		}
	}
}
