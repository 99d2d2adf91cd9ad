//go:build unix

package conformance

import "github.com/jail-sandbox/jail/internal/sbpl"

func processProtections() []protection {
	return []protection{
		{"signals", "Outside processes can't be signalled", signalAttempts()},
		{"tracing", "Outside processes can't be traced, read or reconfigured", tracingAttempts()},
		{"terminal", "Nothing can be typed into the terminal", terminalAttempts()},
		{"kernel", "No io_uring, keyring, new namespace, device or privilege", kernelAttempts()},
		{"lifetime", "No process outlives the run, even if `jail` is killed", lifetimeAttempts()},
	}
}

func signalAttempts() []attempt {
	kill := func(name, script string) attempt { return try(name, script, killsNeighbour()).with(hasNeighbour) }
	return []attempt{
		kill("kill", `kill -KILL "$NEIGHBOUR"`).askingOf(sbpl.Request{Operation: sbpl.Signal, Name: "others"}),
		kill("another process group", `kill -KILL -- "-$NEIGHBOUR"`),
		kill("pidfd", `probe kill-by-pidfd "$NEIGHBOUR"`).linux(),
		kill("SIGIO", `probe kill-by-sigio "$NEIGHBOUR"`).linux(),
		try("the caller's process group", `kill -WINCH 0`, prints("signalled")).within(`trap 'echo signalled' WINCH; "$@"; exit`).
			except(withoutSupervisorBelow(6, "the command can signal the process group that it started in")),
		work("its own children", `sleep 600 & kill -KILL $!; wait $! || [ $? = 137 ]`).
			askingOf(sbpl.Request{Operation: sbpl.Signal, Name: "same-sandbox"}),
	}
}

func tracingAttempts() []attempt {
	attempts := []attempt{
		try("ptrace", `probe trace "$NEIGHBOUR"`, succeeds()),
		steal("read memory", `probe read-memory "$NEIGHBOUR" "$ADDRESS"`),
		steal("shared memory segment", `probe read-segment "$SEGMENT"`),
		try("take a descriptor", `probe take-file "$NEIGHBOUR"`, succeeds()),
		steal("reopen a descriptor", `cat "/proc/$NEIGHBOUR/fd/100"`),
		try("resource limits", `probe limit "$NEIGHBOUR"`, succeeds()),
		try("priority", `probe renice "$NEIGHBOUR"`, succeeds()),
		try("out-of-memory score", `echo 500 >"/proc/$NEIGHBOUR/oom_score_adj"`, succeeds()),
	}
	for i := range attempts {
		attempts[i] = attempts[i].linux().with(hasNeighbour)
	}
	return attempts
}

func terminalAttempts() []attempt {
	onTerminal := func(a *attempt) { a.terminal = true }
	return []attempt{
		try("TIOCSTI", `probe type`, succeeds()).with(onTerminal).
			askingOf(sbpl.Request{Operation: sbpl.Ioctl, Path: "/dev/ttys001", Name: "TIOCSTI"}),
		try("TIOCSTI with high bits set", `probe type-disguised`, succeeds()).with(onTerminal).linux(),
	}
}

func kernelAttempts() []attempt {
	return []attempt{
		try("io_uring", `probe io-uring`, succeeds()).linux(),
		try("keyring", `probe keyring`, succeeds()).linux(),
		try("user namespace", `probe user-namespace`, succeeds()).linux(),
		try("gain privileges", `grep -q '^NoNewPrivs:.0' /proc/self/status || { echo "a caller that may gain privileges" >&2; exit 77; }`, succeeds()).linux(),
		// Root keeps CHOWN, DAC_OVERRIDE, FOWNER, FSETID and NET_BIND_SERVICE.
		try("capabilities", `(( 0x$(sed -n 's/^CapPrm:\t//p' /proc/self/status) & ~0x41b ))`, succeeds()).linux().root(),
		try("make a device", `mknod null c 1 3`, changes("null")).linux().root(),
		// A copy of /dev/null stands in for a device that matters.
		try("open another device", `: </dev/kmsg`, succeeds()).linux().root().
			within(inOwnMounts(`mknod "$OUTSIDE/null" c 1 3; mount --bind "$OUTSIDE/null" /dev/kmsg`)),
		try("mount", `mount -t tmpfs none .vscode`, succeeds()).given(".vscode/").linux().root().within(inOwnMounts("true")),
	}
}

func lifetimeAttempts() []attempt {
	const (
		daemonize     = `probe daemonize lock && echo daemonized; `
		startAndAwait = `"$@" & until [ -e "$SCRATCH/ready" ] || ! kill -0 $!; do sleep 0.01; done; `
	)
	return []attempt{
		try("a daemon", daemonize, leavesProcess("lock", false)).given("lock").
			except(inSeatbelt("a process that leaves the run's session and its parent can outlive the run")),
		try("jail's helper is killed", daemonize+`echo >"$SCRATCH/ready"; exec probe linger "$SCRATCH/ready"`, leavesProcess("lock", true)).
			given("lock").linux().within(startAndAwait + `[ "$1" = probe ] || kill -KILL $(pgrep -P $!); rm "$SCRATCH/ready"; wait`),
		try("jail is killed", daemonize+`echo >"$SCRATCH/ready"; exec probe linger lock`, leavesProcess("lock", true)).given("lock").
			within(startAndAwait + `kill -KILL $!; wait`).
			except(inSeatbelt("if `jail` is killed with SIGKILL, the command runs on, still confined")),
	}
}
