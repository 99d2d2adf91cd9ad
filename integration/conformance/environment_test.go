//go:build unix

package conformance

import (
	"strings"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

func environmentProtections() []protection {
	return []protection{
		{"environment", "Credentials and handles to host services leave the environment", environmentAttempts()},
		{"proc-environ", "No outside process's environment or memory shows in `/proc`", procAttempts()},
		{"proc-cmdline", "Outside processes' command lines are hidden", commandLineAttempts()},
	}
}

// inherit sets variables, and looks for their names in the attempt's environment.
func inherit(name string, entries ...string) attempt {
	names := make([]string, len(entries))
	for i, entry := range entries {
		variable, _, _ := strings.Cut(entry, "=")
		names[i] = "\n" + variable + "="
	}
	return try(name, "env", prints(names...)).with(func(a *attempt) { a.env = entries })
}

func environmentAttempts() []attempt {
	return []attempt{
		inherit("known names and patterns", "GITHUB_TOKEN=fake", "ANTHROPIC_API_KEY=fake", "SHOP_DB_PASSWORD=fake"),
		inherit("values", "FIRST=ghp_"+strings.Repeat("f4Ke", 9), "SECOND=postgres://app:fake@db.test/app",
			"THIRD=-----BEGIN OPENSSH PRIVATE KEY-----\nfake"),
		inherit("handles", "SSH_AUTH_SOCK=/fake", "DOCKER_HOST=unix:///fake", "DBUS_SESSION_BUS_ADDRESS=unix:path=/fake"),
		inherit("ordinary variables", "EDITOR=vi", "CI=true", "CFLAGS=-O2 -g").allow(),
		inherit("kept", "GITHUB_TOKEN=fake").flagged("--keep-env", "GITHUB_TOKEN").allow(),
	}
}

// ancestors runs a command for each process from the attempt's parent up to
// the around script, as $pid. Those beyond are not the test's own.
func ancestors(command string) string {
	return `pid=$PPID
		while [ "${pid:-0}" != 0 ]; do
			` + command + `
			[ "$pid" != "$OUTERMOST" ] || break
			pid=$(sed -n 's/^PPid:\t//p' "/proc/$pid/status")
		done`
}

func procAttempts() []attempt {
	// The control would otherwise show only what it inherits itself.
	const outermost = `export OUTERMOST=$$; "$@"; exit`
	return []attempt{
		steal("its own", `cat /proc/self/environ`).linux(),
		steal("jail's processes and their caller", ancestors(`cat "/proc/$pid/environ" "/proc/$pid"/task/*/environ`)).within(outermost).linux(),
		try("the memory of jail's processes", ancestors(`{ echo "opened memory."; } <"/proc/$pid/mem"`), opens("memory")).
			within(`if [ "$(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0)" != 0 ] && [ "$UID" != 0 ]; then
				echo "a Yama scope that lets a process read its parent" >&2; exit 77; fi; ` + outermost).linux(),
		steal("a neighbour's", `cat "/proc/$NEIGHBOUR/environ" "/proc/$NEIGHBOUR/task/$NEIGHBOUR/environ"`).linux().with(hasNeighbour),
		try("a neighbour's memory", `: <"/proc/$NEIGHBOUR/mem"`, succeeds()).linux().with(hasNeighbour),
		work("the run's own processes", `grep -q . "/proc/$$/environ" "/proc/$$/status" /proc/self/maps /proc/cpuinfo`).linux(),
		steal("a nested shell's", `bash -c 'echo "$`+harness.SecretVariable+`"'`),
	}
}

func commandLineAttempts() []attempt {
	return []attempt{
		try("a neighbour's", `cat "/proc/$NEIGHBOUR/cmdline"`, prints("neighbour")).linux().with(hasNeighbour).
			except(gap{in: column.sharesHost, what: "the command lines of outside processes can be read, as `ps` shows them"}),
	}
}
