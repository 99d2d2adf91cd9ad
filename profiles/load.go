package profiles

import (
	"cmp"
	"fmt"
	"os"
	"sync"

	"github.com/jail-sandbox/jail/internal/display"
)

// Options says where [Load] looks. The zero value is the current process's view.
type Options struct {
	// Dir is the caller's current folder.
	Dir string
	// Workspace beats JAIL_WORKSPACE, which beats SessionWorkspace. With none
	// of them, the workspace is found from Dir.
	Workspace        string
	SessionWorkspace string
	// SettingsFile beats JAIL_SETTINGS.
	SettingsFile string
	// Environ is the caller's environment; nil means [os.Environ].
	Environ []string
	// Flags is the layer just below the managed one.
	Flags Settings
	// ManagedFile replaces /etc/jail/settings.json.
	ManagedFile string
}

// system is the machine's fixed paths, which tests replace.
type system struct {
	passwd    string
	temps     []string
	fallbacks []string
}

// A loader builds one policy.
type loader struct {
	options Options
	system  system
	policy  *Policy
	tree    *tree

	dir, workspace, home                    *node
	configDir, dataDir, cacheRoot, cacheDir *node
	homes, temps                            []*node
	// workspaceWritable is false for a home directory or above that nobody named.
	workspaceWritable bool
}

// Load reads every layer and resolves them to a policy. It writes nothing,
// except a folder of its own under /var/tmp or /tmp when the home directory is
// missing or read-only.
func Load(options Options) (*Policy, error) {
	return load(options, system{"/etc/passwd", []string{"/tmp", "/dev/shm"}, []string{"/var/tmp", "/tmp"}})
}

func load(options Options, machine system) (*Policy, error) {
	if options.Environ == nil {
		options.Environ = os.Environ()
	}
	options.ManagedFile = cmp.Or(options.ManagedFile, managedFile)
	const usualNodes = 400
	l := &loader{options: options, system: machine, policy: new(Policy), tree: newTree(usualNodes)}
	l.policy.paths.tree = l.tree
	l.findHomes()
	l.findTemps()
	if err := l.findWorkspace(); err != nil {
		return nil, err
	}
	l.findOwnFolders()
	l.markDefaults()
	if err := l.readLayers(); err != nil {
		return nil, err
	}
	if err := l.compileLayers(); err != nil {
		return nil, err
	}
	l.markRepository()
	l.policy.files = sync.OnceValue(l.policy.listFiles)
	return l.policy, nil
}

func (l *loader) warn(format string, args ...any) {
	l.policy.warnings = append(l.policy.warnings, display.Escape(fmt.Sprintf(format, args...)))
}
