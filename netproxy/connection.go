package netproxy

import (
	"net"
	"net/netip"
	"strconv"
)

// A Connection records one decision: about a connection, a name lookup, or a
// request to a host that has a secret or a request rule.
type Connection struct {
	// Host is a normalised name or IP address.
	Host string
	// Port is 0 for a name lookup.
	Port uint16
	Via  Via
	// Address is where Host led. It is zero if that is unknown.
	Address netip.Addr
	// Method and Path are set for a request. Path has no query.
	Method, Path string
	// Secrets names the secrets that were put into the request.
	Secrets []string

	// Blocked is empty if the policy allowed it.
	Blocked Reason
	// Rule is the rule that decided.
	Rule string
	// Fix is the flag that would allow it, or advice where there is none.
	Fix string
	// Err says why something that was allowed failed all the same.
	Err error
}

// Target returns host:port, or the host alone for a name lookup.
func (c Connection) Target() string {
	if c.Port == 0 {
		return c.Host
	}
	return net.JoinHostPort(c.Host, strconv.Itoa(int(c.Port)))
}

// Via is the way in which the command asked.
type Via string

// The ways out of the sandbox.
const (
	ViaHTTP    Via = "http"
	ViaConnect Via = "connect"
	ViaSOCKS   Via = "socks5"
	ViaDirect  Via = "direct"
	ViaDNS     Via = "dns"
)

// A Reason is why something was blocked. A 403 carries it in X-Jail-Blocked.
type Reason string

// The reasons for a refusal.
const (
	Denied         Reason = "denied"
	NotAllowed     Reason = "not-allowed"
	PrivateAddress Reason = "private-address"
	Redirect       Reason = "redirect"
	HostMismatch   Reason = "host-mismatch"
	RequestRule    Reason = "request-rule"
)
