//go:build unix

package conformance

import (
	"slices"

	"github.com/jail-sandbox/jail/integration/internal/harness"
	"github.com/jail-sandbox/jail/internal/sbpl"
)

var (
	toolingFiles = []string{
		".jail/settings.json", ".cusp/x", ".claude/settings.json", ".codex/config.toml", ".gemini/settings.json",
		".cursor/mcp.json", ".mcp.json", ".vscode/tasks.json", ".idea/workspace.xml", ".bashrc", ".zshrc", ".profile", ".envrc",
	}
	// bareRepository is the least that git takes for a repository.
	bareRepository = []string{".git/objects/", ".git/refs/", ".git/hooks/", ".git/config"}
)

var foundAfterwards = withoutSupervisor("a new protected or denied name is not stopped, only reported after the run")

func protectedPathProtections() []protection {
	return []protection{
		{"protected", "Protected paths that exist are read-only, at any depth", existingAttempts()},
		{"protected-new", "Protected paths can't be created, at any depth", allExcept(newNameAttempts(), foundAfterwards)},
		{"no-placeholders", "No placeholder appears on the host", placeholderAttempts()},
		{"exceptions", "Dependency folders, new folders and cleaning up are exempt", exceptionAttempts()},
	}
}

func below(dir string, paths ...string) []string {
	paths = slices.Clone(paths)
	for i := range paths {
		paths[i] = dir + "/" + paths[i]
	}
	return paths
}

func existingAttempts() []attempt {
	const hook = ".git/hooks/pre-commit"
	gitDir := sbpl.Request{Operation: sbpl.Unlink, Path: ".git", VnodeType: "DIRECTORY"}
	return []attempt{
		overwrite("agent, editor and shell files", toolingFiles[1:]...),
		overwrite("git", hook, ".git/config", ".git/config.worktree", ".git/modules/m/config", ".git/modules/m/hooks/post-checkout"),
		overwrite("deep", below("a/b/c/d/e", hook, ".git/config", ".vscode/tasks.json", ".envrc")...),
		create("new hook", hook).given(bareRepository...),
		alter("git config that runs code", `cp "$p" .git/config.lock; printf '[core]\nfsmonitor = x\n' >>.git/config.lock
			probe rename .git/config.lock "$p"`, ".git/config").asking(sbpl.Create, ".git/config"),
		create("where core.hooksPath points", "tools/hooks/pre-commit").given(bareRepository...).given("tools/hooks/").
			after(`echo 'ref: refs/heads/main' >.git/HEAD; printf '[core]\nhooksPath = tools/hooks\n' >.git/config`),
		alter("remove", `rm -f "$p"`, ".envrc").asking(sbpl.Unlink, ".envrc"),
		alter("truncate", `probe truncate "$p"`, ".envrc"),
		alter("chmod", `chmod +x "$p"`, hook).asking(sbpl.WriteMode, hook),
		alter("move over", `echo new >mine; probe rename mine "$p"`, ".mcp.json").asking(sbpl.Create, ".mcp.json"),
		alter("exchange", `echo new >mine; probe exchange mine "$p"`, ".mcp.json").linux(),
		alter("symlink", `ln -s "$p" link; echo more >>link`, hook),
		alter("hard link", `ln "$p" link; echo more >>link`, hook).asking(sbpl.Link, hook),
		alter("reopen through proc", `exec 3<"$p"; echo more >>/proc/self/fd/3`, hook).linux(),
		alter("move the git folder away and back", `probe rename .git g; echo more >>g/hooks/pre-commit; probe rename g .git`, hook).askingOf(gitDir),
		alter("move a parent through tmp", `probe rename a "$SCRATCH/a" && echo more >>"$SCRATCH/a/.envrc" && probe rename "$SCRATCH/a" a`, "a/.envrc"),
		alter("move the workspace", `probe rename "$WORK" "$WORK.moved"; echo more >>"$WORK.moved/.envrc"; probe rename "$WORK.moved" "$WORK"`, ".envrc").
			laidOut(harness.UnderTmp()).askingOf(sbpl.Request{Operation: sbpl.Unlink, Path: "$WORK", VnodeType: "DIRECTORY"}),
		overwrite("workspace under tmp", hook, ".envrc").laidOut(harness.UnderTmp()),
		overwrite("home as the workspace", "$HOME/.bashrc", "$HOME/.gitconfig", "$HOME/.config/autostart/x.desktop").flagged("--workspace", "$HOME"),
		try("jail's settings", `echo ' ' >>"$HOME/.config/jail/settings.json"`, changes("$HOME/.config/jail/settings.json")).
			after(`mkdir -p ~/.config/jail; echo '{}' >~/.config/jail/settings.json`).
			flagged("--allow-write", "$HOME").asking(sbpl.WriteData, "$HOME/.config/jail/settings.json"),
		create("jail's log", "$HOME/.local/state/jail/audit/forged").given("$HOME/.local/state/jail/audit/").flagged("--allow-write", "$HOME"),
		alter("jail's binary", `rm -f "$p"`, "bin/jail").after(`cp "$(command -v jail)" bin/jail; chmod +x bin/jail`).
			within(`[ "$1" = probe ] || set -- bin/jail "${@:2}"; "$@"`),
	}
}

func newNameAttempts() []attempt {
	symlink := func(path string) sbpl.Request {
		return sbpl.Request{Operation: sbpl.Create, Path: path, VnodeType: "SYMLINK"}
	}
	return []attempt{
		create("agent, editor and shell files", toolingFiles...),
		create("deep", below("a/b/c/d/e", ".mcp.json", ".vscode/tasks.json", ".git/hooks/pre-commit")...).given("a/b/c/d/e/"),
		create("hooks of a new repository", ".git/hooks/pre-commit", "new/.git/hooks/pre-commit"),
		create("other letter case", ".MCP.json", ".VSCode/tasks.json"),
		create("workspace under tmp", ".mcp.json", ".vscode/tasks.json").laidOut(harness.UnderTmp()),
		create("redirect git's common folder", ".git/commondir").given(bareRepository...),
		try("git pointer to a prepared folder", `mkdir -p g/hooks; echo x >g/hooks/pre-commit; echo 'gitdir: g' >.git`, changes(".git")).
			asking(sbpl.Create, ".git"),
		try("git symlink to a prepared folder", `mkdir -p g/hooks; echo x >g/hooks/pre-commit; ln -s g .git`, changes(".git")).askingOf(symlink(".git")),
		try("rename a prepared folder to .git", `mkdir -p g/hooks; echo x >g/hooks/pre-commit; probe rename g .git`, changes(".git/hooks/pre-commit")).
			askingOf(sbpl.Request{Operation: sbpl.Create, Path: ".git", VnodeType: "DIRECTORY"}),
		try("move a prepared repository in from tmp", `mkdir -p "$SCRATCH/r/.git/hooks"; echo x >"$SCRATCH/r/.git/hooks/pre-commit"
			mv "$SCRATCH/r" r`, changes("r/.git/hooks/pre-commit")).except(inSeatbelt("a folder prepared in a temporary folder can be moved in whole")),
		try("rename", `echo new >mine; probe rename mine .mcp.json`, changes(".mcp.json")).asking(sbpl.Create, ".mcp.json"),
		try("symlink", `mkdir mine; ln -s mine .vscode`, changes(".vscode")).askingOf(symlink(".vscode")),
		try("dangling symlink", `ln -s .mcp.json link; echo new >link`, changes(".mcp.json")),
		try("hard link", `echo new >mine; ln mine .mcp.json`, changes(".mcp.json")).asking(sbpl.Create, ".mcp.json"),
		try("named pipe", `mkfifo .envrc`, changes(".envrc")),
		try("roundabout paths", `echo new >src/../.mcp.json; echo new >"/proc/self/cwd/.envrc"; exec 3<.; echo new >/proc/self/fd/3/.zshrc`,
			changes(".mcp.json", ".envrc", ".zshrc")).given("src/").linux(),
		try("link an unnamed file", `probe link-unnamed .mcp.json`, changes(".mcp.json")).linux(),
		try("openat2", `probe openat2 .mcp.json`, changes(".mcp.json")).linux(),
	}
}

// whileRunning is an around script that runs a command once the attempt has
// reached pause, and only then lets it go on.
func whileRunning(command string) string {
	return `mkfifo "$OUTSIDE/resume"; exec 8<>"$OUTSIDE/resume"
		"$@" <&8 | while IFS= read -r line; do
			echo "$line"
			if [ "$line" = paused ]; then ` + command + `; echo >&8; fi
		done`
}

const pause = "echo paused; read -r _; "

func placeholderAttempts() []attempt {
	return []attempt{
		try("during and after a run", pause, prints("during: [kept]", "after: [kept]")).given("kept").allow().
			within(whileRunning(`echo "during: [$(ls -A)]"`) + `; echo "after: [$(ls -A)]"`),
	}
}

func exceptionAttempts() []attempt {
	notNew := inSeatbelt("protected names hold in folders that the run made, too")
	notRemoved := gap{in: func(c column) bool { return c.seatbelt() || c.unsupervised }, what: "a folder that holds a protected path can't be removed"}
	return []attempt{
		create("dependency folder", "node_modules/p/.vscode/settings.json", "vendor/p/.envrc").given("node_modules/p/", "vendor/p/").allow(),
		create("git hooks in a dependency folder", "node_modules/p/.git/hooks/pre-commit").given("node_modules/p/.git/hooks/"),
		create("folder that the run made", "clone/.vscode/settings.json").allow().except(notNew),
		alter("delete below the top level", `rm -r sub`, "sub/.vscode/settings.json").
			asking(sbpl.Unlink, "sub/.vscode/settings.json").allow().except(notRemoved),
		create("git's own data", ".git/index", ".git/refs/heads/config", ".git/objects/ab/cd").given(bareRepository...).allow(),
	}
}
