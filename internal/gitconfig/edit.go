package gitconfig

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Context is what the verdict on an edit depends on besides the two contents.
type Context struct {
	// NewRepository says that the file was made by the command being judged.
	NewRepository bool
	// SettledRemotes names the remotes whose destination must stay as it is.
	SettledRemotes []string
	// PerWorktree marks config.worktree, whose remotes would add to those of
	// the main file.
	PerWorktree bool
	// Worktree says whether a value is acceptable for core.worktree. If it is
	// nil, none is.
	Worktree func(value string) bool
}

// CheckEdit returns nil if the two lists differ in inert entries only. All
// others must keep their order too, because the last value of a key wins.
func CheckEdit(before, after []Entry, ctx Context) error {
	was := slices.DeleteFunc(slices.Clone(before), ctx.inert)
	now := slices.DeleteFunc(slices.Clone(after), ctx.inert)
	for len(was) > 0 && len(now) > 0 && was[0] == now[0] {
		was, now = was[1:], now[1:]
	}
	switch {
	case len(now) > 0 && !slices.Contains(was, now[0]):
		return ctx.refusal("set", now[0])
	case len(was) == 0:
		return nil
	case slices.Contains(now, was[0]):
		return ctx.refusal("moved", was[0])
	}
	return ctx.refusal("removed", was[0])
}

// refusal leaves the value out, since a URL or header may hold a password.
func (ctx Context) refusal(verb string, e Entry) error {
	if e.Section == "remote" && slices.Contains(ctx.SettledRemotes, e.Subsection) {
		return fmt.Errorf("%s belongs to an existing remote, and may not be %s", e.Key(), verb)
	}
	return fmt.Errorf("%s is not an inert setting, and may not be %s", e.Key(), verb)
}

// Remotes names the remotes that have a destination in entries.
func Remotes(entries []Entry) []string {
	var names []string
	for _, e := range entries {
		isDestination := e.Section == "remote" && (e.Name == "url" || e.Name == "pushurl" || e.Name == "vcs")
		if isDestination && !slices.Contains(names, e.Subsection) {
			names = append(names, e.Subsection)
		}
	}
	return names
}

func (ctx Context) inert(e Entry) bool {
	if !e.HasSubsection {
		return ctx.inertSetting(e)
	}
	switch e.Section {
	case "remote":
		return !ctx.PerWorktree && isRemoteName(e.Subsection) && ctx.inertRemote(e)
	case "branch":
		return inertBranch(e)
	case "submodule":
		return inertSubmodule(e)
	}
	return false
}

func (ctx Context) inertSetting(e Entry) bool {
	if e.Section == "user" {
		return isOperand(e.Value)
	}
	switch e.Key() {
	case "core.repositoryformatversion":
		return e.Value == "0" || e.Value == "1"
	case "core.filemode", "core.logallrefupdates", "core.ignorecase", "core.precomposeunicode",
		"core.symlinks", "core.autocrlf", "core.sparsecheckout", "core.sparsecheckoutcone",
		"index.sparse", "extensions.worktreeconfig", "extensions.relativeworktrees",
		"pull.ff", "push.autosetupremote", "gc.auto", "lfs.repositoryformatversion":
		return isWord(e.Value)
	case "init.defaultbranch", "submodule.active":
		return isOperand(e.Value)
	case "pull.rebase":
		return isUnattendedRebase(e.Value)
	case "core.bare", "core.sharedrepository", "receive.denynonfastforwards", "commit.gpgsign",
		"extensions.objectformat", "extensions.refstorage", "extensions.partialclone":
		return ctx.NewRepository && isWord(e.Value)
	case "core.worktree":
		return ctx.Worktree != nil && ctx.Worktree(e.Value)
	}
	return false
}

func (ctx Context) inertRemote(e Entry) bool {
	isNew := !slices.Contains(ctx.SettledRemotes, e.Subsection)
	switch e.Name {
	case "fetch":
		return isOperand(e.Value)
	case "url", "pushurl":
		return isNew && isPlainURL(e.Value)
	case "tagopt":
		return isNew && (e.Value == "--tags" || e.Value == "--no-tags")
	case "mirror", "promisor", "partialclonefilter":
		return isNew && isOperand(e.Value)
	}
	return false
}

func inertBranch(e Entry) bool {
	switch e.Name {
	case "remote", "pushremote":
		// git takes a URL here too, and a name is a valid relative path.
		return isPlainURL(e.Value)
	case "merge", "vscode-merge-base", "gh-merge-base":
		return isOperand(e.Value)
	case "rebase":
		return isUnattendedRebase(e.Value)
	}
	return e.Name == "description"
}

func inertSubmodule(e Entry) bool {
	switch e.Name {
	case "url":
		return isPlainURL(e.Value)
	case "active", "branch":
		return isOperand(e.Value)
	case "update":
		return e.Value == "checkout" || e.Value == "rebase" || e.Value == "merge" || e.Value == "none"
	}
	return false
}

// isPlainURL accepts what git reaches by itself. Any other scheme, and the form
// "name::address", make it run a helper program.
func isPlainURL(url string) bool {
	if url == "" || !isOperand(url) {
		return false
	}
	address := url
	switch scheme, rest, _ := strings.Cut(url, ":"); {
	case strings.HasPrefix(rest, ":") && !strings.ContainsAny(scheme, "[/"):
		return false
	case strings.HasPrefix(rest, "//"):
		if !slices.Contains([]string{"https", "http", "ssh", "git", "file", "git+ssh", "ssh+git"}, scheme) {
			return false
		}
		address = rest[2:]
	case scheme == url || strings.Contains(scheme, "/"):
		return true // a local path
	}
	// The user and host reach ssh's arguments, and from there a ProxyCommand.
	authority, _, _ := strings.Cut(address, "/")
	if strings.HasPrefix(url, "https://") || strings.HasPrefix(url, "http://") {
		authority = authority[strings.LastIndexByte(authority, '@')+1:]
	}
	return consistsOf(authority, "-._@:[]~+") &&
		!strings.HasPrefix(authority, "-") && !strings.Contains(authority, "@-") && !strings.Contains(authority, "[-")
}

// isRemoteName refuses names that could stand in for a URL or a path which the
// user types.
func isRemoteName(name string) bool {
	return name != "" && isOperand(name) && !strings.Contains(name, ":") && name[0] != '/' && name[0] != '.'
}

func isUnattendedRebase(value string) bool {
	return isWord(value) && value != "interactive" && value != "i"
}

// isOperand says that a value is one line and cannot be taken for an option.
func isOperand(value string) bool {
	return !strings.HasPrefix(value, "-") && !strings.ContainsFunc(value, unicode.IsControl)
}

func isWord(value string) bool { return isOperand(value) && consistsOf(value, "-_") }

func consistsOf(text, punctuation string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(punctuation, r)
	})
}
