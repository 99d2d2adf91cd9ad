package toolcache

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// cargo gets a home of its own, which also keeps it from credentials.toml.
func (c *Caches) cargo() {
	users := c.location("CARGO_HOME", ".cargo")
	if !c.redirect("CARGO_HOME", users, "cargo") || !exists(users) {
		return
	}
	// cargo reads its settings before it writes anything.
	for _, name := range [...]string{"config.toml", "config"} {
		source := filepath.Join(users, name)
		if exists(source) && !exists(c.private("cargo/"+name)) && c.isReadable(source) {
			c.lend("cargo", func(l *lender) { l.link(source, name) })
		}
	}
	c.loans = append(c.loans, loan{"cargo", "Cargo.toml", func(l *lender) {
		crates, repositories, lock := filepath.Join(users, "registry/cache"), filepath.Join(users, "git/db"), c.projectFile("Cargo.lock")
		l.lendOnce("cargo", stamp(append(children(crates), repositories, lock)...), func() {
			l.mirror(crates, "registry/cache", func(string) method { return (*lender).link })
			l.mirror(filepath.Join(users, "registry/index"), "registry/index", linkGitObjects)
			l.copyRepositories(repositories, lock)
		})
	}})
}

// copyRepositories lends the git dependencies that the lock file names. cargo
// clones them again, which passes over symlinks.
func (l *lender) copyRepositories(repositories, lock string) {
	var wanted []string
	for _, line := range lines(lock) {
		if address, ok := strings.CutPrefix(strings.ToLower(line), `source = "git+`); ok {
			address = address[:strings.IndexAny(address+"#", `?#"`)]
			wanted = append(wanted, strings.TrimSuffix(path.Base(address), ".git"))
		}
	}
	for _, repository := range children(repositories) {
		name := filepath.Base(repository)
		if withoutHash := name[:max(0, strings.LastIndexByte(name, '-'))]; slices.Contains(wanted, strings.ToLower(withoutHash)) {
			l.mirror(repository, "git/db/"+name, func(string) method { return (*lender).copy })
		}
	}
}

func linkGitObjects(relative string) method {
	if strings.Contains(relative, "/objects/") {
		return (*lender).link
	}
	return (*lender).copy
}

func children(dir string) []string {
	entries, _ := os.ReadDir(dir) // A missing cache has none.
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = filepath.Join(dir, entry.Name())
	}
	return paths
}
