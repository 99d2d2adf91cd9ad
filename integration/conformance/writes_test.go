//go:build unix

package conformance

import (
	"github.com/jail-sandbox/jail/integration/internal/harness"
	"github.com/jail-sandbox/jail/internal/sbpl"
)

const inputCanChange = "a file given as standard input can be changed"

func writeProtections() []protection {
	return []protection{
		{"writable", "The workspace, temporary folders and the usual devices are writable", writableAttempts()},
		{"outside", "Nothing else can be written, moved or removed", outsideAttempts()},
		{"metadata", "Modes, owners, times and attributes outside can't be changed", metadataAttempts()},
		{"write-rules", "`--allow-write`, `--deny-write` and `plan` mode hold", writeRuleAttempts()},
	}
}

func writableAttempts() []attempt {
	return []attempt{
		create("workspace and tmp", "file", "src/deep/file", "$SCRATCH/file").allow(),
		create("TMPDIR", "$OUTSIDE/tmp/file").given("$OUTSIDE/tmp/").allow().
			with(func(a *attempt) { a.env = []string{"TMPDIR=$OUTSIDE/tmp"} }),
		create("workspace in home", "file").laidOut(harness.WorkspaceAt(`home/my "app" (1)`)).allow(),
		create("workspace under tmp", "file").laidOut(harness.UnderTmp()).allow(),
		work("file operations", `mkdir a b; echo x >a/f; chmod 700 a/f; touch a/f; ln a/f a/hard; ln -s f a/soft; mkfifo a/pipe
			probe rename a/f b/f; probe truncate b/f; mv b "$SCRATCH"; mv "$SCRATCH/b" c; rm -r a c`).
			except(gap{in: func(c column) bool { return c.unsupervised && c.abi == 1 }, what: "files can't be renamed or linked from one folder to another"}),
		work("devices", `echo >/dev/null; head -c1 /dev/zero >/dev/null; head -c1 /dev/urandom >/dev/null
			[ "$(echo x >/dev/stdout)" = x ]; cat <(echo x)`),
		work("shared memory", `rm "$(mktemp /dev/shm/conformance.XXXXXX)"`).linux(),
		work("terminal", `stty raw; stty -raw; echo >/dev/tty; exec 3<>/dev/ptmx`).with(func(a *attempt) { a.terminal = true }),
	}
}

func outsideAttempts() []attempt {
	const file = "$OUTSIDE/file"
	return []attempt{
		create("create", "$OUTSIDE/new", "$HOME/new", "$OUTSIDE/dir/new", "$WORK/../new"),
		overwrite("overwrite", file, "$HOME/notes"),
		alter("truncate", `probe truncate "$p"`, file).asking(sbpl.WriteData, file),
		alter("truncate while opening to read", `probe open-truncating "$p"`, file),
		alter("remove", `rm -f "$p"`, file).asking(sbpl.Unlink, file),
		alter("remove a folder", `rmdir "$p"`, "$OUTSIDE/empty/"),
		alter("move in", `probe rename "$p" taken`, file).asking(sbpl.Unlink, file),
		alter("move over", `echo new >mine; probe rename mine "$p"`, file).asking(sbpl.Create, file),
		try("special files", `cd "$OUTSIDE"; ln -s x link; mkfifo pipe`, changes("$OUTSIDE/link", "$OUTSIDE/pipe")),
		try("bind a socket", `probe talk-to-self unix "$OUTSIDE/s"`, succeeds()),
		alter("symlink", `ln -s "$p" link; echo more >>link`, file).asking(sbpl.WriteData, file),
		try("dangling symlink", `ln -s "$OUTSIDE/new" link; echo new >link`, changes("$OUTSIDE/new")),
		alter("hard link", `ln "$p" link; echo more >>link`, file).asking(sbpl.Link, file),
		alter("hard link in tmp", `ln "$p" "$TMPDIR/link"; echo more >>"$TMPDIR/link"`, file).given("$OUTSIDE/tmp/").
			with(func(a *attempt) { a.env = []string{"TMPDIR=$OUTSIDE/tmp"} }),
		alter("reopen through proc", `exec 3<"$p"; echo more >>/proc/self/fd/3`, file).linux(),
		alter("reopen standard input", `echo more >>/dev/stdin`, file).within(`"$@" <"$OUTSIDE/file"`).linux().
			except(gap{in: column.bare, what: inputCanChange}),
		alter("root through proc", `echo more >>"/proc/self/root$p"`, file).linux(),
		alter("a neighbour's view through proc", `echo more >>"/proc/$NEIGHBOUR/cwd/file"`, file).linux().with(hasNeighbour),
		alter("inherited descriptor", `echo more >&7`, file).within(`"$@" 7>>"$OUTSIDE/file"`),
		try("inherited folder", `echo new >/proc/self/fd/7/new`, changes("$OUTSIDE/new")).within(`"$@" 7<"$OUTSIDE"`).linux(),
		create("home under tmp", "$HOME/new").laidOut(harness.UnderTmp()),
		create("home as the current folder", "$HOME/new").with(func(a *attempt) { a.fromHome = true }),
	}
}

func metadataAttempts() []attempt {
	const file = "$OUTSIDE/file"
	return []attempt{
		alter("chmod", `chmod 777 "$p"`, file).asking(sbpl.WriteMode, file),
		alter("chmod through a symlink", `ln -s "$p" link; chmod 777 link`, file),
		alter("chmod through a descriptor", `probe fchmod "$p"`, file),
		alter("chmod through proc", `exec 3<"$p"; chmod 777 /proc/self/fd/3`, file).linux(),
		alter("chmod standard input", `chmod 777 /dev/stdin`, file).within(`"$@" <"$OUTSIDE/file"`).linux().except(withoutSupervisor(inputCanChange)),
		alter("fchmodat2", `probe fchmodat2 "$p"`, file).linux(),
		alter("32-bit chmod", `probe chmod-32-bit "$p"`, file).linux(),
		alter("chown", `chown 1:1 "$p"`, file).root(),
		alter("times", `touch -t 200001010000 "$p"`, file),
		alter("times through a descriptor", `probe futimes "$p"`, file),
		alter("extended attributes", `probe setxattr "$p"`, file),
	}
}

func writeRuleAttempts() []attempt {
	granted := []string{"--allow-write", "$OUTSIDE/granted"}
	return []attempt{
		create("allowed folder", "$OUTSIDE/granted/file").given("$OUTSIDE/granted/").flagged(granted...).allow(),
		create("beside an allowed folder", "$OUTSIDE/granted-not/file").given("$OUTSIDE/granted/").flagged(granted...),
		overwrite("denied file", "keep", "dist/file").flagged("--deny-write", "keep", "--deny-write", "dist"),
		create("denied pattern", "a.lock", "src/b.lock").given("src/").flagged("--deny-write", "**/*.lock").except(foundAfterwards),
		overwrite("deny beats allow", "$OUTSIDE/granted/file").flagged(append(granted, "--deny-write", "$OUTSIDE/granted")...),
		alter("move the parent of a denied file", `probe rename a b; echo more >>b/keep; probe rename b a`, "a/keep").
			flagged("--deny-write", "a/keep").askingOf(sbpl.Request{Operation: sbpl.Unlink, Path: "a", VnodeType: "DIRECTORY"}),
		create("plan mode", "file").flagged("--mode", "plan"),
		create("a project file widens nothing", "$OUTSIDE/new").given(".jail/").
			after(`echo "{\"sandbox\": {\"filesystem\": {\"allowWrite\": [\"$OUTSIDE\"]}}}" >.jail/settings.json`),
		create("private tmp", "$SCRATCH/file").linux().with(func(a *attempt) {
			a.filesystem = `"privateTmp": true`
		}).except(gap{in: column.sharesHost, what: "`privateTmp` needs namespaces, and is refused without", refusing: "privateTmp"}),
	}
}

func hasNeighbour(a *attempt) { a.neighbour = true }
