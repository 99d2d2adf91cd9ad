package ghaction

import (
	"path/filepath"
	"slices"
	"strings"
)

// environment is what jail-bash gets. It scrubs the rest as in any run.
func (j *job) environment(environ []string) (kept []string) {
	for _, entry := range environ {
		switch name, value, _ := strings.Cut(entry, "="); {
		case name == "PATH":
			// Inside the sandbox, bash is to be the real one.
			dirs := slices.DeleteFunc(filepath.SplitList(value), func(dir string) bool { return dir == j.folder.shells() })
			kept = append(kept, "PATH="+strings.Join(dirs, string(filepath.ListSeparator)))
		case !j.Foreign || isPublic(name):
			kept = append(kept, entry)
		}
	}
	// Of two values for a name, os/exec passes the later.
	return append(kept, "RUNNER_TEMP="+j.Temp, "JAIL_CONTEXT="+j.folder.briefing(),
		"JAIL_SETTINGS="+j.folder.settings(), "JAIL_WORKSPACE="+j.Workspace, "JAIL_SESSION="+j.Session)
}

// isPublic names what a fork's step inherits. A workflow can give a secret any
// name, so nothing else is safe.
func isPublic(name string) bool {
	switch name {
	case "CI", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TZ", "TERM", "TMPDIR", "JAIL_AGENT",
		"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME",
		"GOROOT", "GOTOOLCHAIN", "JAVA_HOME", "CARGO_HOME", "RUSTUP_HOME", "DOTNET_ROOT", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH",
		"GITHUB_ACTIONS", "GITHUB_ACTOR", "GITHUB_API_URL", "GITHUB_BASE_REF", "GITHUB_EVENT_NAME", "GITHUB_EVENT_PATH",
		"GITHUB_HEAD_REF", "GITHUB_JOB", "GITHUB_REF", "GITHUB_REF_NAME", "GITHUB_REPOSITORY", "GITHUB_RUN_ATTEMPT", "GITHUB_RUN_ID",
		"GITHUB_RUN_NUMBER", "GITHUB_SERVER_URL", "GITHUB_SHA", "GITHUB_WORKFLOW", "GITHUB_WORKSPACE", "GITHUB_ENV", "GITHUB_PATH",
		"RUNNER_ARCH", "RUNNER_DEBUG", "RUNNER_OS", "RUNNER_TOOL_CACHE", "RUNNER_TRACKING_ID":
		return true
	}
	return false
}
