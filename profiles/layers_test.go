package profiles

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// put gives settings to a layer: a file's place, or "flags".
func (w *world) put(layer string, settings Settings) {
	if layer == sourceFlags {
		w.options.Flags = settings
	} else {
		w.writeSettings(layer, settings)
	}
}

var strongestFirst = []string{managedAt, sourceFlags, namedAt, userAt}

func TestTheStrongestLayerSetsASingleValueAndListsAddUp(t *testing.T) {
	w := newWorld(t)
	for i, layer := range slices.Backward(strongestFirst) {
		var s Settings
		s.Sandbox.Limits.Processes = 100 + i
		s.Sandbox.Network.AllowedDomains = []string{fmt.Sprintf("host%d.test", i)}
		w.put(layer, s)
		p := w.load()
		if got := p.Settings().Sandbox.Limits.Processes; got != 100+i {
			t.Errorf("%s: %d processes", layer, got)
		}
		for j := range strongestFirst {
			if d := p.Connect(fmt.Sprintf("host%d.test", j), 443); d.Allowed != (j >= i) || d.Allowed && !strings.HasSuffix(d.Source, strongestFirst[j]) {
				t.Errorf("%s: host %d: %+v", layer, j, d)
			}
		}
	}
}

func TestADenyFromAnyLayerBeatsAnAllowFromAny(t *testing.T) {
	var allow, deny Settings
	allow.Sandbox.Network.AllowedDomains = []string{"a.example.com"}
	allow.Permissions.Allow = []string{"Bash(ls)", "Edit(~/out/a)"}
	allow.Sandbox.Filesystem = Filesystem{AllowWrite: []string{"~/out/a"}, AllowRead: []string{"~/.kube/config"}}
	deny.Sandbox.Network.DeniedDomains = []string{"*.example.com"}
	deny.Permissions.Deny = []string{"Bash(rm *)"}
	deny.Sandbox.Filesystem = Filesystem{DenyWrite: []string{"~/out"}, DenyRead: []string{"~/.kube"}}
	for _, allowing := range strongestFirst {
		for _, denying := range append([]string{projectAt}, strongestFirst...) {
			if allowing == denying {
				continue
			}
			w := newWorld(t)
			w.put(allowing, allow)
			w.wantAccess(w.load(), map[string]access{"home/out/a": readWrite, "home/.kube/config": readOnly})
			w.put(denying, deny)
			p := w.load().WithGrants(Grants{Write: []string{"~/out/a"}, Read: []string{"~/.kube/config"}, Hosts: []string{"a.example.com"}})
			w.wantAccess(p, map[string]access{"home/out/a": readOnly, "home/.kube/config": none})
			if d := p.Connect("a.example.com", 443); d.Allowed || d.Fix != "" || p.Rules()[0].Verdict != Deny {
				t.Errorf("%s over %s: %+v, %+v", denying, allowing, d, p.Rules())
			}
		}
	}
}

func TestNoLayerUndoesTheAdministratorsSwitches(t *testing.T) {
	for _, layer := range strongestFirst[1:] {
		for mode, want := range map[Mode]Mode{ModeBypass: ModeDefault, ModeAuto: ModeStrict} {
			w := newWorld(t)
			var s Settings
			s.Permissions = Permissions{DefaultMode: mode, AdditionalDirectories: []string{w.path("outside/c")}, Allow: []string{"Read(~/**)", "Edit(~/d)"}}
			s.Sandbox.Filesystem = Filesystem{AllowRead: []string{w.path("outside/a")}, AllowWrite: []string{w.path("outside/b"), "~/e*"}}
			w.put(layer, s)
			paths := []string{"outside/a", "outside/b", "outside/c", "home/d", "home/e"}
			if p := w.load(); p.Mode() != mode || slices.ContainsFunc(paths, func(name string) bool { return accessTo(p, w.path(name)) == none }) {
				t.Fatalf("%s has no effect", layer)
			}
			w.write(managedAt, `{"permissions": {"disableBypassPermissionsMode": "disable", "disableAutoMode": true, "blockReadsOutsideWorkingDirectories": true}}`)
			p := w.load().WithGrants(Grants{Read: []string{w.path("outside/a")}, Write: []string{w.path("outside/b")}})
			if p.Mode() != want {
				t.Errorf("%s got %s mode", layer, p.Mode())
			}
			wantText(t, warningsOf(p), "is turned off by", managedAt)
			for _, name := range paths {
				w.wantAccess(p, map[string]access{name: none, "work/a": readWrite, "/usr/bin/env": readOnly})
			}
		}
	}
}

func TestAProjectCannotWiden(t *testing.T) {
	for key, value := range map[string]string{
		"profiles": `["node"]`, "sandbox.enabled": "false", "sandbox.failIfUnavailable": "false", "sandbox.backend": `"bwrap"`,
		"sandbox.excludedCommands": `["sh"]`, "sandbox.filesystem.allowWrite": `["~"]`, "sandbox.filesystem.allowRead": `["~/.ssh"]`,
		"sandbox.filesystem.supervise": "false", "sandbox.network.allowedDomains": `["*"]`, "sandbox.network.allowLocalPorts": "[22]",
		"sandbox.network.publishPorts": "[80]", "sandbox.network.allowUnixSockets": `["/run/docker.sock"]`,
		"sandbox.network.hosts": `{"a.test": "127.0.0.1"}`, "sandbox.network.upstreamProxy": `"http://a.test"`,
		"sandbox.network.caFiles": `["ca.pem"]`, "sandbox.env.keep": `["*"]`, "sandbox.env.set": `{"LD_PRELOAD": "x"}`,
		"secrets": `[{"name": "A", "from": "env:B", "hosts": ["a.test"]}]`, "permissions.allow": `["Bash"]`,
		"permissions.additionalDirectories": `["/"]`, "permissions.defaultMode": `"bypassPermissions"`,
		"hooks": `{"PreToolUse": [{"hooks": [{"command": "x"}]}]}`, "autoMode": `{"url": "http://a.test"}`,
		"agents": `[{"name": "a", "trustScore": 1}]`, "governance.injection": `"flag"`, "remote.terminal": "true",
	} {
		w := newWorld(t)
		want := string(mustJSON(t, w.load().Settings()))
		w.write(projectAt, nested(key, value))
		p := w.load()
		if got := string(mustJSON(t, p.Settings())); got != want {
			t.Errorf("%s took effect: %s", key, got)
		}
		wantText(t, warningsOf(p), projectAt+":2: "+key+": ignored")

		w.options.SettingsFile = w.path(projectAt)
		if p = w.load(); string(mustJSON(t, p.Settings())) == want || p.Warnings() != nil {
			t.Errorf("%s has no effect when the user names the file: %s", key, warningsOf(p))
		}
	}
}

func TestAProjectCanTighten(t *testing.T) {
	w := newWorld(t)
	w.write(userAt, `{"sandbox": {"enabled": false, "limits": {"timeout": "1h", "processes": 10}}}`)
	w.write(projectAt, `{"sandbox": {"enabled": true, "limits": {"timeout": "1m", "processes": 99}, "filesystem": {"denyRead": [".env"]}},
		"permissions": {"defaultMode": "strict"}, "agents": [{"name": "Bot", "trustScore": 0.2}]}`)
	// A repository that a command made below must not shed the outer rules.
	w.mkdir("work/sub/.git")
	for _, dir := range []string{"work", "work/sub"} {
		w.options.Dir = w.path(dir)
		p := w.load()
		score, _ := p.TrustScore("bot")
		if want := (Limits{Timeout: Duration(time.Minute), Processes: 10}); p.Settings().Sandbox.Limits != want || !*p.Settings().Sandbox.Enabled || p.Mode() != ModeStrict || score != 0.2 {
			t.Errorf("%s: %+v", dir, p.Settings())
		}
		w.wantAccess(p, map[string]access{"work/.env": none})
	}
}

func TestUnusableFiles(t *testing.T) {
	for want, prepare := range map[string]func(*world){
		"no such file":             func(w *world) { w.options.SettingsFile = "missing.json" },
		"not a regular file":       func(w *world) { w.mkdir(projectAt) },
		"leads out of the project": func(w *world) { w.write("home/.netrc", "password"); w.link(projectAt, "home/.netrc") },
		managedAt + ":1:":          func(w *world) { w.write(managedAt, "{") },
		"--allow-domain: bad host": func(w *world) { w.options.Flags.Sandbox.Network.AllowedDomains = []string{"a b"} },
		"is not a folder":          func(w *world) { w.options.Workspace = os.DevNull },
		"needs a home directory": func(w *world) {
			w.options.Environ = []string{}
			w.options.Flags.Sandbox.Filesystem.DenyRead = []string{"~/a"}
		},
	} {
		w := newWorld(t)
		prepare(w)
		_, err := w.tryLoad()
		wantError(t, err, want)
	}
}

var (
	somePatterns = []string{
		".", "a", "a/b", "a/*", "**/b", "*.key", "**/*.key", "~", "~/.ssh", "~/.ssh/id", "~/.bashrc", "~/a", "~/a/*", ".git", ".git/hooks",
		".claude", "link", "link/b", "../outside", "../outside/a", "../tmp/a", "..", "{a,c}/b",
	}
	somePaths = []string{
		"work", "work/a", "work/a/b", "work/a/b/c", "work/c/b", "work/x.key", "work/a/x.key", "work/.git/hooks/x", "work/.git/index",
		"work/.claude/x", "work/.jail/settings.json", "home/a", "home/a/b", "home/.ssh/id", "home/.ssh/other", "home/.bashrc",
		"home/.local/state/jail/x", "outside/a", "outside/b", "outside/a/b", "tmp/a", "tmp/b", "spare/a",
	}
	someEntries = []string{"*", "*.a.test", "a.test", "b.a.test", "a.test:443", "127.0.0.1"}
	someModes   = []Mode{"", "", ModeDefault, ModeStrict, ModeDontAsk, ModePlan, ModeAuto, ModeBypass}
)

func some(random *rand.Rand, from []string, format string) []string {
	var picked []string
	for range random.IntN(3) {
		picked = append(picked, fmt.Sprintf(format, from[random.IntN(len(from))]))
	}
	return picked
}

func randomSettings(random *rand.Rand) Settings {
	paths := func(format string) []string { return some(random, somePatterns, format) }
	hosts := func(format string) []string { return some(random, someEntries, format) }
	var s Settings
	s.Sandbox.Filesystem = Filesystem{AllowWrite: paths("%s"), AllowRead: paths("%s")}
	if random.IntN(2) == 0 {
		s.Sandbox.Filesystem.DenyWrite, s.Sandbox.Filesystem.DenyRead = paths("%s"), paths("%s")
		s.Permissions.Deny = slices.Concat(paths("Read(%s)"), paths("Read(!%s)"), paths("Edit(%s)"), hosts("WebFetch(domain:%s)"))
	}
	s.Sandbox.Network = Network{AllowedDomains: hosts("%s"), DeniedDomains: hosts("%s")}
	s.Sandbox.Env = Env{Keep: some(random, []string{"*", "A_TOKEN"}, "%s"), Remove: some(random, []string{"A*", "B"}, "%s")}
	s.Permissions.Allow = slices.Concat(paths("Edit(%s)"), paths("Read(%s)"), hosts("WebFetch(domain:%s)"))
	s.Permissions.Ask = hosts("WebFetch(domain:%s)")
	s.Permissions.DefaultMode = someModes[random.IntN(len(someModes))]
	s.Permissions.DisableBypassPermissionsMode = random.IntN(4) == 0
	s.Permissions.DisableAutoMode = random.IntN(4) == 0
	s.Permissions.BlockReadsOutsideWorkingDirectories = random.IntN(8) == 0
	return s
}

func newRandomWorld(t *testing.T) *world {
	w := newWorld(t)
	w.mkdir("work/a/b", "home/a/b", "home/.ssh", "outside/a")
	w.link("work/link", "outside/a")
	return w
}

// abilities lists all that a policy allows, of a fixed set of questions.
func (w *world) abilities(p *Policy) []string {
	can := p.Environment([]string{"A_TOKEN=secret", "B=b", "C_TOKEN=secret"})
	add := func(d Decision, what string) {
		if d.Allowed {
			can = append(can, what)
		}
	}
	for _, name := range somePaths {
		add(p.Read(w.path(name)), "read "+name)
		add(p.Write(w.path(name)), "write "+name)
	}
	for _, host := range []string{"a.test", "b.a.test", "c.test", "127.0.0.1"} {
		add(p.Connect(host, 443), host+":443")
		add(p.Connect(host, 80), host+":80")
	}
	return can
}

func TestNoProjectFileAddsAnAbility(t *testing.T) {
	w, random := newRandomWorld(t), rand.New(rand.NewPCG(1, 2))
	tightened := 0
	for range 500 {
		user, project := randomSettings(random), randomSettings(random)
		w.options.Flags = user
		w.write(projectAt, "{}")
		without := w.load()
		w.writeSettings(projectAt, project)
		with := w.load()
		before, after := w.abilities(without), w.abilities(with)
		for _, ability := range after {
			if !slices.Contains(before, ability) {
				t.Fatalf("%s\nuser: %s\nproject: %s", ability, mustJSON(t, user), mustJSON(t, project))
			}
		}
		if !with.Mode().isAsTightAs(without.Mode()) && without.Mode() != ModeBypass {
			t.Fatalf("%s mode became %s", without.Mode(), with.Mode())
		}
		if len(after) < len(before) {
			tightened++
		}
	}
	if tightened < 100 {
		t.Errorf("only %d project files had any effect", tightened)
	}
}
