package programs

import (
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/argv"
)

const (
	gitGlobalValued argv.Set = "-C -c --git-dir --work-tree --namespace --config-env --super-prefix --attr-source"
	gitHarmless     argv.Set = "-C -P --no-pager --no-optional-locks --literal-pathspecs --no-replace-objects"
	gitValued       argv.Set = "-m -F -o --message --file --output --author --grep --format --push-option --repo --exclude --exec --upload-pack --receive-pack --extcmd --contains --no-contains --merged --no-merged --points-at --sort"
	gitReads        argv.Set = "status log diff show blame annotate shortlog describe rev-parse rev-list ls-files ls-tree cat-file grep show-ref show-branch for-each-ref merge-base name-rev whatchanged count-objects check-ignore check-attr diff-tree diff-files diff-index cherry range-diff version"
	gitUnsafe       argv.Set = "--output --ext-diff --open-files-in-pager"
	gitListing      argv.Set = "-a -r -v -l -n -i --all --remotes --verbose --list --show-current --contains --no-contains --merged --no-merged --points-at --sort --format --color --no-color"
	// gitCommandKeys are the last parts of config keys whose values git runs.
	gitCommandKeys argv.Set = "pager editor sshcommand fsmonitor askpass external textconv command cmd clean smudge process program helper driver uploadpack receivepack gitproxy"
)

func gitRisks() []risk {
	const discards = "throws away uncommitted work"
	return []risk{
		{path: "reset", with: "--hard", name: "git-reset-hard", why: discards},
		{path: "clean", unless: "-n -i --dry-run --interactive", name: "git-clean", why: "deletes untracked files"},
		{path: "push", with: "-f --force --force-with-lease --mirror", operand: "+", unless: "-n --dry-run", name: "force-push", why: "overwrites history on the remote"},
		{path: "push", with: "-d --delete --prune", operand: ":", unless: "-n --dry-run", name: "remote-delete", why: "deletes a branch on the remote"},
		{path: "checkout", with: "-f --force", operand: ". ./ :/", unless: "-p --patch --ours --theirs", name: "git-discard", why: discards},
		{path: "restore", operand: ". ./ :/", unless: "-p -S --patch --staged", name: "git-discard", why: discards},
		{path: "switch", with: "-f --discard-changes", name: "git-discard", why: discards},
		{path: "stash clear", name: "git-discard", why: "throws away every stash"},
	}
}

func describeGit(f *Facts, args []argv.Word) {
	global := argv.Grammar{Valued: gitGlobalValued, InOrder: true}.Parse(args[1:])
	rest := applyGitConfig(f, global)
	if len(rest) == 0 {
		return
	}
	f.Plain, f.Shifty = slices.Concat(args[:1], rest), shifts(args[1:len(args)-len(rest)])
	valued := gitValued
	switch rest[0].Text {
	case "clean":
		valued = "-e --exclude"
	case "rebase", "difftool":
		valued += " -x"
	case "log", "diff", "show", "grep", "checkout", "switch", "restore":
		valued = "-e -G --output --grep --author"
	}
	p := argv.Grammar{Valued: valued}.Parse(rest)
	assess(f, gitRisks(), p)
	f.use(Write, p.Values("--output")...)
	f.script(p.Values("-x --exec --upload-pack --receive-pack --extcmd --open-files-in-pager")...)
	f.ReadOnly = !p.Unsure && gitOnlyReads(p) && !slices.ContainsFunc(global.Options, func(o argv.Option) bool {
		return !gitHarmless.Has(o.Name) || o.Value.Splits
	})
	switch sub, action := p.Operand(0), p.Operand(1); {
	case sub == "bisect" && action == "run" && len(rest) > 2:
		f.Inner = append(f.Inner, Inner{Args: rest[2:]})
	case sub == "submodule" && action == "foreach":
		at := slices.IndexFunc(rest, func(w argv.Word) bool { return w.Text == action })
		f.script(argv.Join(argv.Grammar{InOrder: true}.Parse(rest[at+1:]).Operands))
	case sub == "config":
		describeGitConfig(f, p)
	case sub != "grep" && len(p.Operands) > 0:
		mentionAll(f, p.Operands[1:])
	}
	if dirs := global.Values("-C"); len(dirs) > 1 {
		f.Files = nil // The sandbox judges them.
	} else if len(dirs) == 1 && len(dirs[0].Text) <= longestRepeated {
		for i, file := range f.Files {
			if !strings.HasPrefix(file.Path.Text, "/") && !strings.HasPrefix(file.Path.Text, HomeMark) {
				f.Files[i].Path.Text = dirs[0].Text + "/" + file.Path.Text
			}
		}
	}
}

func describeGitConfig(f *Facts, p argv.Parsed) {
	switch {
	case f.ReadOnly:
	case p.Has("--global"):
		f.use(Write, argv.Literal(HomeMark+"/.gitconfig"))
	case p.Has("--file"):
		f.use(Write, p.Values("--file")...)
	case !p.Has("-f --system") && slices.ContainsFunc(p.Operands[1:max(len(p.Operands)-1, 1)], runsCode):
		f.use(Write, argv.Literal(".git/config"))
	}
}

// runsCode reports whether a config key is known to make git run something.
// The sandbox judges every other key when the file is written.
func runsCode(key argv.Word) bool {
	name := strings.ToLower(key.Text)
	dot := strings.LastIndexByte(name, '.')
	return dot > 0 && (gitCommandKeys.Has(name[dot+1:]) || name == "core.hookspath" || argv.Set("alias. include. includeif. pager.").HasPrefixOf(name))
}

// HomeMark starts a path that a program finds in the home directory by itself.
const HomeMark = "\x01"

// applyGitConfig notes the commands in -c settings, and returns the subcommand
// with an alias from them expanded.
func applyGitConfig(f *Facts, global argv.Parsed) []argv.Word {
	rest := global.Operands
	aliases := map[string]argv.Word{}
	for _, option := range global.Options {
		key, value, _ := strings.Cut(option.Value.Text, "=")
		if option.Name == "--config-env" {
			value = argv.Hole
		} else if option.Name != "-c" {
			continue
		}
		key = strings.ToLower(key)
		if name, ok := strings.CutPrefix(key, "alias."); ok {
			aliases[name] = option.Value.With(value)
		} else if gitCommandKeys.Has(key[strings.LastIndexByte(key, '.')+1:]) || strings.HasPrefix(key, "pager.") {
			f.script(option.Value.With(strings.TrimPrefix(value, "!")))
		}
	}
	// Built-in subcommands win over aliases, so the name as given counts too.
	if len(rest) > 0 {
		name := strings.ToLower(rest[0].Text)
		if alias, ok := aliases[name]; ok {
			if script, shell := strings.CutPrefix(alias.Text, "!"); shell {
				f.script(alias.With(script + " " + argv.Join(rest[1:]).Text))
				return rest
			}
			command := []argv.Word{argv.Literal("git")}
			for other, value := range aliases {
				if other != name {
					command = append(command, argv.Literal("-c"), value.With("alias."+other+"="+value.Text))
				}
			}
			f.Inner = append(f.Inner, Inner{Args: slices.Concat(command, splitEnvString(alias), rest[1:])})
		}
	}
	return rest
}

func gitOnlyReads(p argv.Parsed) bool {
	sub, action := p.Operand(0), p.Operand(1)
	if p.Has(gitUnsafe) || sub == "grep" && p.Has("-O") {
		return false
	}
	switch sub {
	case "branch", "tag":
		return (len(p.Operands) == 1 || p.Has("-l --list")) &&
			!slices.ContainsFunc(p.Options, func(o argv.Option) bool { return !gitListing.Has(o.Name) })
	case "remote":
		return action == "" || action == "get-url"
	case "stash":
		return action == "list" || action == "show"
	case "worktree":
		return action == "list"
	case "submodule":
		return action == "status"
	case "reflog":
		return action == "" || action == "show"
	case "config":
		if p.Has("-e --edit --unset-all --add --replace-all --remove-section --rename-section") {
			return false
		}
		return p.Has("-l --list --get-all --get-regexp") || action == "get" || action == "list" ||
			len(p.Operands) == 2 && strings.Contains(action, ".")
	}
	return gitReads.Has(sub)
}
