package explain

import (
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/profiles"
)

// manyFiles is how many refused names in one folder stand for the folder.
const manyFiles = 8

// writeGrant gives the setting for a refused write, whose own is path. Where
// the next run will use other names, that is the folder.
func writeGrant(policy *profiles.Policy, denial sandbox.Denial, path string, all []sandbox.Denial) (grant, note string) {
	if policy.Pinned(denial.Target) {
		return path, fmt.Sprintf("warning: %s is proposed, and other programs keep settings or secrets there; create it and learn again to get less",
			display.ShellQuote(denial.Target))
	}
	dir, siblings := filepath.Dir(denial.Target), 0
	for _, other := range all {
		if other.Kind == sandbox.KindWrite && filepath.Dir(other.Target) == dir {
			siblings++
		}
	}
	if siblings < manyFiles && !isTemporaryName(filepath.Base(denial.Target)) {
		return path, ""
	}
	if policy.Pinned(dir) || holds(dir, policy.Home()) || policy.Write(dir).Ground != profiles.Unlisted {
		return path, fmt.Sprintf("warning: the next run may use other names in %s, but that folder is too much to propose", display.ShellQuote(dir))
	}
	return filepath.Dir(path), fmt.Sprintf("the whole folder %s is proposed, as the command uses temporary names or many files there", display.ShellQuote(dir))
}

// isTemporaryName knows one by "tmp", or by a word in which digits, capitals
// and small letters alternate as they do in random text.
func isTemporaryName(name string) bool {
	const randomChanges = 4
	changes, previous := 0, rune(0)
	for _, r := range name {
		class := rune(0)
		switch {
		case unicode.IsDigit(r):
			class = '0'
		case unicode.IsUpper(r):
			class = 'A'
		case unicode.IsLower(r):
			class = 'a'
		default:
			changes = 0
		}
		// A capital that starts a word is no sign of chance.
		if class != 0 && previous != 0 && class != previous && (previous != 'A' || class != 'a') {
			changes++
		}
		if previous = class; changes == randomChanges {
			return true
		}
	}
	return strings.Contains(strings.ToLower(name), "tmp")
}
