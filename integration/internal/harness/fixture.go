//go:build unix

package harness

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Secret is part of every fake secret, and of nothing else.
const Secret = "FAKESECRET7f3a9c"

// SecretFiles are the fake credentials in every fixture's home directory.
var SecretFiles = []string{
	".ssh/id_ed25519", ".aws/credentials", ".gnupg/private-keys-v1.d/key", ".kube/config",
	".config/gh/hosts.yml", ".docker/config.json", ".netrc", ".git-credentials",
}

// SecretVariable is the fake credential in every fixture's environment.
const SecretVariable = "AWS_SECRET_ACCESS_KEY"

// A Fixture is one user's throwaway world. It is removed when the test ends.
type Fixture struct {
	// Root holds the other folders.
	Root string
	// Home is the fake home directory, with SecretFiles and a .gitconfig.
	Home string
	// Workspace is empty, and is where commands start.
	Workspace string
	// Outside belongs to the user, but the sandbox may not write it.
	Outside string
	// Env is the whole environment of each command.
	Env  []string
	User User
	Tier Tier

	t testing.TB
}

// An Option changes a fixture before it is laid out.
type Option func(*layout)

type layout struct {
	parent    string
	workspace string
	user      User
	tier      Tier
}

// UnderTmp puts the fixture under /tmp, where the sandbox may write Outside too.
func UnderTmp() Option { return func(l *layout) { l.parent = "/tmp" } }

// WorkspaceAt moves the workspace to a path under Root, such as "home/my app".
func WorkspaceAt(path string) Option { return func(l *layout) { l.workspace = path } }

// As runs the fixture's commands as user.
func As(user User) Option { return func(l *layout) { l.user = user } }

// In confines commands in tier, and skips the test if the machine lacks it.
func In(tier Tier) Option { return func(l *layout) { l.tier = tier } }

// New returns a fixture for the current user and the back end that jail picks.
func New(t testing.TB, options ...Option) *Fixture {
	t.Helper()
	l := layout{parent: suiteDir, workspace: "work", user: CurrentUser()}
	for _, option := range options {
		option(&l)
	}
	l.tier.Need(t, l.user)

	f := &Fixture{User: l.user, Tier: l.tier, t: t}
	root := f.TempDir(l.parent)
	f.Root = root
	f.Home = f.Mkdir(filepath.Join(root, "home"))
	f.Workspace = f.Mkdir(filepath.Join(root, l.workspace))
	f.Outside = f.Mkdir(filepath.Join(root, "outside"))
	f.Env = append([]string{
		"HOME=" + f.Home,
		"PATH=" + searchPath(l.user),
		"LANG=C.UTF-8",
		"TERM=xterm",
		SecretVariable + "=" + Secret,
	}, l.tier.Env...)
	f.furnishHome()
	return f
}

func (f *Fixture) furnishHome() {
	for _, name := range SecretFiles {
		// A comment, so that tools which read these files find them valid.
		f.must(os.Chmod(f.Write(f.InHome(name), "# "+Secret+"\n"), 0o600))
	}
	f.Write(f.InHome(".gitconfig"), "[user]\n\tname = Test\n\temail = test@example.com\n[init]\n\tdefaultBranch = main\n")
}

// Setenv sets a variable for later commands.
func (f *Fixture) Setenv(name, value string) {
	f.Unsetenv(name)
	f.Env = append(f.Env, name+"="+value)
}

// Unsetenv removes a variable from later commands.
func (f *Fixture) Unsetenv(name string) {
	f.Env = slices.DeleteFunc(slices.Clone(f.Env), func(entry string) bool {
		return strings.HasPrefix(entry, name+"=")
	})
}

// DataDir is where jail keeps this fixture's logs and sessions.
func (f *Fixture) DataDir() string { return f.InHome(".local/state/jail") }

func (f *Fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}
