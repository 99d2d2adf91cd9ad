package running

import (
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
	"github.com/jail-sandbox/jail/internal/proctree"
)

func TestJailEndsWhenAllItsHelpersAreKilled(t *testing.T) {
	eachTier(t, func(t *testing.T, f *harness.Fixture) {
		s := newSleeper()
		cmd := f.Script(s.String() + " >&- 2>&- & exec >&- 2>&-; wait").Start()
		s.await(t, 1)
		var helpers []int
		for _, process := range proctree.Below(cmd.Process.Pid) {
			if process.Name != "bash" && process.Name != "sleep" {
				helpers = append(helpers, process.PID)
			} else if survivor, err := os.FindProcess(process.PID); err == nil {
				t.Cleanup(func() { _ = survivor.Kill() })
			}
		}
		// Stopped first, so that none can clear up after another.
		for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
			for _, pid := range helpers {
				_ = syscall.Kill(pid, signal)
			}
		}
		cmd.Wait().WantExit(128 + int(syscall.SIGKILL))
	})
}

func TestHelpersHaveTellingNames(t *testing.T) {
	eachTier(t, func(t *testing.T, f *harness.Fixture) {
		s := newSleeper()
		cmd := f.Script("exec " + s.String()).Start()
		s.await(t, 1)
		for _, process := range proctree.Below(cmd.Process.Pid) {
			if !slices.Contains([]string{"jail", "bwrap", "sandbox-helper", "sandbox-reaper", "sleep"}, process.Name) {
				t.Errorf("a process of the run is named %q", process.Name)
			}
		}
		_ = cmd.Process.Kill()
		cmd.Wait()
	})
}
