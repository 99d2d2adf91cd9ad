package launcher

import (
	"runtime"
	"slices"
	"strings"
)

// activeVariable names the back end to the command. Nothing trusts it.
const activeVariable = "JAIL_ACTIVE"

func isVariable(entry, name string) bool {
	key, _, _ := strings.Cut(entry, "=")
	return key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name)
}

func lookupEnv(env []string, name string) (value string, ok bool) {
	for _, entry := range env {
		if isVariable(entry, name) {
			_, value, _ = strings.Cut(entry, "=")
			return value, true
		}
	}
	return "", false
}

func unsetEnv(env []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return isVariable(entry, name) })
}

func setEnv(env []string, name, value string) []string {
	return append(unsetEnv(env, name), name+"="+value)
}

// withoutShadowed keeps the last entry of each name, as os/exec does.
func withoutShadowed(env []string) []string {
	seen := make(map[string]bool, len(env))
	kept := make([]string, 0, len(env))
	for _, entry := range slices.Backward(env) {
		if name, _, _ := strings.Cut(entry, "="); !seen[name] {
			seen[name] = true
			kept = append(kept, entry)
		}
	}
	slices.Reverse(kept)
	return kept
}
