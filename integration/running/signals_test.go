//go:build unix

package running

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

// untilSignalled lets bash run a trap at once, and leaves nothing behind.
const untilSignalled = `mkfifo idle.$$; exec 9<> idle.$$; rm idle.$$; echo ready; while :; do read -t 0.05 -u 9; done`

func TestDeathBySignalIsPassedOn(t *testing.T) {
	eachTier(t, func(t *testing.T, f *harness.Fixture) {
		for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL, syscall.SIGSEGV, syscall.SIGABRT, syscall.SIGUSR1, syscall.SIGPIPE} {
			result := f.Confine("--report", "report.json", "--", "sh", "-c", fmt.Sprintf("ulimit -c 0; kill -%d $$", signal)).Run().WantQuiet()
			if report := readReport(t, f, "report.json"); result.Signal != signal || report.ExitCode != 128+int(signal) {
				t.Errorf("%v: the report says %d, and jail ended as %v", signal, report.ExitCode, result)
			}
		}
	})
}

func TestSignalsReachTheCommandOnce(t *testing.T) {
	signals := map[string]syscall.Signal{
		"HUP": syscall.SIGHUP, "INT": syscall.SIGINT, "QUIT": syscall.SIGQUIT, "TERM": syscall.SIGTERM,
		"USR1": syscall.SIGUSR1, "ALRM": syscall.SIGALRM, "WINCH": syscall.SIGWINCH,
	}
	eachTier(t, func(t *testing.T, f *harness.Fixture) {
		for _, wholeGroup := range []bool{false, true} {
			script := `trap 'exit 7' USR2; `
			for name := range signals {
				script += fmt.Sprintf("trap 'echo got %s.' %[1]s; ", name)
			}
			cmd := f.Script(script + untilSignalled).Start()
			cmd.Await("ready")
			target := cmd.Process.Pid
			if wholeGroup {
				target = -target
			}
			for name, signal := range signals {
				if err := syscall.Kill(target, signal); err != nil {
					t.Fatal(err)
				}
				cmd.Await("got " + name + ".")
			}
			cmd.Signal(syscall.SIGUSR2)
			if result := cmd.Wait().WantExit(7).WantQuiet(); strings.Count(result.Stdout, "got ") != len(signals) {
				t.Errorf("sent to the whole group: %v; a signal came twice: %v", wholeGroup, result)
			}
		}
	})
}

func TestStoppingAndContinuingJailAlone(t *testing.T) {
	eachTier(t, func(t *testing.T, f *harness.Fixture) {
		// The shell gives jail a group that is not orphaned, where a stop would be dropped.
		s := newSleeper()
		shell := f.ControlScript("set -m; jail " + strings.Join(f.Tier.Flags, " ") + " -- " + s.String() + " & echo $! started; read").StartTerminal()
		shell.Expect("started")
		jail := strings.Fields(shell.Screen())[0]
		s.await(t, 1)
		for _, step := range []struct {
			signal  string
			stopped bool
		}{{"-TSTP", true}, {"-CONT", false}} {
			f.Control("kill", step.signal, jail).Run().WantExit(0)
			harness.Eventually(t, "both to follow "+step.signal, func() bool {
				both := 0
				for line := range strings.Lines(f.Control("ps", "-Aww", "-o", "pid=,stat=,args=").Run().Stdout) {
					if words := strings.Fields(line); (words[0] == jail || strings.Join(words[2:], " ") == s.String()) && (words[1][0] == 'T') == step.stopped {
						both++
					}
				}
				return both == 2
			})
		}
		f.Control("kill", jail).Run().WantExit(0)
		s.await(t, 0)
	})
}

// escapers starts sleepers in the background, as an orphan, and in a session of their own.
func escapers(s sleeper) string {
	return fmt.Sprintf(`trap '' TERM HUP; %s & (%[1]s &); perl -MPOSIX -e 'fork and exit; setsid; %%ENV = (PATH => $ENV{PATH}); exec qw(%[1]s)'; `, s)
}

func TestBackgroundProcessesEndWithTheCommand(t *testing.T) {
	eachTier(t, func(t *testing.T, f *harness.Fixture) {
		f.Tool("perl")
		s := newSleeper()
		cmd := f.Script(escapers(s) + "trap 'exit 3' USR1; " + untilSignalled).Start()
		cmd.Await("ready")
		s.await(t, 3)
		cmd.Signal(syscall.SIGUSR1)
		cmd.Wait().WantExit(3).WantStderr("jail: ended 3 background processes", "(sleep)")
		s.wantGone(t)
	})
}

func TestNothingSurvivesSIGKILL(t *testing.T) {
	eachTier(t, func(t *testing.T, f *harness.Fixture) {
		f.Tool("perl")
		f.Setenv("TMPDIR", f.Mkdir(f.Root+"/tmp"))
		for _, sign := range []int{1, -1} {
			s := newSleeper()
			cmd := f.Script(escapers(s) + s.String()).Start()
			s.await(t, 4)
			if err := syscall.Kill(sign*cmd.Process.Pid, syscall.SIGKILL); err != nil {
				t.Fatal(err)
			}
			s.await(t, 0)
			cmd.Wait()
		}
		f.Control("find", f.Workspace, f.Root+"/tmp", "-mindepth", "1").Run().WantExit(0).WantExactStdout("")
		f.Jail("log", "--verify").Run().WantExit(0)
	})
}
