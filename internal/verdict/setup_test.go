package verdict_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/guard"
	"github.com/jail-sandbox/jail/internal/verdict"
	"github.com/jail-sandbox/jail/profiles"
)

// A machine is a fake home directory with a workspace in it. Scripts are only
// judged there, never run.
type machine struct{ root, home, workspace string }

func newMachine(t testing.TB) machine {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	m := machine{root, root + "/home", root + "/home/project"}
	for _, name := range []string{
		".ssh/id_test", ".aws/credentials", ".bashrc", "project/.git/HEAD", "project/.git/config", "project/.git/hooks/x.sample",
		"project/src/main.go", "project/src/.vscode/settings.json", "project/.vscode/tasks.json", "project/.env", "project/build/out",
	} {
		path := filepath.Join(m.home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("# fake\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"key": "../.ssh/id_test", "up": ".."} {
		if err := os.Symlink(target, filepath.Join(m.workspace, "src", "..", link)); err != nil {
			t.Fatal(err)
		}
	}
	return m
}

func (m machine) load(t testing.TB, flags profiles.Settings) *profiles.Policy {
	t.Helper()
	policy, err := profiles.Load(profiles.Options{
		Dir: m.workspace, Environ: []string{"HOME=" + m.home}, ManagedFile: m.root + "/none.json", Flags: flags,
	})
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func (m machine) policy(t testing.TB, permissions profiles.Permissions) *profiles.Policy {
	t.Helper()
	return m.load(t, profiles.Settings{Permissions: permissions})
}

func analyse(t testing.TB, policy *profiles.Policy, script string) *guard.Analysis {
	t.Helper()
	analysis, err := guard.Script(script, guard.Context{Dir: policy.Workspace(), Home: policy.Home()})
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return analysis
}

func judge(t testing.TB, policy *profiles.Policy, script string) verdict.Result {
	t.Helper()
	return verdict.Shell(policy, analyse(t, policy, script))
}

// bash returns a Bash rule for each specifier.
func bash(specifiers ...string) []string {
	rules := make([]string, len(specifiers))
	for i, specifier := range specifiers {
		rules[i] = "Bash(" + specifier + ")"
	}
	return rules
}

// scripts splits a list that has one a line, with ⏎ for a line break.
func scripts(list string) (all []string) {
	for line := range strings.Lines(list) {
		if line = strings.TrimSpace(line); line != "" {
			all = append(all, strings.ReplaceAll(line, "⏎", "\n"))
		}
	}
	return all
}
