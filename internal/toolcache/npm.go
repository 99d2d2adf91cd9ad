package toolcache

import (
	"encoding/base64"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// recentNpmEntries bounds what is lent beyond the lock file's packages, since a
// cache that is years old can hold hundreds of thousands.
const recentNpmEntries = 1000

func (c *Caches) npm() {
	users := c.location("npm_config_cache", ".npm")
	if !c.redirect("npm_config_cache", users, "npm") {
		return
	}
	// With a new cache, even npm test would ask the registry for a newer npm.
	c.set("npm_config_update_notifier", "false")
	if users == "" {
		return
	}
	c.loans = append(c.loans, loan{"npm", "package.json", func(l *lender) {
		store, lock := filepath.Join(users, "_cacache"), c.projectFile("package-lock.json")
		if !exists(store) || !c.isReadable(store) {
			return
		}
		// Every download passes through tmp.
		l.lendOnce("npm", stamp(filepath.Join(store, "tmp"), lock), func() {
			l.lendNpmContent(store, lock)
			for _, entry := range newestFiles(filepath.Join(store, "index-v5"), recentNpmEntries) {
				index := filepath.Join(store, "index-v5", entry)
				l.lendNpmContent(store, index)
				l.copy(index, filepath.Join("_cacache/index-v5", entry))
			}
		})
	}})
}

// lendNpmContent links the content that a lock file or an index entry names.
func (l *lender) lendNpmContent(store, list string) {
	text, _ := readSmall(list)
	for _, rest := range strings.Split(string(text), `"integrity":`)[1:] {
		hashes, _, _ := strings.Cut(strings.TrimLeft(rest, ` "`), `"`)
		for hash := range strings.FieldsSeq(hashes) {
			algorithm, encoded, _ := strings.Cut(hash, "-")
			sum, err := base64.StdEncoding.DecodeString(encoded)
			if err != nil || len(sum) < 20 || !slices.Contains([]string{"sha1", "sha256", "sha384", "sha512"}, algorithm) {
				continue
			}
			digits := hex.EncodeToString(sum)
			name := filepath.Join("content-v2", algorithm, digits[:2], digits[2:4], digits[4:])
			l.link(filepath.Join(store, name), filepath.Join("_cacache", name))
		}
	}
}

func newestFiles(dir string, limit int) []string {
	var names []string
	modified := map[string]time.Time{}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				names, modified[name] = append(names, name), info.ModTime()
			}
		}
		return nil
	})
	slices.SortFunc(names, func(a, b string) int { return modified[b].Compare(modified[a]) })
	return names[:min(limit, len(names))]
}
