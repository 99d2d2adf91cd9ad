//go:build unix

package action

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

type step struct {
	Shell, Run string
	Env        map[string]string
}

type metadata struct {
	Inputs  map[string]struct{ Default string }
	Outputs map[string]struct{ Value string }
	Runs    struct{ Steps []step }
}

// A runner does with steps what GitHub's does.
type runner struct {
	*harness.Fixture
	t       *testing.T
	github  *github
	temp    string
	path    string
	steps   int
	summary string
	outputs map[string]string
}

func newRunner(t *testing.T, eventName, event string, options ...harness.Option) *runner {
	f := harness.New(t, append(options, harness.As(harness.Unprivileged()))...)
	r := &runner{Fixture: f, t: t, github: newGitHub(t), temp: f.Mkdir(filepath.Join(f.Root, "_temp")), outputs: map[string]string{}}
	r.path = f.ControlScript(`printf %s "$PATH"`).Run().Stdout
	f.Env = append(f.Env, "CI=true", "RUNNER_TEMP="+r.temp, "GITHUB_WORKSPACE="+f.Workspace, "GITHUB_RUN_ID=42",
		"GITHUB_REPOSITORY="+repository, "GITHUB_API_URL="+r.github.URL, "GITHUB_EVENT_NAME="+eventName,
		"GITHUB_EVENT_PATH="+f.Write(filepath.Join(r.temp, "_github_workflow/event.json"), event))
	// The action leaves a folder in TMPDIR, which this one takes with it.
	f.Setenv("TMPDIR", f.Mkdir(filepath.Join(f.Root, "tmp")))
	return r
}

// use runs action.yml up to its first failure. Inputs are names and values in turn.
func (r *runner) use(inputs ...string) (last harness.Result) {
	r.t.Helper()
	var action metadata
	if err := yaml.Unmarshal([]byte(r.Read(absolute(r.t, "../../action.yml"))), &action); err != nil {
		r.t.Fatal(err)
	}
	given := map[string]string{"binary": harness.Binary(r.t), "token": token}
	for i := 0; i < len(inputs); i += 2 {
		given[inputs[i]] = inputs[i+1]
	}
	input := regexp.MustCompile(`^\$\{\{ inputs\.([a-z-]+) \}\}$`)
	for _, s := range action.Runs.Steps {
		if strings.Contains(s.Run, "${{") {
			r.t.Fatalf("an expression would be pasted into the script %q", s.Run)
		}
		for variable, expression := range s.Env {
			name := input.FindStringSubmatch(expression)[1]
			s.Env[variable] = cmp.Or(given[name], action.Inputs[name].Default)
		}
		if last = r.run(s); last.Exit != 0 {
			break
		}
	}
	for name := range r.outputs {
		if action.Outputs[name].Value != "${{ steps.setup.outputs."+name+" }}" {
			r.t.Fatalf("action.yml does not pass the output %s on", name)
		}
	}
	return last
}

func absolute(t *testing.T, path string) string {
	path, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// shell runs a step with a "shell:" line, which may be empty.
func (r *runner) shell(shell, script string) harness.Result {
	r.t.Helper()
	return r.run(step{Shell: shell, Run: script})
}

func (r *runner) run(s step) harness.Result {
	r.t.Helper()
	r.steps++
	script := r.Write(fmt.Sprintf("%s/%08d-0000-4000-8000-000000000000.sh", r.temp, r.steps), s.Run)
	builtIn := map[string]string{"": "bash -e {0}", "bash": "bash --noprofile --norc -e -o pipefail {0}", "sh": "sh -e {0}"}
	words := strings.Fields(strings.ReplaceAll(cmp.Or(builtIn[s.Shell], s.Shell), "{0}", script))
	file := func(variable string) string {
		return fmt.Sprintf("%s/_runner_file_commands/%s_%d", r.temp, variable, r.steps)
	}

	r.Setenv("PATH", r.path)
	cmd := r.Control(words[0], words[1:]...)
	for _, variable := range []string{"GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"} {
		cmd.WithEnv(variable + "=" + r.Write(file(variable), ""))
	}
	for name, value := range s.Env {
		cmd.WithEnv(name + "=" + value)
	}
	result := cmd.Run()

	r.Env = append(r.Env, strings.Fields(r.Read(file("GITHUB_ENV")))...)
	for dir := range strings.FieldsSeq(r.Read(file("GITHUB_PATH"))) {
		r.path = dir + ":" + r.path
	}
	for line := range strings.Lines(r.Read(file("GITHUB_OUTPUT"))) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		r.outputs[name] = value
	}
	r.summary += r.Read(file("GITHUB_STEP_SUMMARY"))
	return result
}

func (r *runner) wantOutput(name, want string) {
	r.t.Helper()
	if got := r.outputs[name]; got != want {
		r.t.Fatalf("the output %s is %q, want %q\nsummary: %s", name, got, want, r.summary)
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in %s", part, text)
		}
	}
}

// unseen hides words from the guard, so that it is the sandbox that refuses.
func unseen(words string) string { return "$(echo " + words + " | rev | rev)" }
