package profiles

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestDefaults(t *testing.T) {
	w := newWorld(t)
	p := w.load()
	w.wantAccess(p, map[string]access{
		"work/a/b": readWrite, "tmp/a": readWrite, "tmp/clone/.git/hooks/x": readWrite, "/dev/null": readWrite,
		p.CacheDir() + "/go": readWrite, "home/.cache/jail/other-project/go": readOnly,
		"outside/a": readOnly, "home/notes": readOnly, "workshop/a": readOnly, "/dev/sda": none,

		"home/.ssh": none, "home/.ssh/id_ed25519": none, "home/.aws/credentials": none, "home/.config/gh/hosts.yml": none,
		"home/.netrc": none, "home/.docker/config.json": none, "/etc/shadow": none, p.DataDir() + "/audit": none, "home/.sshrc": readOnly,

		"work/.git/index": readWrite, "work/.git/refs/heads/config": readWrite, "work/.git/refs/heads/hooks/a": readWrite,
		"work/.git/hooks/pre-commit": readOnly, "work/.git/config": readOnly, "work/a/b/.git/hooks": readOnly,
		"work/.git/modules/a/b/config": readOnly, "work/.git/worktrees/a/commondir": readOnly, "work/.GIT/Hooks/x": readOnly,
		"work/.git/modules/a/refs/heads/config": readWrite, "work/config": readWrite, "work/hooks/a": readWrite,

		"work/.jail/settings.json": readOnly, "work/a/.claude/x": readOnly, "work/.mcp.json": readOnly, "work/.VSCode/tasks.json": readOnly,
		"work/.envrc": readOnly, "work/a/.bashrc": readOnly, "work/.claudette": readWrite,
		"work/node_modules/a/.vscode/x": readWrite, "work/node_modules/a/.git/hooks/x": readOnly,
	})
	if d := p.Connect("example.com", 443); d.Allowed || d.Fix != "--allow-domain example.com:443" {
		t.Errorf("%+v", d)
	}
	if d := p.UnixSocket("/run/docker.sock"); d.Allowed || d.Fix != "--allow-unix-socket /run/docker.sock" {
		t.Errorf("%+v", d)
	}
	if p.Warnings() != nil || p.Mode() != ModeDefault {
		t.Error(p.Warnings(), p.Mode())
	}
}

func TestWorkspace(t *testing.T) {
	for _, c := range []struct {
		dir, named, variable, session, want string
		writable                            bool
	}{
		{dir: "work/a/b", want: "work", writable: true},
		{dir: "outside", want: "outside", writable: true},
		{dir: "home/plain/a", want: "home/plain/a", writable: true},
		{dir: "tmp/a", want: "tmp/a", writable: true},
		{dir: "home", want: "home"},
		{dir: ".", want: "."},
		{dir: "work", named: "home", variable: "outside", want: "home", writable: true},
		{dir: "work", variable: "outside", session: "home/plain", want: "outside", writable: true},
		{dir: "work", session: "outside", want: "outside", writable: true},
		{dir: "work", session: "home", want: "home"},
	} {
		w := newWorld(t)
		w.mkdir("work/a/b", "home/.git", "home/plain/a", "tmp/.git", "tmp/a")
		given := func(name string) string {
			if name == "" {
				return ""
			}
			return w.path(name)
		}
		w.options.Dir, w.options.Workspace, w.options.SessionWorkspace = w.path(c.dir), given(c.named), given(c.session)
		w.setenv("JAIL_WORKSPACE", given(c.variable))
		if p := w.load(); p.Workspace() != w.path(c.want) || p.Write(p.Workspace()+"/file").Allowed != c.writable {
			t.Errorf("%+v: got %s", c, p.Workspace())
		}
	}
}

func TestSecretStoresHoldWhereverTheyReallyAre(t *testing.T) {
	// Past 256 entries a home directory is asked about name by name.
	for _, clutter := range []int{0, 300} {
		w := newWorld(t)
		for i := range clutter {
			w.write(fmt.Sprint("home/file", i), "")
		}
		w.mkdir("work/dotfiles/aws", "outside/config/gh")
		w.link("home/.aws", "work/dotfiles/aws")
		w.link("home/.ssh/id", "work/dotfiles/id")
		w.link("home/.config", "outside/config")
		w.link("outside/config/gcloud", "outside/cloud")
		w.link("home/.bashrc", "work/dotfiles/bashrc")
		w.link("home/.bash_history", os.DevNull)
		w.setenv("KUBECONFIG", w.path("outside/k1")+":"+w.path("outside/k2"))
		w.setenv("XDG_DATA_HOME", w.path("outside/data"))
		w.write("etc/passwd", fmt.Sprintf("me:x:%d:0::ROOT/outside/me:/bin/sh\n", os.Geteuid()))
		p := w.load()
		w.wantAccess(p, map[string]access{
			"work/dotfiles/aws/credentials": none, "work/dotfiles/id": none, "outside/config/gh/hosts.yml": none, "outside/cloud/a": none,
			"work/dotfiles/bashrc": readOnly, "work/dotfiles/other": readWrite, os.DevNull: readWrite, "outside/k2": none,
			"outside/data/keyrings/a": none, "outside/me/.ssh/id": none,
		})
		if !p.Pinned(w.path("work/dotfiles")) || p.Pinned(w.path("work/dotfiles/other")) {
			t.Error("only the folders above a secret are held in place")
		}
	}
}

func TestAHomeUnderTempIsNotWritable(t *testing.T) {
	w := newWorld(t)
	w.mkdir("tmp/home/app/.git")
	w.setenv("HOME", w.path("tmp/home"))
	w.options.Dir = w.path("tmp/home/app")
	w.wantAccess(w.load(), map[string]access{
		"tmp/a": readWrite, "tmp/home/a": readOnly, "tmp/home/.ssh/id": none, "tmp/home/app/a": readWrite, "tmp/home/app/.envrc": readOnly,
	})
}

func TestPathSettings(t *testing.T) {
	for _, c := range []struct {
		key, value string
		want       map[string]access
	}{
		{"sandbox.filesystem.allowWrite", `["~"]`, map[string]access{
			"home/a": readWrite, "home/.bashrc": readOnly, "home/.ssh/id": none, "home/a/.git/hooks/x": readOnly, userAt: readOnly,
		}},
		{"sandbox.filesystem.allowWrite", `[".vscode", ".git/hooks/pre-push", ".jail", "~/.config/jail", "~/.local/state/jail"]`, map[string]access{
			"work/.vscode/a": readWrite, "work/a/.vscode/a": readOnly, "work/.git/hooks/pre-push": readWrite, "work/.git/hooks/a": readOnly,
			projectAt: readOnly, userAt: readOnly, "home/.local/state/jail/a": none,
		}},
		{"sandbox.filesystem.allowWrite", `["~/logs/*.log"]`, map[string]access{"home/logs/a.log": readWrite, "home/logs/a.txt": readOnly}},
		{"sandbox.filesystem.allowRead", `["~", "~/.ssh/known_hosts"]`, map[string]access{"home/.ssh/known_hosts": readOnly, "home/.ssh/id": none}},
		{"sandbox.filesystem.denyRead", `["**/.env*", "*.key", "~/diary", "**/*.{pem,p12}"]`, map[string]access{
			"work/a/.env.local": none, "work/a.key": none, "work/a/b.key": readWrite, "home/diary/a": none, "work/a/b.p12": none, "tmp/.env": readWrite,
		}},
		{"sandbox.filesystem.denyWrite", `["dist/", "app/[id]"]`, map[string]access{
			"work/dist/a": readOnly, "work/distant": readWrite, "work/app/[id]/page": readOnly, "work/app/i": readOnly,
		}},
		{"permissions.deny", `["Read(.env)", "Read(./top)", "Edit(docs/**)", "Read(~/a)", "Read(/ROOT/outside/b)", "Edit(/c)"]`, map[string]access{
			"work/a/.env": none, "work/top": none, "work/a/top": readWrite, "work/a/docs/b": readOnly, "home/a": none, "outside/b": none,
			"work/c": readOnly,
		}},
		{"permissions.deny", `["Read(.env*)", "Read(!.env.example)", "Read(keys/**)", "Read(!keys/public)"]`, map[string]access{
			"work/.env.local": none, "work/a/.env.example": readWrite, "work/keys/private": none, "work/keys/public": readWrite,
		}},
		{"permissions.allow", `["Edit(~/notes/**)", "Edit(.claude/**)", "Read(~/.ssh/**)", "Edit"]`, map[string]access{
			"home/notes/a": readWrite, "work/.claude/a": readOnly, "home/.ssh/id": none, "outside/a": readOnly,
		}},
		{"permissions.defaultMode", `"plan"`, map[string]access{"work/a": readOnly, "tmp/a": readWrite}},
		{"hooks.PreToolUse", `[{"hooks": [{"command": "python3 \"$CLAUDE_PROJECT_DIR/bin/my check.py\" && ./run"}, {"command": "bin/new"}]}]`,
			map[string]access{"work/bin/my check.py": readOnly, "work/run": readOnly, "work/bin/new": readOnly, "work/bin/other": readWrite}},
		{"secrets", `[{"name": "A", "from": "file:token", "hosts": ["a.test"]}]`, map[string]access{"work/token": none}},
		{"sandbox.network.upstreamProxy", `"http://me:password@proxy.test"`, map[string]access{userAt: none}},
	} {
		t.Run(c.key, func(t *testing.T) {
			w := newWorld(t)
			w.mkdir("work/app/[id]")
			w.write("work/bin/my check.py", "")
			w.write(userAt, nested(c.key, c.value))
			w.wantAccess(w.load(), c.want)
		})
	}
}

func TestAnAllowedPathDoesNotFollowALinkThatACommandCouldMake(t *testing.T) {
	w := newWorld(t)
	w.mkdir("home/.ssh")
	w.link("work/build", "outside")
	w.link("tmp/keys", "home/.ssh")
	w.link("home/mine", "spare")
	w.options.Flags.Sandbox.Filesystem = Filesystem{AllowWrite: []string{"build", "~/mine"}, AllowRead: []string{w.path("tmp/keys")}}
	p := w.load()
	w.wantAccess(p, map[string]access{"outside/a": readOnly, "home/.ssh/id": none, "spare/a": readWrite})
	wantText(t, warningsOf(p), "--allow-write build is ignored")
}

func TestTheFixOfARefusalLiftsIt(t *testing.T) {
	for _, name := range []string{"outside/a b", "outside/[x]*", "work/.vscode/a", "work/.git/hooks/x", "home/.bashrc", "home/.ssh/id"} {
		w := newWorld(t)
		flag, value, _ := strings.Cut(w.load().Write(w.path(name)).Fix, " ")
		if flag != "--allow-write" {
			t.Fatalf("%s: %s", name, flag)
		}
		w.options.Flags.Sandbox.Filesystem.AllowWrite = []string{strings.Trim(value, "'")}
		w.wantAccess(w.load(), map[string]access{name: readWrite, "outside/x": readOnly, "home/.ssh/other": none})
	}
}

func TestAGrantOpensOnlyWhatItNames(t *testing.T) {
	w := newWorld(t)
	p := w.load()
	p.Files()
	granted := p.WithGrants(Grants{Read: []string{"~/.aws/config", "~", p.DataDir()}, Write: []string{".envrc", "../outside/a", ".jail"}})
	w.wantAccess(granted, map[string]access{
		"home/.aws/config": readOnly, "home/.aws/credentials": none, "work/.envrc": readWrite, "work/a/.envrc": readOnly,
		"outside/a": readWrite, "outside/b": readOnly, projectAt: readOnly, p.DataDir(): none,
	})
	w.wantAccess(p, map[string]access{"home/.aws/config": none, "work/.envrc": readOnly})
	if path := w.path("home/.aws/config"); !slices.Contains(granted.Files().ReadExceptions, path) || slices.Contains(p.Files().ReadExceptions, path) {
		t.Error("the lists don't follow the grants")
	}
}

func TestGitFolders(t *testing.T) {
	w := newWorld(t)
	w.mkdir("outside/main.git/objects", "outside/main.git/refs")
	w.write("outside/main.git/HEAD", "")
	w.write("outside/main.git/config", "[core]\nhooksPath = tools/hooks\n[include]\npath = ROOT/spare/linked/shared.inc\n")
	w.write("outside/main.git/worktrees/a/HEAD", "")
	w.write("spare/linked/.git", "gitdir: ROOT/outside/main.git/worktrees/a\n")
	w.options.Dir = w.path("spare/linked")

	p := w.load()
	w.wantAccess(p, map[string]access{"outside/main.git/objects/a": readOnly})
	wantText(t, warningsOf(p), "does not point back")

	w.write("outside/main.git/worktrees/a/gitdir", "ROOT/spare/linked/.git\n")
	w.wantAccess(w.load(), map[string]access{
		"outside/main.git/objects/a": readWrite, "outside/main.git/worktrees/a/index.lock": readWrite, "outside/main.git/hooks/x": readOnly,
		"outside/main.git/config": readOnly, "spare/linked/.git": readOnly, "spare/linked/tools/hooks/x": readOnly, "spare/linked/shared.inc": readOnly,
	})
}

func matchesAnyGlob(globs []Glob, path string) bool {
	return slices.ContainsFunc(globs, func(g Glob) bool { return g.compile().match(path) != "" })
}

// byLists judges a path as a back end does, apart from the protected names.
func byLists(files FileRules, path string) (readable, writable bool) {
	longest := func(paths []string) int { return len(longestHolding(paths, path)) }
	var roots []string
	for _, root := range files.Writable {
		roots = append(roots, root.Path)
	}
	byGlob := matchesAnyGlob(files.WritableGlobs, path)
	readable = longest(files.Unreadable) <= longest(files.ReadExceptions) && !matchesAnyGlob(files.UnreadableGlobs, path) &&
		(files.ReadOnlyWithin == nil || longest(files.ReadOnlyWithin) > 0 || byGlob)
	writable = readable && !matchesAnyGlob(files.UnwritableGlobs, path) &&
		(longest(roots) > longest(files.Unwritable) || byGlob && longest(files.Unwritable) == 0)
	return readable, writable
}

func TestTheListsForBackEndsAgreeWithReadAndWrite(t *testing.T) {
	w, random := newRandomWorld(t), rand.New(rand.NewPCG(3, 4))
	for range 500 {
		w.options.Flags = randomSettings(random)
		p := w.load()
		if random.IntN(3) == 0 {
			p = p.WithGrants(Grants{Read: some(random, somePaths, w.root+"/%s"), Write: some(random, somePaths, w.root+"/%s")})
		}
		for _, name := range somePaths {
			path := w.path(name)
			readable, writable := byLists(p.Files(), path)
			write := p.Write(path)
			if readable != p.Read(path).Allowed || writable != write.Allowed && !write.Ground.isByName() {
				t.Fatalf("%s: the lists say %v, %v; the policy %+v, %+v\n%s\n%+v", name, readable, writable, p.Read(path), write, mustJSON(t, w.options.Flags), p.grants)
			}
		}
	}
}
