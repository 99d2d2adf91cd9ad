package integration

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

type podContainer struct {
	Command, Args []string
	WorkingDir    string `yaml:"workingDir"`
	Env           []struct{ Name, Value string }
	VolumeMounts  []struct {
		Name      string
		MountPath string `yaml:"mountPath"`
		ReadOnly  bool   `yaml:"readOnly"`
	} `yaml:"volumeMounts"`
}

// readJob lays the ConfigMap out as a kubelet does, and returns the containers.
func readJob(t *testing.T, f *harness.Fixture) (sidecar, main podContainer) {
	content, err := os.ReadFile("../packaging/kubernetes/job.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var object struct {
		Data map[string]string
		Spec struct {
			Template struct {
				Spec struct {
					InitContainers []podContainer `yaml:"initContainers"`
					Containers     []podContainer
				}
			}
		}
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); err == nil; {
		err = decoder.Decode(&object)
	}
	if err != io.EOF { //nolint:errorlint // it is never wrapped
		t.Fatal(err)
	}
	f.Write("settings/..2026_01_01/settings.json", object.Data["settings.json"])
	f.Symlink("..2026_01_01", "settings/..data")
	f.Symlink("..data/settings.json", "settings/settings.json")
	return object.Spec.Template.Spec.InitContainers[0], object.Spec.Template.Spec.Containers[0]
}

// inPod stands in for a container runtime: a read-only root, a user with no
// name and no capabilities, no nested namespaces, and the container's volumes.
func inPod(t *testing.T, f *harness.Fixture, c podContainer, collector string, command ...string) *harness.Cmd {
	args := []string{
		"--unshare-user", "--disable-userns", "--uid", "65532", "--gid", "65532", "--clearenv", "--dev", "/dev", "--bind", "/proc", "/proc",
		"--ro-bind", "/usr", "/usr", "--ro-bind", "/bin", "/bin", "--ro-bind", "/lib", "/lib", "--ro-bind-try", "/lib64", "/lib64",
		"--ro-bind", harness.Binary(t), "/opt/jail", "--setenv", "PATH", "/opt:/usr/bin:/bin", "--chdir", filepath.Join("/", c.WorkingDir),
	}
	for _, mount := range c.VolumeMounts {
		args = append(args, map[bool]string{true: "--ro-bind", false: "--bind"}[mount.ReadOnly], f.Mkdir(mount.Name), mount.MountPath)
	}
	for _, variable := range c.Env {
		filled := map[string]string{"JAIL_SESSION": "the-pods-uid", "OTEL_EXPORTER_OTLP_ENDPOINT": collector}
		args = append(args, "--setenv", variable.Name, cmp.Or(filled[variable.Name], variable.Value))
	}
	if command == nil {
		command = slices.Concat(c.Command, c.Args)
	}
	return f.Control("bwrap", slices.Concat(args, []string{"--remount-ro", "/", "--"}, command)...)
}

func TestTheKubernetesJobRunsInAPodsLayout(t *testing.T) {
	t.Parallel()
	harness.NoNamespaces.Need(t, harness.Unprivileged())
	f := harness.New(t, harness.In(harness.Bubblewrap), harness.As(harness.Unprivileged()))
	var mu sync.Mutex
	var received strings.Builder
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		_, _ = io.Copy(&received, r.Body)
	}))
	defer collector.Close()
	sidecar, main := readJob(t, f)
	inPod(t, f, sidecar, collector.URL).Start()

	inPod(t, f, main, "").Run().WantExit(0).WantExactStdout("hello\n")
	inPod(t, f, main, "", "touch", "/home/jail/x").Run().WantExit(0)
	inPod(t, f, main, "", "jail", "--", "touch", "/home/jail/x").Run().WantFailure()
	inPod(t, f, main, "", "jail", "check", "--allow", "Bash(git *)", "-c", "git push").Run().WantExit(1).WantStdout("/etc/jail/settings.json")
	harness.Eventually(t, "the refusal to reach the collector", func() bool {
		mu.Lock()
		defer mu.Unlock()
		return strings.Contains(received.String(), "SandboxDenied")
	})
}
