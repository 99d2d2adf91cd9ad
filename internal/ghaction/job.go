package ghaction

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/statefile"
	"github.com/jail-sandbox/jail/profiles"
)

// A job is what setup decided. Steps take it from a file, and not from
// variables, which a workflow may set.
type job struct {
	folder folder

	Workspace string `json:"workspace"`
	Session   string `json:"session"`
	// Temp stands in for RUNNER_TEMP, which holds the runner's own files. Steps
	// could replace it with a link, so nothing of ours goes there.
	Temp string `json:"temp"`
	// Refusal, if any, is why no step may run.
	Refusal string `json:"refusal,omitempty"`
	// Foreign says that the code may be a fork's.
	Foreign bool `json:"foreign"`
}

func loadJob(dir folder) (*job, error) {
	j := &job{folder: dir}
	content, err := os.ReadFile(dir.jobFile())
	if err == nil {
		err = json.Unmarshal(content, j)
	}
	if err != nil {
		return nil, fmt.Errorf("the action has not set this job up: %w", err)
	}
	return j, nil
}

func writeJSON[T job | briefing | profiles.Settings](path string, value *T) error {
	content, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return statefile.Write(path, append(content, '\n'))
}

func (j *job) policy() (*profiles.Policy, error) {
	return profiles.Load(profiles.Options{Workspace: j.Workspace, SettingsFile: j.folder.settings()})
}

// confine adds to the workflow's settings what keeps a step from reaching later ones.
func (j *job) confine(settings profiles.Settings) *profiles.Settings {
	if j.Foreign {
		settings = withoutSecretsOrWrites(settings)
	}
	temp := j.folder.runnerTemp()
	files := &settings.Sandbox.Filesystem
	// The runner's folders are named in case they lie under /tmp.
	files.DenyWrite = append(files.DenyWrite, temp, filepath.Join(filepath.Dir(temp), "_actions"), ".github/actions")
	if j.Foreign {
		files.DenyWrite = append(files.DenyWrite, ".")
		// Other steps' scripts, outputs and variables may hold secrets.
		files.DenyRead = append(files.DenyRead, filepath.Join(temp, "*-*-*-*-*"), filepath.Join(temp, "_runner_file_commands"))
	}
	// With the names kept, a write to them is refused with a reason.
	settings.Sandbox.Env.Keep = append(settings.Sandbox.Env.Keep, "GITHUB_ENV", "GITHUB_PATH")
	return &settings
}

// withoutSecretsOrWrites lists what stays, so that a new setting is left out.
func withoutSecretsOrWrites(all profiles.Settings) (kept profiles.Settings) {
	kept.Profiles, kept.Agents, kept.Governance, kept.Audit = all.Profiles, all.Agents, all.Governance, all.Audit
	kept.Permissions = all.Permissions
	kept.Permissions.AdditionalDirectories = nil
	kept.Sandbox.AllowUnsandboxedCommands = new(false)
	kept.Sandbox.Backend, kept.Sandbox.Limits = all.Sandbox.Backend, all.Sandbox.Limits
	kept.Sandbox.Env.Remove = all.Sandbox.Env.Remove
	files, network := all.Sandbox.Filesystem, all.Sandbox.Network
	kept.Sandbox.Filesystem = profiles.Filesystem{DenyRead: files.DenyRead, DenyWrite: files.DenyWrite}
	kept.Sandbox.Network = profiles.Network{
		AllowedDomains: network.AllowedDomains, DeniedDomains: network.DeniedDomains, RequestRules: network.RequestRules,
		Hosts: network.Hosts, UpstreamProxy: network.UpstreamProxy, CAFiles: network.CAFiles,
	}
	return kept
}

// installShells takes over each name by which the runner looks for a shell.
func (j *job) installShells() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	script := "#!/bin/sh\nexec " + display.ShellQuote(self, "action", "step", string(j.folder)) + " \"$@\"\n"
	err = statefile.MkdirAll(j.folder.shells())
	for _, name := range []string{"bash", "sh", "jail-bash"} {
		err = errors.Join(err, os.WriteFile(filepath.Join(j.folder.shells(), name), []byte(script), 0o700))
	}
	if err != nil {
		return err
	}
	return tellRunner("GITHUB_PATH", j.folder.shells()+"\n")
}
