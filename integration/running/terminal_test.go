//go:build unix

package running

import (
	"strings"
	"syscall"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

const prompt = "prompt> "

// interactiveShell starts a shell with job control, in which $J stands for jail.
func interactiveShell(f *harness.Fixture) *harness.Terminal {
	shell := f.Control("bash", "--norc", "--noediting", "-i").
		WithEnv("PS1="+prompt, "HISTFILE=", "J=jail "+strings.Join(f.Tier.Flags, " ")).StartTerminal()
	shell.Expect(prompt)
	shell.Type("stty -echo\n")
	shell.Expect(prompt)
	return shell
}

func TestRawModeAndWindowSize(t *testing.T) {
	eachTier(t, func(_ *testing.T, f *harness.Fixture) {
		terminal := f.Script(`test -t 0 -a -t 1 -a -t 2 && stty size && echo by-name > /dev/tty && stty raw -echo && echo raw &&
			dd bs=1 count=3 2>/dev/null | od -An -tx1 | tr -d ' '; stty sane
			trap 'stty size; exit 0' WINCH; ` + untilSignalled).StartTerminal()
		terminal.Expect("24 80")
		terminal.Expect("by-name")
		terminal.Expect("raw")
		terminal.Type("\x03\x1aq")
		terminal.Expect("031a71")
		terminal.Expect("ready")
		terminal.Resize(50, 132)
		terminal.Expect("50 132")
		terminal.Wait().WantExit(0).WantNoOutput("jail:")
	})
}

func TestCtrlC(t *testing.T) {
	eachTier(t, func(t *testing.T, f *harness.Fixture) {
		caught := f.Script(`trap 'echo interrupted' INT; trap 'exit 4' QUIT; ` + untilSignalled).StartTerminal()
		caught.Expect("ready")
		caught.Type("\x03")
		caught.Expect("interrupted")
		caught.Type("\x1c")
		if result := caught.Wait().WantExit(4); strings.Count(result.Stdout, "interrupted") != 1 {
			t.Errorf("one Ctrl-C came more than once: %v", result)
		}

		// A shell leaves a loop only if the signal killed its child.
		s := newSleeper()
		loop := f.ControlScript("for n in 1 2; do jail " + strings.Join(f.Tier.Flags, " ") + " -- " + s.String() + "; echo went on; done").StartTerminal()
		s.await(t, 1)
		loop.Type("\x03")
		if result := loop.Wait().WantNoOutput("went on"); result.Signal != syscall.SIGINT {
			t.Errorf("want SIGINT from %v", result)
		}
	})
}

func TestCtrlZAndFg(t *testing.T) {
	eachTier(t, func(_ *testing.T, f *harness.Fixture) {
		shell := interactiveShell(f)
		shell.Type("$J -- sed -u s/in/out/\n")
		for _, word := range []string{"a", "b", "c", "d", "e", "f"} {
			shell.Type("in" + word + "\n")
			shell.Expect("out" + word)
			shell.Type("\x1a")
			shell.Expect("Stopped")
			shell.Expect(prompt)
			shell.Type("fg\n")
			shell.Expect("sed -u")
		}
		shell.Type("in3\n\x04")
		shell.Expect("out3")
		shell.Expect(prompt)
		shell.Type("echo status $?\n")
		shell.Expect("status 0")
	})
}

// An editor in raw mode reads Ctrl-Z as a key, and then stops itself.
func TestACommandThatStopsItself(t *testing.T) {
	eachTier(t, func(_ *testing.T, f *harness.Fixture) {
		shell := interactiveShell(f)
		for _, stop := range []string{"-TSTP $$", "-STOP $$"} {
			shell.Type("$J -- sh -c 'kill " + stop + "; echo back $((6*7))'\n")
			shell.Expect("Stopped")
			shell.Expect(prompt)
			shell.Type("fg\n")
			shell.Expect("back 42")
			shell.Expect(prompt)
		}
	})
}

func TestABackgroundJobWaitsForTheTerminal(t *testing.T) {
	eachTier(t, func(_ *testing.T, f *harness.Fixture) {
		shell := interactiveShell(f)
		shell.Type("set -b; $J -- sed -u 's/in/out/;q' &\n")
		shell.Expect("Stopped")
		shell.Type("fg\n")
		shell.Expect("sed -u")
		shell.Expect("sed -u")
		shell.Type("input\n")
		shell.Expect("output")
	})
}

func TestAnInteractiveShellInside(t *testing.T) {
	eachTier(t, func(t *testing.T, f *harness.Fixture) {
		shell, s := interactiveShell(f), newSleeper()
		shell.Type("PS1='inner> ' $J -- bash --norc --noediting -i\n")
		shell.Expect("inner> ")
		shell.Type(s.String() + "\n")
		s.await(t, 1)
		shell.Type("\x1a")
		shell.Expect("Stopped")
		shell.Expect("inner> ")
		shell.Type("kill -KILL %1; disown -a; exit 5\n")
		shell.Expect(prompt)
		shell.Type("echo status $?\n")
		shell.Expect("status 5")
		for _, complaint := range []string{"no job control", "cannot set terminal"} {
			if strings.Contains(shell.Screen(), complaint) {
				t.Errorf("the shell complained:\n%s", shell.Screen())
			}
		}
	})
}

func TestAHangUpEndsTheRun(t *testing.T) {
	eachTier(t, func(t *testing.T, f *harness.Fixture) {
		shell, s := interactiveShell(f), newSleeper()
		shell.Type("$J -- " + s.String() + "\n")
		s.await(t, 1)
		shell.Signal(syscall.SIGHUP)
		s.await(t, 0)
	})
}

func TestATimeoutEndsAStoppedJob(t *testing.T) {
	eachTier(t, func(_ *testing.T, f *harness.Fixture) {
		shell := interactiveShell(f)
		shell.Type("$J --timeout 300ms -- sh -c 'kill -STOP $$'\n")
		shell.Expect("timed out")
	})
}
