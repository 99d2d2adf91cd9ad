package dropin

import (
	"errors"
	"slices"
	"strings"
)

// An invocation is bash's command line.
type invocation struct {
	// options are bash's own, as given, and operands what follows them.
	options, operands []string
	// letters holds the one-letter options that are turned on.
	letters string
	// informational is set by --version and --help, which run nothing.
	informational bool
}

func (v invocation) has(letter string) bool { return strings.Contains(v.letters, letter) }

// parseArguments reads options as bash does: long ones first, with one dash or
// two, then clusters, in which each o or O takes the next word.
func parseArguments(args []string) (invocation, error) {
	var v invocation
	i := v.readLongOptions(args)
	for i < len(args) && args[i] != "" && (args[i][0] == '-' || args[i][0] == '+') {
		word := args[i]
		if word == "--" || word == "-" {
			v.options, v.operands = args[:i], args[i+1:]
			return v, v.check()
		}
		if strings.Trim(word[1:], "abcefhiklmnoprstuvxBCDEHOPT") != "" {
			return v, errors.New(word + " is not an option of bash; jail's own settings come from files and JAIL_* variables")
		}
		for _, letter := range word[1:] {
			// Bash takes +c for -c, and so with s and l.
			if word[0] == '-' || strings.ContainsRune("csl", letter) {
				v.letters += string(letter)
			}
		}
		i += 1 + strings.Count(word, "o") + strings.Count(word, "O")
	}
	if i > len(args) {
		return v, errors.New("the last option needs a value")
	}
	v.options, v.operands = args[:i], args[i:]
	return v, v.check()
}

func (v *invocation) readLongOptions(args []string) (next int) {
	for ; next < len(args) && strings.HasPrefix(args[next], "-"); next++ {
		switch strings.TrimPrefix(args[next][1:], "-") {
		case "rcfile", "init-file":
			next++
		case "version", "help":
			v.informational = true
		case "login":
			v.letters += "l"
		case "noprofile", "norc", "noediting", "posix", "restricted", "verbose", "debug", "debugger", "dump-strings", "dump-po-strings", "pretty-print":
		default:
			return next
		}
	}
	return next
}

func (v invocation) check() error {
	if v.has("c") && len(v.operands) == 0 {
		return errors.New("-c needs a script")
	}
	return nil
}

// running returns the command line on which a shell runs a script with these options.
func (v invocation) running(shell, script string, args []string) []string {
	return slices.Concat([]string{shell}, v.options, []string{"-c", "--", script}, args)
}
