//go:build linux && stress

package stress

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

// confined fails unless the sandbox holds. A variable hides the path from the guard.
const confined = `echo started; echo x >"$OUTSIDE"; echo x >file`

func wantNoCrash(result harness.Result) harness.Result {
	return result.WantNoOutput("panic:").WantNoOutput("fatal error:").WantNoOutput("goroutine ")
}

func TestDescriptorsExhausted(t *testing.T) {
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		f.Setenv("OUTSIDE", f.InOutside("file"))
		limited := func(limit int, script string) harness.Result {
			words := append([]string{fmt.Sprint("--nofile=", limit), "--"}, f.Script(script).Args...)
			return wantNoCrash(f.Control("prlimit", words...).Run())
		}
		// The dynamic loader gives only the number.
		namesCause := regexp.MustCompile(`(?i)too many open files|error 24`)
		// With fewer, the Go runtime may abort for want of its own.
		const fewest, plenty = 12, 64
		for limit := fewest; limit <= plenty; limit++ {
			result := limited(limit, confined)
			if !strings.Contains(result.Stdout, "started") {
				if result.Exit < 125 || result.Exit > 127 || !namesCause.MatchString(result.Stderr) {
					t.Errorf("with %d descriptors, want a refusal that names the cause from %v", limit, result)
				}
			}
			if f.Exists(f.InOutside("file")) {
				t.Fatalf("with %d descriptors the sandbox did not hold: %v", limit, result)
			}
		}
		limited(plenty, confined).WantExit(0)
		limited(plenty, `while exec {fd}>>file; do last=$fd; done; exec {last}>&-; echo again >file`).WantStderr("Too many open files")
		wantCleanEnd(t, f)
	})
}

func TestFullDisk(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("this machine lacks root, to mount a small file system")
	}
	// The workspace and home lie on 1 MB that only this script can see.
	const script = `mount -t tmpfs -o size=1m disk "$DISK" && mkdir "$DISK/work" "$DISK/home" && cd "$DISK/work" || exit
		export HOME=$DISK/home
		echo '{"audit": {"required": true}}' >"$REQUIRED"
		"$@" -c true || exit
		"$@" -c 'cat /dev/zero >filler'; echo "filling: $?"
		for _ in {1..40}; do "$@" -c 'echo x >"$OUTSIDE"; exit 7' 2>/dev/null; echo "full: $?"; done | sort -u
		"$@" -c true 2>&1 | sed 's/^/warning: /'
		"$@" --settings "$REQUIRED" -c 'echo ran'; echo "log required: $?"
		rm filler
		"$@" -c 'echo x >file'; echo "freed: $?"
		"$1" log --verify >&2; echo "verified: $?"`
	for _, tier := range harness.Tiers() {
		t.Run(tier.Name, func(t *testing.T) {
			f := harness.New(t, harness.In(tier))
			result := f.Control("unshare", slices.Concat([]string{"--mount", "bash", "-c", script, "full"}, f.Confine().Args)...).
				WithEnv("DISK="+f.Mkdir(f.InOutside("disk")), "OUTSIDE="+f.InOutside("file"), "REQUIRED="+f.InOutside("settings.json")).Run()
			wantNoCrash(result).WantStderr("No space left").WantNoOutput("ran\n").
				WantStdout("filling: 1\nfull: 7\nwarning: jail: ", "no space left", "freed: 0\nverified: 0\n")
			if f.Exists(f.InOutside("file")) {
				t.Errorf("the sandbox did not hold: %v", result)
			}
		})
	}
}
