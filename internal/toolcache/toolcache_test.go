//go:build unix

package toolcache

import (
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/profiles"
)

// A machine is a fake home with a workspace beside it.
type machine struct {
	*testing.T
	home, workspace string
	settings        profiles.Sandbox
	warnings        []string
}

func newMachine(t *testing.T, homeName string) *machine {
	root, err := filepath.EvalSymlinks(t.TempDir())
	m := &machine{T: t, home: filepath.Join(root, homeName), workspace: root + "/work"}
	m.must(err)
	m.must(os.Mkdir(m.home, 0o755))
	m.must(os.Mkdir(m.workspace, 0o755))
	return m
}

func (m *machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

// write takes a path from the home directory.
func (m *machine) write(name, content string) string {
	path := filepath.Join(m.home, name)
	m.must(os.MkdirAll(filepath.Dir(path), 0o755))
	m.must(os.WriteFile(path, []byte(content), 0o644))
	return path
}

func (m *machine) start(env ...string) *Caches {
	env = append(env, "HOME="+m.home)
	policy, err := profiles.Load(profiles.Options{
		Dir: m.workspace, Environ: env, ManagedFile: m.workspace + "/../managed/settings.json", Flags: profiles.Settings{Sandbox: m.settings},
	})
	m.must(err)
	c := New(policy, func(warning string) { m.warnings = append(m.warnings, warning) })
	c.Environment(env)
	return c
}

func (m *machine) wantEqual(got, want string) {
	m.Helper()
	if got != want {
		m.Errorf("got %q, want %q", got, want)
	}
}

// lent describes a file of the private cache: a link's target, or the content.
func lent(c *Caches, name string) string {
	if target, err := os.Readlink(c.private(name)); err == nil {
		return "-> " + target
	}
	content, _ := os.ReadFile(c.private(name))
	return string(content)
}

func TestToolsArePointedAtWritableFoldersAndNothingIsMade(t *testing.T) {
	m := newMachine(t, "home")
	c := m.start("NPM_CONFIG_CACHE=" + m.home + "/elsewhere")
	for _, variable := range []string{"GOCACHE", "GOMODCACHE", "GOPATH", "npm_config_cache", "CARGO_HOME", "GRADLE_USER_HOME", "XDG_CACHE_HOME"} {
		if dir := c.get(variable); !strings.HasPrefix(dir, c.policy.CacheDir()+"/") || !c.policy.Write(dir).Allowed {
			t.Errorf("%s is %q", variable, dir)
		}
	}
	if made := children(m.home); len(made) > 0 || strings.Contains(strings.Join(c.env, " "), "elsewhere") {
		t.Errorf("made %q, with the environment %q", made, c.env)
	}
}

func TestACacheThatTheUserChoseStays(t *testing.T) {
	m := newMachine(t, "home")
	m.settings.Filesystem.AllowWrite = []string{"~/.npm"}
	m.settings.Env.Set = map[string]string{"CARGO_HOME": "/opt/cargo"}
	c := m.start("GOCACHE="+m.workspace+"/.cache", "CARGO_HOME=/opt/cargo")
	m.wantEqual(c.get("GOCACHE"), m.workspace+"/.cache")
	m.wantEqual(c.get("CARGO_HOME"), "/opt/cargo")
	m.wantEqual(c.get("npm_config_cache"), "")
}

func TestGoBorrowsWhatGoSumNames(t *testing.T) {
	m := newMachine(t, "a, b")
	const downloads = "mods/cache/download/"
	zip := m.write(downloads+"example.com/!big/@v/v1.0.0.zip", "zip")
	m.write(downloads+"example.com/other/@v/v1.0.0.zip", "zip")
	m.write("secret.mod", "secret")
	m.write("../work/go.mod", "")
	m.write("../work/go.sum", "\xef\xbb\xbfexample.com/Big v1.0.0 h1:x\r\n../../.. /../../secret/go.mod h1:x\r\n")
	c := m.start("GOENV=" + m.write("goenv", "GOMODCACHE="+m.home+"/mods\nGOPROXY=https://proxy.test\n"))
	m.wantEqual(lent(c, "go/mod/cache/download/example.com/!big/@v/v1.0.0.zip"), "-> "+zip)
	m.wantEqual(strings.Join(children(c.private("go/mod/cache/download/example.com")), " "), c.private("go/mod/cache/download/example.com/!big"))
	m.wantEqual(strings.Join(m.warnings, ""), "")
	local := "file://" + filepath.Dir(m.home) + "/a%2C%20b/mods/cache/download"
	m.wantEqual(c.get("GOPROXY"), local+"|https://proxy.test")

	m.settings.Network.AllowedDomains = []string{"proxy.test"}
	m.wantEqual(m.start("GOENV="+m.home+"/goenv").get("GOPROXY"), "https://proxy.test|"+local)
}

func TestNpmBorrowsAtItsFirstWrite(t *testing.T) {
	m := newMachine(t, "home")
	sum := sha512.Sum512([]byte("tarball"))
	digits := hex.EncodeToString(sum[:])
	name := filepath.Join("_cacache/content-v2/sha512", digits[:2], digits[2:4], digits[4:])
	content := m.write(".npm/"+name, "tarball")
	m.write("../work/package-lock.json", `{"integrity": "sha512-`+base64.StdEncoding.EncodeToString(sum[:])+`"}`)
	c := m.start()
	c.BeforeChange(c.private("go/build"))
	m.wantEqual(lent(c, "npm/"+name), "")
	c.BeforeChange(c.private("npm/_logs"))
	m.wantEqual(lent(c, "npm/"+name), "-> "+content)
}

func TestMavenCopiesWhatItRewritesAndNothingUnreadable(t *testing.T) {
	m := newMachine(t, "home")
	jar := m.write(".m2/repository/g/a/1/a-1.jar", "jar")
	m.write(".m2/repository/g/a/maven-metadata.xml", "metadata")
	m.must(os.Symlink(m.write(".ssh/id", "secret"), m.home+"/.m2/repository/g/a/1/_remote.repositories"))
	m.write("../work/pom.xml", "")
	c := m.start()
	c.SeedProject()
	m.wantEqual(lent(c, "maven/repository/g/a/1/a-1.jar"), "-> "+jar)
	m.wantEqual(lent(c, "maven/repository/g/a/maven-metadata.xml"), "metadata")
	m.wantEqual(lent(c, "maven/repository/g/a/1/_remote.repositories"), "")
}

func TestMavenSettingsKeepMirrorsAndLosePasswords(t *testing.T) {
	m := newMachine(t, "home")
	const mirror = "<mirror><id>a</id><url>https://r.test/m2</url><mirrorOf>*</mirrorOf></mirror>"
	m.write(".m2/settings.xml", "\xef\xbb\xbf<?xml version='1.0' encoding='ISO-8859-1'?>\r\n<!-- caf\xe9 --><settings xmlns='x'>"+
		"<localRepository>${user.home}/jars</localRepository><servers><server><password>secret</password></server></servers>"+
		"<mirrors>"+mirror+"<mirror><url>https://u:p@r.test</url></mirror></mirrors></settings>")
	jar := m.write("jars/a.jar", "")
	c := m.start("MAVEN_OPTS=-Xmx1g")
	c.BeforeChange(c.private("maven/repository"))
	m.wantEqual(c.get("MAVEN_OPTS"), "-Xmx1g "+javaHome+c.private("maven/home")+" "+mavenRepository+c.private("maven/repository"))
	m.wantEqual(lent(c, "maven/home/.m2/settings.xml"), "<settings><mirrors>"+mirror+"</mirrors></settings>")
	m.wantEqual(lent(c, "maven/repository/a.jar"), "-> "+jar)
}

func TestNpmrcKeepsRegistriesAndLosesTokens(t *testing.T) {
	m := newMachine(t, "home")
	m.write(".npmrc", "\xef\xbb\xbfregistry = https://r.test/npm/ ; ours\r\n//r.test/:_authToken=abc\r\n@a:registry=https://u:p@r.test/\r\n"+
		"@b:registry=https://r.test/a1B2c3D4e5F6g7H8i9/\r\n# fund=true\r\nfund=false\r\n")
	c := m.start()
	m.wantEqual(c.get("npm_config_userconfig"), c.private("npm/npmrc"))
	m.wantEqual(lent(c, "npm/npmrc"), "registry=https://r.test/npm/\nfund=false\n")
}

func TestASymlinkLeftInTheCacheLeadsNoWriteOut(t *testing.T) {
	m := newMachine(t, "home")
	cache := m.start().policy.CacheDir()
	m.write(".npmrc", "fund=false\n")
	m.must(os.MkdirAll(cache, 0o700))
	m.must(os.Symlink(m.home, cache+"/npm"))
	m.start()
	if exists(m.home+"/npmrc") || len(m.warnings) != 1 || !strings.Contains(m.warnings[0], "jail cache clean") {
		t.Errorf("home holds %q; warnings %q", children(m.home), m.warnings)
	}
}

func TestMeasureAndRemoveFollowNoSymlink(t *testing.T) {
	m := newMachine(t, "home")
	users := m.write("users/file", "the user's")
	m.write("cache/go/mod/file", "12345")
	m.must(os.Symlink(filepath.Dir(users), m.home+"/cache/go/mod/lent"))
	m.must(os.Chmod(m.home+"/cache/go/mod", 0o555))
	if usage, err := Measure(m.home + "/cache"); err != nil || len(usage) != 1 || usage[0] != (Usage{"go", 5}) {
		t.Errorf("got %v, %v", usage, err)
	}
	m.must(Remove(m.home+"/cache", "go"))
	if exists(m.home+"/cache/go") || !exists(users) {
		t.Error("the wrong files are left")
	}
}
