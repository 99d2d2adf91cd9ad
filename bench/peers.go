//go:build linux

package main

import "path/filepath"

// Each peer may write the workspace and /tmp, and reach one host.
const (
	srtSettings = `{"network": {"allowedDomains": ["api.test"], "deniedDomains": []},
		"filesystem": {"denyRead": [], "allowWrite": [".", "/tmp"], "denyWrite": []}}`
	codexSettings = `[features]
network_proxy = true
[permissions.listed]
extends = ":workspace"
[permissions.listed.network]
enabled = true
domains = { "api.test" = "allow" }
`
)

func measurePeers(l *lab) []figure {
	s := l.newSite("peers")
	settings := s.write(filepath.Join(s.home, "sandbox.json"), srtSettings)
	s.write(filepath.Join(s.home, ".codex/config.toml"), codexSettings)
	names := []string{"codex", "fence", "srt"}
	ms := l.medians(25,
		s.plain(filepath.Join(l.peers, "codex"), "sandbox", "-P", "listed", "--", idle),
		s.plain(filepath.Join(l.peers, "fence"), "-s", settings, "--", idle),
		s.plain(filepath.Join(l.peers, "srt"), "-s", settings, "--", idle),
		s.jailed("--allow-domain", "api.test", "--", idle))
	var figures []figure
	for i, name := range names {
		figures = append(figures, timed(name+" with an allowlist", ms[i], "jail with one", ms[len(names)], atLeast(5)))
	}
	return figures
}
