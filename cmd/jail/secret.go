package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/secrets"
	"github.com/jail-sandbox/jail/internal/settingsedit"
	"github.com/jail-sandbox/jail/profiles"
)

const keychainPrefix = "keychain:"

func newSecretCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "secret",
		Short: "Let commands use a token that they cannot read",
		Long: `A secret is a variable's name, a reference to its value, and the hosts that may
have that value. In the sandbox the variable holds a placeholder, which the proxy
replaces in the headers of requests to those hosts. Settings hold the reference only.`,
		Example: `  jail secret set GH_TOKEN --host api.github.com             ask for it, keep it in the keychain
  jail secret set NPM_TOKEN --host registry.npmjs.org --from env:NPM_TOKEN
  jail secret list --check`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	var flags runFlags
	cmd.PersistentFlags().StringVar(&flags.settingsFile, "settings", "", "use this settings `FILE`, and change it in place of your own")
	cmd.AddCommand(newSecretSetCommand(&flags), newSecretListCommand(&flags), newSecretRemoveCommand(&flags))
	return cmd
}

// oneSecretName does not quote further arguments, which may be the value.
func oneSecretName(_ *cobra.Command, args []string) error {
	if len(args) != 1 || strings.Contains(args[0], "=") {
		return errors.New("give the secret's NAME alone; a value goes on standard input, out of sight of other processes")
	}
	return nil
}

// A listedSecret is a reference, and the settings that hold it.
type listedSecret struct {
	profiles.Secret
	Source string `json:"source"`
	// Status is "ok", or why the value cannot be had. It is set by --check.
	Status string `json:"status,omitempty"`
}

func listSecrets(policy *profiles.Policy) []listedSecret {
	listed := []listedSecret{}
	for _, secret := range policy.Settings().Secrets {
		entry := listedSecret{Secret: secret}
		for _, layer := range slices.Backward(policy.Layers()) {
			if _, ok := findSecret(layer.Settings.Secrets, secret.Name); ok {
				entry.Source = layer.Source
			}
		}
		listed = append(listed, entry)
	}
	return listed
}

func findSecret(among []profiles.Secret, name string) (profiles.Secret, bool) {
	if i := slices.IndexFunc(among, func(secret profiles.Secret) bool { return secret.Name == name }); i >= 0 {
		return among[i], true
	}
	return profiles.Secret{Name: name}, false
}

// A secretsFile is the settings file that set and remove change.
type secretsFile struct {
	settingsedit.File
	policy *profiles.Policy
	// secrets are the file's own, as written.
	secrets []profiles.Secret
}

func openSecretsFile(flags *runFlags) (secretsFile, error) {
	policy, err := flags.policy()
	if err != nil {
		return secretsFile{}, err
	}
	file := secretsFile{File: settingsedit.User(policy), policy: policy}
	if flags.settingsFile != "" {
		file.Path = flags.settingsFile
	}
	if _, err := os.Stat(file.Path); errors.Is(err, os.ErrNotExist) {
		return file, nil
	}
	settings, _, err := profiles.ReadSettings(file.Path)
	file.secrets = settings.Secrets
	return file, err
}

func newSecretListCommand(flags *runFlags) *cobra.Command {
	var asJSON, check bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the secrets' references, never their values",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			policy, err := flags.policy()
			if err != nil {
				return err
			}
			listed := listSecrets(policy)
			var status error
			for i := 0; check && i < len(listed); i++ {
				listed[i].Status = "ok"
				if _, err := secrets.Resolve(cmd.Context(), listed[i].From, os.Environ()); err != nil {
					listed[i].Status, status = err.Error(), exitStatus(1)
				}
			}
			if err := printSecrets(cmd, listed, asJSON); err != nil {
				return err
			}
			return status
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&check, "check", false, "see that each value can be read; exit 1 if not")
	return cmd
}

func printSecrets(cmd *cobra.Command, listed []listedSecret, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(cmd.OutOrStdout()).Encode(listed)
	}
	if len(listed) == 0 {
		display.Printf(cmd.ErrOrStderr(), "no secrets; add one with: jail secret set NAME --host HOST")
		return nil
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	row := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = display.Escape(cell)
		}
		fmt.Fprintln(table, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
	}
	row("NAME", "FROM", "HOSTS", "SETTINGS")
	for _, secret := range listed {
		row(secret.Name, secret.From, strings.Join(secret.Hosts, ","), secret.Source, secret.Status)
	}
	return table.Flush()
}

func newSecretRemoveCommand(flags *runFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Remove a secret's reference, and the keychain item that 'set' made for it",
		Args:  oneSecretName,
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := openSecretsFile(flags)
			if err != nil {
				return err
			}
			return removeSecret(cmd, file, args[0])
		},
	}
}

func removeSecret(cmd *cobra.Command, file secretsFile, name string) error {
	secret, inFile := findSecret(file.secrets, name)
	if inFile {
		if err := file.RemoveSecret(name); err != nil {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout(), display.Escape("removed "+name+" from "+file.Path))
	}
	var user string
	for _, other := range listSecrets(file.policy) {
		if !inFile && other.Name == name {
			return fmt.Errorf("%s is set in %s; remove it there", name, other.Source)
		} else if other.Name != name && other.From == keychainPrefix+name {
			user = other.Name
		}
	}
	if inFile && file.policy.Settings().AutoMode.Key == keychainPrefix+name {
		user = "autoMode.key"
	}
	if inFile && secret.From != keychainPrefix+name {
		return nil
	}
	if user != "" {
		display.Printf(cmd.ErrOrStderr(), "the keychain item stays, since %s uses it", user)
		return nil
	}
	switch err := secrets.Delete(cmd.Context(), name, os.Environ()); {
	case err == nil:
		fmt.Fprintln(cmd.OutOrStdout(), display.Escape("removed "+name+" from the keychain"))
	case !inFile:
		return fmt.Errorf("no secret named %q is in the settings; see 'jail secret list'\nas for the keychain: %w", name, err)
	case !errors.Is(err, secrets.ErrNotStored):
		return fmt.Errorf("the keychain item stays: %w", err)
	}
	return nil
}
