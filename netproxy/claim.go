package netproxy

import (
	"fmt"
	"slices"

	"github.com/jail-sandbox/jail/internal/hostname"
	"github.com/jail-sandbox/jail/profiles"
)

// claim checks the host that a client names inside a connection: in a Host
// header, or as a TLS server name. A shared front end would route by it. It
// returns the route that applies under that name.
func (s *Server) claim(r *route, authority string) (*route, error) {
	if authority == "" || r.inside {
		return r, nil
	}
	claimed, err := parseTarget(authority, r.port)
	if err == nil && claimed.host == r.host {
		return r, nil
	}
	if claimed.port = r.port; err == nil && s.isOtherNameOf(r, claimed.host) {
		renamed := *r
		renamed.target = claimed
		if err := s.attachOpening(&renamed); err != nil {
			return nil, err
		}
		renamed.rules = append(renamed.rules, r.rules...)
		return &renamed, nil
	}
	return nil, s.report(refuse(r.target, r.via, HostMismatch, fmt.Sprintf("a connection for one host named another, %.255q", authority),
		"connect to the host that the request names", fmt.Sprintf("was the target, but the request names %.255q", authority)))
}

// isOtherNameOf reports whether a route to a bare address may go by a name: one
// that the hosts file gives it, and that is allowed too.
func (s *Server) isOtherNameOf(r *route, name string) bool {
	address, ok := hostname.Address(r.host)
	if !ok {
		address = r.literal
	}
	if !address.IsValid() || name != address.String() && !slices.Contains(s.aliases(address), name) {
		return false
	}
	decision := s.config.Policy.Connect(name, r.port)
	return decision.Allowed || decision.Ground == profiles.Unlisted && (name == localhost || name == address.String())
}
