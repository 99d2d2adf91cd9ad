// Package toolcache gives build tools a private cache for each workspace, and
// lends them what the user's own caches already hold.
//
// A command that could write to the user's caches could poison builds that run
// outside the sandbox. So tools are pointed elsewhere by variables, and finished
// downloads are lent to them as symlinks, whose targets stay read-only.
package toolcache

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/jail-sandbox/jail/profiles"
)

// Caches are the private caches of one run.
type Caches struct {
	policy *profiles.Policy
	warn   func(string)
	// env is the command's environment, as it is being changed.
	env []string

	mu sync.Mutex
	// loans wait for their tool's first write, so that other commands pay nothing.
	loans []loan
}

// A loan fills one tool's private cache from the user's.
type loan struct {
	tool string
	// project is a file that marks the workspace as one that uses the tool.
	project string
	lend    func(*lender)
}

// New returns the caches of a run, and touches no file.
func New(policy *profiles.Policy, warn func(string)) *Caches {
	return &Caches{policy: policy, warn: warn}
}

// Environment returns env with each tool pointed at its private cache. A cache
// that the command may write anyway, or that the settings name, stays as it is.
func (c *Caches) Environment(env []string) []string {
	c.env = slices.Clone(env)
	userCaches := c.location("XDG_CACHE_HOME", ".cache")
	c.golang(userCaches)
	c.npm()
	c.pip(userCaches)
	c.cargo()
	c.maven()
	c.gradle()
	c.secretFiles()

	c.redirect("PNPM_HOME", c.location("PNPM_HOME", ".local/share/pnpm"), "pnpm")
	c.redirect("YARN_GLOBAL_FOLDER", c.location("YARN_GLOBAL_FOLDER", ".yarn/berry"), "yarn")
	c.redirect("BUN_INSTALL_CACHE_DIR", c.location("BUN_INSTALL_CACHE_DIR", ".bun/install/cache"), "bun")
	// These follow XDG_CACHE_HOME, unless they are set or this is macOS.
	for _, cache := range [...]struct{ variable, tool string }{
		{"UV_CACHE_DIR", "uv"}, {"CCACHE_DIR", "ccache"}, {"YARN_CACHE_FOLDER", "yarn"},
	} {
		if users := c.get(cache.variable); users != "" || runtime.GOOS == "darwin" {
			c.redirect(cache.variable, users, cache.tool)
		}
	}
	if c.redirect("XDG_CACHE_HOME", userCaches, "other") {
		c.keepInstalled(userCaches)
	}
	return c.env
}

// keepInstalled covers programs that are installed in the user's cache folder,
// and that would seem to be missing once that has moved.
func (c *Caches) keepInstalled(userCaches string) {
	for _, installed := range [...]struct{ variable, dir string }{
		{"PLAYWRIGHT_BROWSERS_PATH", "ms-playwright"},
		{"CYPRESS_CACHE_FOLDER", "Cypress"},
		{"COREPACK_HOME", "node/corepack"},
		{"POETRY_VIRTUALENVS_PATH", "pypoetry/virtualenvs"},
	} {
		if dir := below(userCaches, installed.dir); c.get(installed.variable) == "" && exists(dir) {
			c.set(installed.variable, dir)
		}
	}
}

// BeforeChange lends a tool the user's downloads when it first writes to its
// cache, which npm, cargo and Maven do before they look for a package there.
func (c *Caches) BeforeChange(path string) {
	if rest, inside := strings.CutPrefix(path, c.policy.CacheDir()); inside && rest != "" {
		tool, _, _ := strings.Cut(rest[1:], "/")
		c.settle(func(l loan) bool { return l.tool == tool })
	}
}

// SeedProject is for runs whose writes nobody announces. It makes the cache
// folder, and lends to the tools that the workspace's top level calls for.
func (c *Caches) SeedProject() {
	c.lend(".", func(*lender) {})
	c.settle(func(l loan) bool { return exists(c.projectFile(l.project)) })
}

func (c *Caches) settle(due func(loan) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.loans = slices.DeleteFunc(c.loans, func(l loan) bool {
		if !due(l) {
			return false
		}
		c.lend(l.tool, l.lend)
		return true
	})
}

// redirect points variable at a private folder instead of the user's one.
func (c *Caches) redirect(variable, users, private string) bool {
	if c.isConfigured(variable) || c.isUsable(users) {
		return false
	}
	c.set(variable, c.private(private))
	return true
}

func (c *Caches) isConfigured(variable string) bool {
	_, configured := c.policy.Settings().Sandbox.Env.Set[variable]
	return configured
}

// isUsable says that the command can write where the user keeps a cache.
func (c *Caches) isUsable(dir string) bool {
	if !filepath.IsAbs(dir) {
		return dir != ""
	}
	return c.policy.Write(filepath.Clean(dir)).Allowed && c.policy.Write(c.policy.Resolve(dir)).Allowed
}

// location is where a tool keeps its files outside the sandbox, or "".
func (c *Caches) location(variable, inHome string) string {
	if dir := c.get(variable); dir != "" {
		return dir
	}
	return below(c.policy.Home(), inHome)
}

func (c *Caches) private(name string) string     { return filepath.Join(c.policy.CacheDir(), name) }
func (c *Caches) projectFile(name string) string { return filepath.Join(c.policy.Workspace(), name) }

func (c *Caches) get(variable string) string {
	for _, entry := range slices.Backward(c.env) {
		if names(entry, variable) {
			return entry[len(variable)+1:]
		}
	}
	return ""
}

func (c *Caches) set(variable, value string) {
	if !c.isConfigured(variable) {
		c.env = slices.DeleteFunc(c.env, func(entry string) bool { return names(entry, variable) })
		c.env = append(c.env, variable+"="+value)
	}
}

// names says that an environment entry sets variable. npm ignores letter case.
func names(entry, variable string) bool {
	if len(entry) <= len(variable) || entry[len(variable)] != '=' {
		return false
	}
	name := entry[:len(variable)]
	return name == variable || strings.HasPrefix(variable, "npm_") && strings.EqualFold(name, variable)
}

// below is filepath.Join, except that nothing lies below an unknown folder.
func below(dir, name string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, name)
}

func exists(path string) bool {
	if path == "" {
		return false
	}
	_, err := os.Stat(path)
	return err == nil
}
