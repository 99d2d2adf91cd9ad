package toolcache

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

func (c *Caches) golang(userCaches string) {
	setting := c.goSettings()
	c.redirect("GOCACHE", cmp.Or(setting("GOCACHE"), below(userCaches, "go-build")), "go/build")
	// Otherwise each go command is refused its usage counters, which would look
	// like the cause whenever one fails. go has no other switch for this.
	if !c.isUsable(below(c.goConfigDir(), "telemetry")) {
		c.set("TEST_TELEMETRY_DIR", os.DevNull)
	}

	// go install writes to GOPATH, and go get keeps the checksum database's head there.
	gopath, _, _ := strings.Cut(cmp.Or(setting("GOPATH"), below(c.policy.Home(), "go")), string(filepath.ListSeparator))
	if setting("GO111MODULE") != "off" {
		c.redirect("GOPATH", gopath, "go/path")
	}
	modules := cmp.Or(setting("GOMODCACHE"), below(gopath, "pkg/mod"))
	if !c.redirect("GOMODCACHE", modules, "go/mod") {
		if c.get("GOMODCACHE") == "" {
			c.set("GOMODCACHE", modules) // or it would follow GOPATH
		}
		return
	}
	downloads := below(modules, "cache/download")
	if !exists(downloads) || !c.isReadable(downloads) {
		return
	}
	c.set("GOPROXY", c.goProxies(cmp.Or(setting("GOPROXY"), "https://proxy.golang.org,direct"), downloads))

	// go looks for a module before it writes anything, so this loan cannot wait.
	// It reaches what a proxy cannot: private modules, and GOPROXY=off.
	sums, programs := c.projectFile("go.sum"), below(gopath, "bin")
	if !exists(c.projectFile("go.mod")) {
		return
	}
	c.lendNow("go", stamp(sums, downloads, programs), func(l *lender) {
		l.lendModules(sums, downloads)
		l.mirror(programs, "path/bin", func(string) method { return (*lender).link })
	})
}

func (c *Caches) goConfigDir() string {
	if runtime.GOOS == "darwin" {
		return below(c.policy.Home(), "Library/Application Support/go")
	}
	return below(c.location("XDG_CONFIG_HOME", ".config"), "go")
}

// goSettings looks a name up as go does: in the environment, then in the file
// that "go env -w" writes.
func (c *Caches) goSettings() func(name string) string {
	file := cmp.Or(c.get("GOENV"), below(c.goConfigDir(), "env"))
	saved := lines(file)
	if len(saved) > 0 && !c.isReadable(file) {
		saved = nil
	}
	return func(name string) string {
		value := c.get(name)
		for _, line := range saved {
			if value == "" && names(line, name) {
				return line[len(name)+1:]
			}
		}
		return value
	}
}

// goProxies adds the user's downloads, which are laid out like a module proxy.
// They know only of old versions, so they come after a proxy that can be reached.
func (c *Caches) goProxies(proxies, downloads string) string {
	local := (&url.URL{Scheme: "file", Path: downloads}).String()
	local = strings.NewReplacer(",", "%2C", "|", "%7C").Replace(local)
	end := strings.IndexAny(proxies+",", ",|")
	if c.canReach(proxies[:end]) {
		return proxies[:end] + "|" + local + proxies[end:]
	}
	return local + "|" + proxies
}

func (c *Caches) canReach(proxy string) bool {
	address, err := url.Parse(proxy)
	if err != nil || address.Host == "" {
		return false
	}
	port := "443"
	if address.Scheme == "http" {
		port = "80"
	}
	number, err := strconv.ParseUint(cmp.Or(address.Port(), port), 10, 16)
	return err == nil && c.policy.Connect(address.Hostname(), uint16(number)).Allowed
}

// lendModules links the downloads that go.sum names.
func (l *lender) lendModules(sums, downloads string) {
	for _, line := range lines(sums) {
		fields := strings.Fields(line)
		if len(fields) != 3 {
			continue
		}
		version, onlyGoMod := strings.CutSuffix(fields[1], "/go.mod")
		suffixes := []string{".info", ".ziphash", ".zip"}
		if onlyGoMod {
			suffixes = []string{".mod"}
		}
		for _, suffix := range suffixes {
			if name := escapeCapitals(fields[0] + "/@v/" + version + suffix); filepath.IsLocal(name) {
				l.link(downloads+string(os.PathSeparator)+name, filepath.Join("mod/cache/download", name))
			}
		}
	}
}

// escapeCapitals spells a module's path as the cache does.
func escapeCapitals(path string) string {
	var escaped []byte
	for _, c := range []byte(path) {
		if 'A' <= c && c <= 'Z' {
			escaped = append(escaped, '!')
			c += 'a' - 'A'
		}
		escaped = append(escaped, c)
	}
	return string(escaped)
}
