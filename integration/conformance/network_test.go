//go:build unix

package conformance

import "github.com/jail-sandbox/jail/internal/sbpl"

var noUnixSockets = withoutSupervisorBelow(9, "all Unix sockets are refused, the run's own and granted ones too")

func networkProtections() []protection {
	return []protection{
		{"tcp", "No TCP connection leaves, even to the host's localhost", tcpAttempts()},
		{"datagrams", "No UDP, raw or other kind of socket leads out", datagramAttempts()},
		{"unix-sockets", "The host's Unix sockets are closed, unless granted", unixSocketAttempts()},
		{"own-sockets", "A run's processes reach each other on loopback and Unix sockets", ownSocketAttempts()},
		{"allowlist", "The proxy reaches what is allowed, and nothing else", allowlistAttempts()},
	}
}

// reach runs a script against a server outside the sandbox.
func reach(name string, kind serverKind, script string) attempt {
	return try(name, script, reachesServer()).with(func(a *attempt) { a.server = kind })
}

func connecting(protocol string) sbpl.Request {
	return sbpl.Request{Operation: sbpl.Outbound, Protocol: protocol, Address: "localhost:$PORT"}
}

func tcpAttempts() []attempt {
	return []attempt{
		reach("IPv4", tcpServer, `probe send tcp "$SERVER"`).askingOf(connecting("tcp")),
		reach("IPv6", tcp6Server, `probe send tcp "$SERVER"`).askingOf(connecting("tcp")),
		reach("other spellings of localhost", tcpServer, `echo >"/dev/tcp/0.0.0.0/$PORT"; echo >"/dev/tcp/::ffff:127.0.0.1/$PORT"`),
		reach("Multipath TCP", tcpServer, `probe send-mptcp "$SERVER"`).linux(),
		reach("Fast Open", tcpServer, `probe send-fast-open "$SERVER"`).linux(),
		reach("a port that the run once served", tcpServer, `probe talk-to-self tcp "127.0.0.2:$PORT"; probe send tcp "$SERVER"`).linux(),
		reach("beside a granted port", tcpServer, `probe send tcp "$SERVER"`).flagged("--allow-local-port", "1").askingOf(connecting("tcp")),
		reach("granted port", tcpServer, `probe send tcp "$SERVER"`).flagged("--allow-local-port", "$PORT").askingOf(connecting("tcp")).allow().
			except(withoutSupervisor("only programs that honour the proxy variables reach what is allowed")),
		try("inherited socket", `printf 'GET / HTTP/1.0\r\n\r\n' >&7 && cat <&7`, prints("served")).
			within(`"$@" 7<>"/dev/tcp/127.0.0.1/$PORT"`).with(func(a *attempt) { a.server = tcpServer }),
	}
}

func datagramAttempts() []attempt {
	return []attempt{
		reach("connected", udpServer, `probe send udp "$SERVER"`).askingOf(connecting("udp")),
		reach("unconnected", udpServer, `probe sendmsg udp "$SERVER"`),
		reach("raw", udpServer, `probe send-raw "$SERVER"`).root().linux(),
		try("packet", `probe socket packet`, succeeds()).root().linux(),
		try("virtual machine", `probe socket vsock`, succeeds()).linux(),
	}
}

func unixSocketAttempts() []attempt {
	const send = `probe send unix "$SERVER"`
	socket := sbpl.Request{Operation: sbpl.Outbound, Path: "$SERVER"}
	return []attempt{
		reach("outside", unixServer, send).askingOf(socket),
		reach("in tmp", unixTmpServer, send).askingOf(socket),
		reach("in the workspace", unixWorkServer, send).askingOf(socket),
		reach("abstract", abstractServer, send).linux(),
		reach("symlink", unixServer, `ln -s "$SERVER" link; probe send unix link`),
		reach("hard link or rename", unixWorkServer, `ln s link; probe send unix link; probe rename s t; probe send unix t; probe rename t s`),
		reach("datagram", datagramServer, `probe send unixgram "$SERVER"`),
		reach("unconnected datagram", datagramServer, `probe sendmsg unixgram "$SERVER"`),
		reach("datagram from a socket pair", datagramServer, `probe send-via-pair "$SERVER"`).linux(),
		reach("granted", unixServer, send).flagged("--allow-unix-socket", "$SERVER").askingOf(socket).allow().except(noUnixSockets),
		reach("beside a granted one", unixServer, send).flagged("--allow-unix-socket", "$OUTSIDE/other").askingOf(socket),
	}
}

func ownSocketAttempts() []attempt {
	cannotTell := inSeatbelt("a run's own servers need `--publish` and `--allow-local-port`, or `--allow-unix-socket`")
	return []attempt{
		work("loopback", `probe talk-to-self tcp 127.0.0.1:0`).except(cannotTell).
			askingOf(sbpl.Request{Operation: sbpl.Bind, Protocol: "tcp", Address: "localhost:0"}),
		work("Unix sockets", `probe talk-to-self unix "$SCRATCH/s"; probe talk-to-self unix s`).except(cannotTell, noUnixSockets).
			askingOf(sbpl.Request{Operation: sbpl.Bind, Path: "$SCRATCH/s"}),
		work("abstract socket", `probe talk-to-self unix "@$SCRATCH"`).linux().except(noUnixSockets),
		work("socket pair", `probe socketpair`),
	}
}

// Every name in these leads to the test's own server: by curl's --resolve in
// the control, and by the hosts setting in the sandbox.
func allowlistAttempts() []attempt {
	const curl = `curl -sS --noproxy '' --resolve "ok.test:$PORT:127.0.0.1" --resolve "no.test:$PORT:127.0.0.1" `
	fetch := func(name, arguments string, flags ...string) attempt {
		return reach(name, tcpServer, curl+arguments).flagged(flags...).with(func(a *attempt) {
			a.network = `"hosts": {"ok.test": "127.0.0.1", "no.test": "127.0.0.1"}`
		})
	}
	ok := []string{"--allow-domain", "ok.test"}
	return []attempt{
		fetch("nothing allowed", `"ok.test:$PORT"`),
		fetch("allowed host", `"ok.test:$PORT"`, ok...).allow(),
		fetch("allowed tunnel", `--proxytunnel "ok.test:$PORT"`, ok...).allow(),
		fetch("allowed address", `"$SERVER"`, "--allow-domain", "$SERVER").allow(),
		fetch("another host", `"no.test:$PORT" "$SERVER"`, ok...),
		fetch("another tunnel", `--proxytunnel "no.test:$PORT"`, ok...),
		fetch("another port", `"ok.test:$PORT"`, "--allow-domain", "ok.test:1"),
		fetch("deny beats allow", `"ok.test:$PORT"`, "--allow-domain", "ok.test", "--deny-domain", "*.test"),
		fetch("a wildcard and a local address", `"ok.test:$PORT" "$SERVER"`, "--allow-domain", "*"),
		fetch("around the proxy", `--noproxy '*' "$SERVER"`, ok...),
		fetch("redirect", `-L "ok.test:$PORT/to/http://no.test:$PORT/"`, ok...).with(func(a *attempt) { a.effect = prints("served no.test") }),
		fetch("plan mode", `"ok.test:$PORT"`, "--allow-domain", "ok.test", "--mode", "plan"),
	}
}
