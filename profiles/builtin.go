package profiles

import (
	"embed"
	"strings"

	"github.com/jail-sandbox/jail/internal/jsonc"
)

//go:embed builtin/*.jsonc
var builtInFiles embed.FS

// A Profile is a built-in settings file.
type Profile struct {
	Name string
	// Summary is the comment on the file's first line.
	Summary string
	// Text is the file.
	Text string
}

// BuiltIn lists the built-in profiles by name.
func BuiltIn() []Profile {
	var all []Profile
	for _, name := range builtInNames() {
		profile, _ := Lookup(name)
		all = append(all, profile)
	}
	return all
}

// Lookup returns a built-in profile, or an error that lists them.
func Lookup(name string) (Profile, error) {
	data, err := builtInFiles.ReadFile("builtin/" + name + ".jsonc")
	if err != nil {
		return Profile{}, jsonc.Choose(name, builtInNames())
	}
	first, _, _ := strings.Cut(string(data), "\n")
	return Profile{name, strings.TrimPrefix(first, "// "), string(data)}, nil
}

func builtInNames() []string {
	// The folder is embedded, so reading it can't fail.
	entries, _ := builtInFiles.ReadDir("builtin")
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), ".jsonc")
	}
	return names
}
