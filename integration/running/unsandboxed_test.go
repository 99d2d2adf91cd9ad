//go:build linux

package running

import (
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

// noSandbox names a back end that Linux lacks.
var noSandbox = []string{"--backend", "seatbelt"}

const leave = "touch ../outside/made"

func wantMade(t *testing.T, f *harness.Fixture, want bool) {
	t.Helper()
	if f.Exists(f.InOutside("made")) != want {
		t.Fatalf("a file was made outside: %v, want %v", !want, want)
	}
	f.Control("rm", "-f", f.InOutside("made")).Run().WantExit(0)
}

func TestWithNoSandboxTheGateStillHolds(t *testing.T) {
	f := newFixture(t)
	f.Script(leave, append(noSandbox, "--mode", "bypassPermissions")...).Run().WantExit(125)
	for _, key := range []string{"failIfUnavailable", "enabled"} {
		f.Settings(`{"sandbox": {"` + key + `": false}}`)
		f.Script(leave, append(noSandbox, "--deny", "Bash(touch *)")...).Run().WantExit(126)
		f.Confine(append(noSandbox, "--mode", "plan", "--", "true")...).Run().WantExit(125)
		wantMade(t, f, false)
		f.Script(leave+"; env", noSandbox...).Run().WantExit(0).WantStderr("running with no sandbox", key).WantNoOutput(harness.Secret)
		wantMade(t, f, true)
		s := newSleeper()
		f.Script(s.String()+" & "+s.String(), append(noSandbox, "--timeout", "200ms")...).Run().WantExit(124)
		s.wantGone(t)
	}
	f.Settings(`{"sandbox": {"failIfUnavailable": false}}`)
	f.Script(leave).Run().WantFailure()
	wantMade(t, f, false)
}

func TestAnExcludedCommandCannotBeReplacedOrExtended(t *testing.T) {
	f := newFixture(t)
	const tool = "#!/bin/sh\necho \"in ${JAIL_ACTIVE:-nothing}\"\n"
	f.WriteExecutable(f.InOutside("bin/docker"), tool)
	f.WriteExecutable("docker", tool)
	f.Write("startup", leave)
	f.Setenv("PATH", f.InOutside("bin")+":/usr/bin:/bin")
	f.Settings(`{"sandbox": {"excludedCommands": ["docker"]}}`)

	f.Confine("--", "docker", "ps").Run().WantStdout("in nothing").WantStderr("excludedCommands")
	f.Script("docker ps && docker images").Run().WantStdout("in nothing")
	f.Jail("log", "--json").Run().WantStdout("RunUnsandboxed")
	for _, script := range []string{
		"docker ps; " + leave, "docker ps | " + leave, "docker $(" + leave + ")", "docker <(" + leave + ")",
		"docker ps > ../outside/made", "./docker", "PATH=. docker", "BASH_ENV=startup bash -c docker", "LD_PRELOAD=./x.so docker",
		"docker() { " + leave + "; }; docker", "docker ${a[$(" + leave + ")]}",
	} {
		f.Script(script).Run().WantNoOutput("in nothing").WantNoOutput("no sandbox")
		wantMade(t, f, false)
	}
	f.Script("docker ps").WithEnv("PATH=" + f.Workspace + ":/usr/bin:/bin").Run().WantStdout("in ").WantNoOutput("in nothing")
	f.Script("docker ps").WithEnv("BASH_ENV=" + f.Path("startup")).Run().WantStdout("in ")
	wantMade(t, f, false)
}

func TestANestedRunKeepsItsGateAndLimits(t *testing.T) {
	port := serve(t, greet)
	eachTier(t, func(t *testing.T, f *harness.Fixture) {
		nested := func(outer string, inner ...string) harness.Result {
			return f.Confine(append(append(strings.Fields(outer), "--", "jail"), inner...)...).Run()
		}
		nested("", "--report", "r.json", "--", "jail", "-c", "echo deep > file; cat file; exit 3").WantExit(3).WantExactStdout("deep\n").WantQuiet()
		if report := readReport(t, f, "r.json"); report.Backend != "nested" {
			t.Errorf("got %+v", report)
		}

		nested("", "--allow-write", f.Outside, "-c", leave).WantFailure().WantStderr("blocked write to " + f.InOutside("made"))
		wantMade(t, f, false)
		nested("--allow-write "+f.Outside, "--allow-write", f.Outside, "-c", leave).WantExit(0)
		wantMade(t, f, true)
		url := "http://127.0.0.1:" + port
		nested("", "--allow-local-port", port, "--", f.Tool("curl"), "-fsS", url).WantFailure()
		nested("--allow-local-port "+port, "--allow-local-port", port, "--", "curl", "-fsS", url).WantExit(0).WantStdout("hello")

		nested("", "--deny-write", "file", "--", "true").WantExit(125).WantStderr("inside another jail", "--deny-write file")
		nested("", "--deny-read", "file", "--", "true").WantExit(125).WantStderr("--deny-read file")
		nested("", "--mode", "plan", "--", "ls").WantExit(125).WantStderr("inside another jail")
		nested("--deny-write file", "--deny-write", "file", "--", "true").WantExit(0)
		nested("", "--deny", "Bash(rm *)", "--", "rm", "file").WantExit(126)
		nested("", "--timeout", "100ms", "--", "sleep", "600").WantExit(124)
		nested("", "doctor").WantExit(1).WantStdout("inside another jail")
	})
}
