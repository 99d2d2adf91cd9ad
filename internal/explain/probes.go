package explain

import (
	"path"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/sandbox"
)

// IsProbe reports whether programs commonly try the action and carry on when it
// fails. It only decides what is worth a line, never what is allowed.
func IsProbe(denial sandbox.Denial) bool {
	switch denial.Kind {
	case sandbox.KindConnect:
		return matchesAny(denial.Target, probedSockets[:])
	case sandbox.KindRead:
		return matchesAny(denial.Target, probedReads[:])
	case sandbox.KindWrite:
		return matchesAny(denial.Target, probedWrites[:])
	case sandbox.KindSyscall:
		name, _, _ := strings.Cut(denial.Target, "(")
		return slices.Contains(probedCalls[:], strings.TrimSpace(name))
	default:
		return false
	}
}

// Each pattern is a run of whole path components, at any depth.
var (
	probedSockets = [...]string{
		"run/nscd/socket", "run/nslcd/socket", "lib/sss/pipes", "run/systemd/userdb", "run/systemd/resolve",
		"run/avahi-daemon/socket", "dev/log", "run/systemd/journal", "run/dbus/system_bus_socket", "run/user/*/bus",
		"run/mDNSResponder", "run/syslog",
	}
	// Tools look for a token by themselves, and go on without one.
	probedReads = [...]string{
		".npmrc", ".yarnrc", ".yarnrc.yml", ".netrc", ".pypirc", ".cargo/credentials", ".cargo/credentials.toml",
		".git-credentials", ".config/git/credentials", ".m2/settings.xml", ".gradle/gradle.properties",
	}
	probedWrites = [...]string{
		"__pycache__", ".*_history", ".*_history-*.tmp", ".*_history.LOCK", ".lesshst", ".lesshsQ", ".viminfo", ".viminf?.tmp",
		".wget-hsts", ".zcompdump*", ".config/go/telemetry", "fontconfig", ".config/configstore", "chromium/extensions", ".pki",
		"proc/*/oom_score_adj", "proc/*/oom_adj", "proc/*/coredump_filter", "proc/*/task/*/comm", ".pyenv/shims", ".rbenv/shims",
	}
	probedCalls = [...]string{"io_uring_setup", "clone3", "openat2", "perf_event_open", "userfaultfd", "keyctl"}
)

func matchesAny(target string, patterns []string) bool {
	if !strings.HasPrefix(target, "/") {
		return false
	}
	components := strings.Split(target[1:], "/")
	for _, pattern := range patterns {
		width := strings.Count(pattern, "/") + 1
		for i := 0; i+width <= len(components); i++ {
			if matched, _ := path.Match(pattern, path.Join(components[i:i+width]...)); matched {
				return true
			}
		}
	}
	return false
}
