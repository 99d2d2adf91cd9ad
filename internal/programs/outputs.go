package programs

import (
	"slices"

	"github.com/jail-sandbox/jail/internal/argv"
)

// PrintsNumbers reports whether a command prints numbers and nothing else.
func PrintsNumbers(name string, args []argv.Word) bool {
	switch name {
	case "nproc":
		return len(args) == 0
	case "wc":
		return only(args, "-l -c -w -m")
	case "date":
		return len(args) == 1 && only(args, "+%s +%s%N +%s%3N +%N +%Y +%m +%d +%H +%M")
	case "id":
		return len(args) == 1 && only(args, "-u -g")
	case "seq":
		return !slices.ContainsFunc(args, func(w argv.Word) bool {
			return w.Origin&argv.Data != 0 || len(w.Text) > 1 && w.Text[0] == '-' && w.Text[1] > '9'
		})
	case "grep":
		return len(args) == 2 && args[0].Text == "-c"
	}
	return false
}

// PrintsHash reports whether a command prints the name of one commit.
func PrintsHash(name string, args []argv.Word) bool {
	return name == "git" && len(args) > 1 && (args[0].Text == "merge-base" || args[0].Text == "rev-parse" && only(args[1:], "HEAD --short --verify"))
}

// ListsEverything reports whether a command's output names the whole of the
// current folder.
func ListsEverything(name string, args []argv.Word) bool {
	switch name {
	case "ls":
		return only(args, ". -1 -a -A")
	case "find":
		return only(args, ". ./ -print -print0 -depth -mindepth -maxdepth 1 -type f d")
	case "git":
		return argv.Line(args) == "rev-parse --show-toplevel"
	}
	return false
}

func only(args []argv.Word, allowed argv.Set) bool {
	return !slices.ContainsFunc(args, func(w argv.Word) bool { return !allowed.Has(w.Text) })
}
