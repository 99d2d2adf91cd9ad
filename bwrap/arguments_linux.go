package bwrap

import (
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/linuxrun"
	"github.com/jail-sandbox/jail/internal/mounts"
	"github.com/jail-sandbox/jail/internal/spawn"
	"github.com/jail-sandbox/jail/profiles"
)

func planMounts(policy *profiles.Policy, dir string, watch *linuxrun.Watch) (mounts.Plan, error) {
	files := policy.Files()
	plan := mounts.ForWrites(policy, &files, dir, watch == nil)
	if watch == nil {
		// An exec is no open, so only a mount keeps a denied program from running.
		plan.Hold(policy, &files, slices.DeleteFunc(slices.Clone(files.UnreadableFound), func(path string) bool {
			return policy.Read(path).Ground != profiles.Denied || mounts.HasException(&files, path)
		}))
		return plan.Ordered(), nil
	}
	if len(files.ReadOnlyWithin) > 0 {
		return nil, watch.Lacks("blockReadsOutsideWorkingDirectories")
	}
	// The run gets a /dev of its own.
	unreadable := slices.DeleteFunc(slices.Clone(files.Unreadable), func(path string) bool { return path == "/dev" })
	for _, path := range unreadable {
		if mounts.HasException(&files, path) {
			return nil, watch.Lacks("an exception inside the unreadable " + path)
		}
	}
	plan.Hold(policy, &files, slices.Concat(watch.Existing, unreadable))
	return plan.Ordered(), nil
}

// arguments returns bubblewrap's options, each with its values.
func arguments(plan mounts.Plan, supervised bool) [][]string {
	options := [][]string{{"--unshare-pid"}, {"--unshare-net"}, {"--unshare-ipc"}, {"--as-pid-1"}, {"--die-with-parent"}}
	if !spawn.HasCapability(unix.CAP_SYS_ADMIN) {
		options = append(options, []string{"--unshare-user"})
	}
	root, devices := "--ro-bind", []string{"--dev", "/dev"}
	if plan.Around("/") == mounts.Writable {
		root = "--bind"
	}
	if supervised {
		// The supervisor decides which devices open.
		devices = []string{"--dev-bind", "/dev", "/dev"}
	}
	options = append(options, []string{root, "/", "/"}, devices, []string{"--proc", "/proc"})
	for _, mount := range plan {
		if mount.Path != "/" {
			options = append(options, mountOption(mount)...)
		}
	}
	return append(options, []string{"--chdir", "/"})
}

func mountOption(mount mounts.Mount) [][]string {
	switch {
	case mount.Kind == mounts.Writable:
		return [][]string{{"--bind", mount.Path, mount.Path}}
	case mount.Kind == mounts.ReadOnly:
		return [][]string{{"--ro-bind", mount.Path, mount.Path}}
	case mount.Kind == mounts.Private:
		return [][]string{{"--perms", "1777"}, {"--tmpfs", mount.Path}}
	case mount.IsDir:
		return [][]string{{"--perms", "0000"}, {"--tmpfs", mount.Path}, {"--remount-ro", mount.Path}}
	}
	// This kind of bind forbids devices, so the open fails.
	return [][]string{{"--ro-bind", "/dev/null", mount.Path}}
}

// Render returns bubblewrap's options, one a line.
func (backend) Render(policy *profiles.Policy) (string, error) {
	watch, err := linuxrun.WatchFor(policy)
	if err != nil {
		return "", err
	}
	plan, err := planMounts(policy, policy.Workspace(), watch)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	if watch == nil {
		text.WriteString("# The supervisor performs the opens, writes and connections that the policy allows.\n")
	}
	for _, option := range arguments(plan, watch == nil) {
		text.WriteString(display.ShellQuote(option...) + "\n")
	}
	return text.String(), nil
}
