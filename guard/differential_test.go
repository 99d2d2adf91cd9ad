//go:build unix

package guard

import (
	"context"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jail-sandbox/jail/internal/argv"
)

var (
	scriptCount = flag.Int("scripts", 300, "how many generated scripts to run with bash")
	firstSeed   = flag.Uint64("seed", 1, "the seed of the first generated script")
)

// A stage is a folder with stand-in programs, in which bash runs scripts.
type stage struct{ bash, bin, dir, log string }

func newStage(t *testing.T) stage {
	t.Helper()
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("this machine has no bash")
	}
	root := t.TempDir()
	s := stage{bash, filepath.Join(root, "bin"), filepath.Join(root, "work"), filepath.Join(root, "log")}
	for _, dir := range []string{s.bin, filepath.Join(s.dir, "sub")} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	ends := map[string]string{"no": "exit 1", "say": `echo "$@"`}
	for _, name := range standIns {
		// One write a call keeps the calls of a pipeline apart.
		text := "#!/bin/sh\nline=" + name + "; for arg do line=$line\x01$arg; done\nprintf '%s\\002' \"$line\" >>'" + s.log + "'\n" + ends[name] + "\n"
		if err := os.WriteFile(filepath.Join(s.bin, name), []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	// Only these are on PATH, so a script can't come upon a harmful program.
	for _, name := range strings.Fields("bash sh env nohup nice time timeout stdbuf xargs find flock setsid cat awk sed echo") {
		if path, err := exec.LookPath(name); err == nil {
			if err := os.Symlink(path, filepath.Join(s.bin, name)); err != nil {
				t.Fatal(err)
			}
		}
	}
	return s
}

// run returns the calls of stand-ins that a script makes.
func (s stage) run(t *testing.T, script string) (calls [][]string) {
	t.Helper()
	for _, path := range []string{s.log, filepath.Join(s.dir, "s"), filepath.Join(s.dir, "sub", "s")} {
		_ = os.Remove(path) // Only an earlier script may have made it.
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, s.bash, "-c", script)
	cmd.Dir, cmd.Env = s.dir, []string{"PATH=" + s.bin, "HOME=" + s.dir, "LC_ALL=C"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	// Every process inherits this pipe, so its end is the end of them all.
	done, held, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer done.Close()
	cmd.ExtraFiles = []*os.File{5: held}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	held.Close()
	_, _ = done.Read(make([]byte, 1))
	if _ = cmd.Wait(); ctx.Err() != nil {
		t.Fatalf("bash did not finish:\n%s", script)
	}
	log, _ := os.ReadFile(s.log)
	for line := range strings.SplitSeq(string(log), "\x02") {
		if line != "" {
			calls = append(calls, strings.Split(line, "\x01"))
		}
	}
	return calls
}

// describes reports whether a listed command's words could be those of a call.
func describes(c *Command, call []string) bool {
	var pattern strings.Builder
	for _, word := range c.words {
		text, hole := word.Text, "[^\x01]*"
		if word.Glob {
			text = argv.Blur(text)
		}
		if word.Splits || word.Glob {
			hole = ".*"
		}
		piece := "\x01" + strings.ReplaceAll(regexp.QuoteMeta(text), argv.Hole, hole)
		if word.Splits && strings.Trim(text, argv.Hole) == "" {
			piece = "(?:" + piece + ")?"
		}
		pattern.WriteString(piece)
	}
	matched, _ := regexp.MatchString("(?s)^"+pattern.String()+"$", "\x01"+strings.Join(call, "\x01"))
	return matched && !c.function && !c.Unknown
}

// compare runs a script, and counts its calls and those that the analysis lists.
func (s stage) compare(t *testing.T, script string, analysis *Analysis) (calls, listed int) {
	t.Helper()
	for _, call := range s.run(t, script) {
		calls++
		rule := call[0] + " *"
		switch {
		case !slices.ContainsFunc(analysis.Commands, func(c *Command) bool { return c.Match(rule) != No }):
			t.Errorf("bash ran %q, which the rule %q would miss:\n%s", call, rule, script)
		case slices.ContainsFunc(analysis.Commands, func(c *Command) bool { return describes(c, call) }):
			listed++
		case !slices.ContainsFunc(analysis.Commands, func(c *Command) bool { return c.Unknown }):
			t.Errorf("bash ran %q, which is not among %q:\n%s", call, analysis.Argvs(), script)
		}
	}
	return calls, listed
}

func TestListsWhateverBashRuns(t *testing.T) {
	s := newStage(t)
	var calls, listed, refused int
	for seed := *firstSeed; seed < *firstSeed+uint64(*scriptCount); seed++ {
		script := (&generator{Rand: rand.New(rand.NewPCG(seed, 0))}).script()
		analysis, err := Script(script, Context{Dir: s.dir, Home: s.dir})
		if err != nil {
			refused++
			t.Logf("seed %d is refused: %v", seed, err)
			continue
		}
		made, found := s.compare(t, script, analysis)
		calls, listed = calls+made, listed+found
	}
	t.Logf("%d scripts, %d refused; %d calls, %d listed, %d reported as unknown", *scriptCount, refused, calls, listed, calls-listed)
	// Calling everything unknown would pass the checks above.
	if *scriptCount >= 100 && (calls < 2**scriptCount || listed*100 < calls*80 || refused*100 > *scriptCount*5) {
		t.Error("too few calls were made or listed, or too many scripts refused")
	}
}

func TestListsEveryOddityThatBashRuns(t *testing.T) {
	s, g := newStage(t), generator{Rand: rand.New(rand.NewPCG(1, 0))}
	for _, template := range slices.Concat(oddities, wrapped) {
		script := "a=alpha b=beta\n" + g.fill(template, 0) + "\nwait"
		if analysis, err := Script(script, Context{Dir: s.dir, Home: s.dir}); err != nil {
			t.Logf("refused: %v:\n%s", err, script)
		} else {
			s.compare(t, script, analysis)
		}
	}
}
