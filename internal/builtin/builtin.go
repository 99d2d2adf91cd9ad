// Package builtin holds the profiles, and the list of system secrets, that come with jail.
package builtin

import (
	"embed"
	"strings"

	"github.com/jail-sandbox/jail/internal/jsonc"
)

//go:embed *.jsonc
var files embed.FS

// A Profile is a built-in settings file.
type Profile struct {
	Name string
	// Summary is the comment on the file's first line.
	Summary string
	// Text is the file.
	Text string
}

// All lists the built-in profiles by name.
func All() []Profile {
	var all []Profile
	for _, name := range Names() {
		profile, _ := Lookup(name)
		all = append(all, profile)
	}
	return all
}

// Lookup returns a built-in profile, or an error that lists them.
func Lookup(name string) (Profile, error) {
	data, err := files.ReadFile(name + ".jsonc")
	if err != nil {
		return Profile{}, jsonc.Choose(name, Names())
	}
	first, _, _ := strings.Cut(string(data), "\n")
	return Profile{name, strings.TrimPrefix(first, "// "), string(data)}, nil
}

// Names lists the built-in profiles.
func Names() []string {
	// The folder is embedded, so reading it can't fail.
	entries, _ := files.ReadDir(".")
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), ".jsonc")
	}
	return names
}
