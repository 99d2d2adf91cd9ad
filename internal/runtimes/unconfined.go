package runtimes

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/netproxy"
	"github.com/jail-sandbox/jail/profiles"
)

// The runtime itself searches and fetches, with no sandbox or proxy behind the
// gate. These checks stand in for them as far as they can.

// checkSearch refuses a search of a folder that holds a closed file.
func checkSearch(policy *profiles.Policy, root string) error {
	const mostEntries = 200_000
	root = policy.Resolve(root)
	files := policy.Files()
	holds := func(dir, path string) bool { return strings.HasPrefix(path+"/", strings.TrimSuffix(dir, "/")+"/") }
	starts := slices.DeleteFunc(slices.Clone(files.Unreadable), func(path string) bool { return path == root || !holds(root, path) })
	if slices.ContainsFunc(files.UnreadableGlobs, func(g profiles.Glob) bool { return holds(root, g.Root) || holds(g.Root, root) }) {
		starts = append(starts, root)
	}
	seen := 0
	for _, start := range starts {
		if err := filepath.WalkDir(start, func(path string, _ fs.DirEntry, err error) error {
			if seen++; seen > mostEntries {
				return errors.New("it has too many files to check for closed ones")
			}
			// What we can't see, the runtime can't either.
			if decision := policy.Read(path); err == nil && path != root && !decision.Allowed {
				return fmt.Errorf("it holds %s, which is closed [%s, %s]", path, decision.Rule, decision.Source)
			}
			return nil
		}); err != nil {
			return fmt.Errorf("a search of %s: %w; search a narrower folder, or run grep in the shell, where the sandbox holds", root, err)
		}
	}
	return nil
}

// checkFetch refuses a private address that only a wildcard allows.
func checkFetch(policy *profiles.Policy, address string) error {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil //nolint:nilerr // The gate refuses it, and says why.
	}
	port := parsed.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[parsed.Scheme]
	}
	connection, _ := netproxy.Preview(policy, net.JoinHostPort(parsed.Hostname(), port))
	if connection.Blocked == netproxy.PrivateAddress || connection.Blocked == netproxy.Denied && connection.Address.IsValid() {
		return fmt.Errorf("a request to %s: %s", connection.Target(), connection.Rule)
	}
	return nil
}
