package seatbelt

import (
	"fmt"
	"slices"

	"github.com/jail-sandbox/jail/profiles"
)

// Seatbelt can't tell the run's own servers from the host's, so only the ports
// and sockets that the policy names are open, to either.
func (p *profile) addNetwork(policy *profiles.Policy, proxyPort uint16) {
	loopback := func(side string, port uint16) filter {
		return form(side+" tcp", p.param(fmt.Sprint("localhost:", port)))
	}
	p.section("The network: the proxy, and granted ports and sockets.")
	p.rule(allow, "network-outbound", loopback("remote", proxyPort))
	network := policy.Settings().Sandbox.Network
	for _, port := range network.AllowLocalPorts {
		if policy.Connect("localhost", port).Allowed {
			p.rule(allow, "network-outbound", loopback("remote", port))
		}
	}
	for _, port := range network.PublishPorts {
		p.rule(allow, "network-bind network-inbound", loopback("local", port))
	}
	if sockets := policy.Files().UnixSockets; len(sockets) > 0 {
		p.rule(allow, "system-socket", "(socket-domain AF_UNIX)")
		for _, socket := range sockets {
			p.rule(allow, "network-outbound", form("remote unix-socket", p.subpath(socket)))
			p.rule(allow, "network-bind network-inbound", form("local unix-socket", p.subpath(socket)))
		}
	}
	if allowsHosts(policy) {
		p.section("Go programs check certificates through trustd, which may itself fetch a URL in one.")
		p.rule(allow, "mach-lookup", `(global-name "com.apple.trustd.agent")`)
	}
}

func allowsHosts(policy *profiles.Policy) bool {
	if policy.Mode() == profiles.ModePlan {
		return false
	}
	return len(policy.Settings().Sandbox.Network.AllowedDomains) > 0 || slices.ContainsFunc(policy.Rules(), func(rule profiles.Rule) bool {
		return rule.Verdict == profiles.Allow && rule.Covers("WebFetch")
	})
}
