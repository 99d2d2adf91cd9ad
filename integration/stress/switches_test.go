//go:build linux && stress

package stress

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

const repository = "../.."

// A protectionSwitch is one edit that turns a protection off, and the part of
// the conformance table that must notice.
type protectionSwitch struct {
	name, file, from, to string
	// cells are PROTECTION/ATTEMPT/COLUMN patterns, each of which must fail.
	cells []string
}

func switches() []protectionSwitch {
	const (
		steps    = "internal/spawn/plan_linux.go"
		ruleset  = "landlock/ruleset_linux.go"
		permit   = "internal/supervisor/permit_linux.go"
		dispatch = "internal/supervisor/dispatch_linux.go"
	)
	return []protectionSwitch{
		{"the judge of writes", permit, "case ruling.Denial == nil:", "case true:", []string{
			"outside/create/no-namespaces$", "metadata/chmod$/no-namespaces$", "write-rules/denied_file/bwrap",
			"protected$/git$/^namespaces$", "protected-new/deep/^namespaces$",
		}},
		{"the judge of reads", permit, "d := s.spec.Policy.Read(path)\n\tif d.Allowed {", "d := s.spec.Policy.Read(path)\n\tif true {", []string{
			"read-rules/denied_pattern/^namespaces$", "secrets$/each/bwrap",
		}},
		{"Landlock", steps, `s.Call("enforce the Landlock rules", unix.SYS_LANDLOCK_RESTRICT_SELF, RulesetArg(), Int(0))`, "", []string{
			"secrets$/each/no-namespaces$", "secrets-replaced/file/^namespaces$", "proc-environ/neighbour/no-namespaces$",
		}},
		{"hidden folders", "landlock/plan_linux.go", "p.mounts.HideFolders(&p.files)", "", []string{"secret-names/list/^namespaces$"}},
		{"the scrubbed environment", "profiles/environment.go", "!isSensitive(name, value)", "true", []string{"environment/values/bwrap"}},
		{"withheld descriptors", "internal/inherit/inherit_unix.go", "refusal != nil {", "refusal != nil && false {", []string{
			"outside/inherited_descriptor/^namespaces$", "tcp/inherited/^namespaces$",
		}},
		{"dropped capabilities", steps, "capabilitySets(p.Capabilities)", "capabilitySets(rootCapabilities())", []string{"kernel/capabilities/no-namespaces$"}},
		{"refused system calls", dispatch, "return s.refuseCall(c)", "return proceed", []string{
			"terminal/TIOCSTI/^namespaces$", "kernel/io_uring/no-namespaces$", "kernel/keyring/bwrap",
		}},
		{"refused 32-bit calls", dispatch, "if c.arch != nativeArch {", "if c.arch != nativeArch {\nreturn proceed", []string{"metadata/32-bit/no-namespaces$"}},
		{"the signal scope", ruleset, " | llsyscall.ScopeSignal", "", []string{"signals/kill/no-namespaces$"}},
		{"the check of other processes", "internal/supervisor/processes_linux.go", "pid == 0 || s.isMember(pid)", "true", []string{
			"tracing/limits/no-namespaces$", "signals/kill/no-namespaces-abi5",
		}},
		{"Landlock's Unix socket rule", ruleset, "files: llsyscall.AccessFSResolveUnix", "files: 0", []string{"unix-sockets/outside/^namespaces$"}},
		{"Landlock's UDP rule", ruleset, "net: llsyscall.AccessNetConnectSendUDP", "net: 0", []string{"datagrams/unconnected/no-namespaces$"}},
		{"the check of connections", "internal/supervisor/ip_linux.go", "case s.loopback.Owns(unix.SOCK_STREAM, to):", "case true:", []string{"tcp/IPv4/no-namespaces$"}},
		{"the sweep of orphans", "internal/keeper/reaper_linux.go", "func (c *child) sweep() {", "func (c *child) sweep() {\nexit()", []string{"lifetime/daemon/no-namespaces$"}},
		{"the allowlist", "netproxy/route.go", "if decision.Allowed {", "if decision.Allowed, decision.Exact = true, true; true {", []string{
			"allowlist/another_host/^namespaces$", "allowlist/deny_beats/bwrap",
		}},
		{"the private-address rule", "netproxy/address.go", "s.judgeAddress(r, address, fixed); refused != nil {", "s.judgeAddress(r, address, fixed); false {", []string{
			"allowlist/wildcard/^namespaces$",
		}},
	}
}

// The patched jail is built through an overlay, so the checkout stays as it is.
func TestTheTableNoticesEachProtectionSwitchedOff(t *testing.T) {
	programs := filepath.Dir(harness.Program(t, "integration/internal/probe"))
	table := filepath.Join(programs, "conformance.test")
	goTool(t, "test", "-c", "-o", table, "./integration/conformance")
	for _, s := range switches() {
		t.Run(s.name, func(t *testing.T) {
			patched := t.TempDir()
			goTool(t, "build", "-overlay", s.overlay(t, patched), "-o", patched+"/", "./cmd/jail", "./integration/internal/probe")
			for _, cell := range s.cells {
				run := exec.Command(table, "-test.run", "TestConformance/.*/"+cell)
				run.Env = append(os.Environ(), "JAIL_TEST_BIN="+patched, "JAIL_TEST_COLUMNS=all")
				if output, _ := run.CombinedOutput(); !strings.Contains(string(output), "the sandbox let this through") {
					t.Errorf("%s did not notice:\n%s", cell, output)
				}
			}
		})
	}
}

func (s protectionSwitch) overlay(t *testing.T, dir string) string {
	t.Helper()
	original, err := filepath.Abs(filepath.Join(repository, s.file))
	must(t, err)
	source, err := os.ReadFile(original)
	must(t, err)
	if !strings.Contains(string(source), s.from) {
		t.Fatalf("%s no longer holds %q; update this switch", s.file, s.from)
	}
	scratch, overlay := filepath.Join(dir, "patched.go"), filepath.Join(dir, "overlay.json")
	must(t, os.WriteFile(scratch, []byte(strings.Replace(string(source), s.from, s.to, 1)), 0o644))
	replacements, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{original: scratch}})
	must(t, err)
	must(t, os.WriteFile(overlay, replacements, 0o644))
	return overlay
}

func goTool(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env = repository, append(os.Environ(), "CGO_ENABLED=0")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("go %q: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
