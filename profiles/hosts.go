package profiles

import (
	"slices"
	"strconv"
	"strings"

	"github.com/jail-sandbox/jail/internal/allowlist"
	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/hostname"
)

type hostRules struct{ deny, ask, allow hostList }

func (h *hostRules) list(verdict Verdict) *hostList {
	switch verdict {
	case Deny:
		return &h.deny
	case Ask:
		return &h.ask
	default:
		return &h.allow
	}
}

type hostEntry struct {
	allowlist.Entry
	origin *origin
}

// A hostList finds an entry in time that doesn't grow with their number.
type hostList struct {
	// byKey holds names and addresses, ".domain" for *.domain, and "" for the rest.
	byKey map[string][]hostEntry
}

func (l *hostList) add(pattern allowlist.Entry, from *origin) {
	key := pattern.Host
	if pattern.Kind == allowlist.Wildcard {
		if key = strings.TrimPrefix(key, "*"); strings.Contains(key, "*") || !strings.HasPrefix(key, ".") {
			key = ""
		}
	}
	if l.byKey == nil {
		l.byKey = map[string][]hostEntry{}
	}
	l.byKey[key] = append(l.byKey[key], hostEntry{pattern, from})
}

// find returns the closest entry for a normalised host. For port 0, an entry
// with a port of its own counts only if anyPort is set.
func (l *hostList) find(host string, port uint16, anyPort bool) (hostEntry, bool) {
	for key := host; ; {
		for _, entry := range l.byKey[key] {
			if (entry.Port == 0 || entry.Port == port || port == 0 && anyPort) && entry.MatchesNormal(host) {
				return entry, true
			}
		}
		if key == "" {
			return hostEntry{}, false
		}
		if dot := strings.IndexByte(key[1:], '.'); dot >= 0 {
			key = key[1+dot:]
		} else {
			key = ""
		}
	}
}

func (c *compiler) compileHosts() {
	network, hosts := &c.layer.Settings.Sandbox.Network, &c.policy.hosts
	// The layer has been checked, so each entry parses.
	for _, entry := range network.DeniedDomains {
		pattern, _ := allowlist.Parse(entry)
		hosts.deny.add(pattern, c.origin("--deny-domain", "deniedDomains", entry, Denied))
	}
	for _, entry := range network.AllowedDomains {
		pattern, _ := allowlist.Parse(entry)
		hosts.allow.add(pattern, c.origin("--allow-domain", "allowedDomains", entry, Granted))
	}
	for _, port := range network.AllowLocalPorts {
		from := c.origin("--allow-local-port", "allowLocalPorts", strconv.Itoa(int(port)), Granted)
		hosts.allow.add(allowlist.Entry{Host: "localhost", Port: port, Kind: allowlist.Name}, from)
		hosts.allow.add(allowlist.Entry{Host: "127.0.0.1", Port: port, Kind: allowlist.Address}, from)
		hosts.allow.add(allowlist.Entry{Host: "::1", Port: port, Kind: allowlist.Address}, from)
	}
}

// Connect judges a connection to a host, in any spelling. Port 0 asks whether
// any port is open, as a name lookup does. An exact entry is preferred to a
// wildcard, and [Decision.Exact] says which it was. A refusal on the ground
// [Unlisted] is one that a person may overrule.
//
// The caller still has to judge the addresses that a name resolves to.
func (p *Policy) Connect(host string, port uint16) Decision {
	host, err := hostname.Normalize(host)
	if err != nil {
		return Decision{Rule: "not a host name or an IP address", Source: sourceBuiltIn, Ground: Denied}
	}
	if entry, ok := p.hosts.deny.find(host, port, false); ok {
		return entry.decision(false)
	}
	if p.paths.plan != nil {
		return p.paths.plan.decision(false, "")
	}
	exact := allowlist.Entry{Host: host, Port: port, Kind: allowlist.Name}
	if _, ok := hostname.Address(host); ok {
		exact.Kind = allowlist.Address
	}
	asked, mustAsk := p.hosts.ask.find(host, port, false)
	allowed, isAllowed := p.hosts.allow.find(host, port, true)
	approved, isApproved := p.grants.hosts.find(host, port, true)
	switch {
	case isApproved && (mustAsk || !isAllowed || approved.Kind > allowed.Kind):
		return approved.decision(true)
	case mustAsk:
		return Decision{Rule: asked.origin.rule, Source: asked.origin.source, Exact: asked.Kind != allowlist.Wildcard}
	case isAllowed:
		return allowed.decision(true)
	}
	fix := display.ShellQuote("--allow-domain", exact.String())
	if port != 0 && slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, host) {
		fix = "--allow-local-port " + strconv.Itoa(int(port))
	}
	return Decision{Rule: "not on the network allowlist", Source: sourceBuiltIn, Fix: fix}
}

func (e hostEntry) decision(allowed bool) Decision {
	decision := e.origin.decision(allowed, "")
	decision.Exact = e.Kind != allowlist.Wildcard
	return decision
}
