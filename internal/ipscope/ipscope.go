// Package ipscope says how far an IP address reaches.
package ipscope

import (
	"net/netip"
	"sync"
)

// A Scope is a class of addresses. A greater one needs more permission.
type Scope uint8

// The scopes.
const (
	// Public addresses are reachable from the whole internet.
	Public Scope = iota
	// Private covers every other range that has no scope of its own here.
	Private
	// Local addresses lead to this machine.
	Local
	// LinkLocal also covers the cloud metadata services that lie elsewhere.
	LinkLocal
)

func (s Scope) String() string {
	return [...]string{"public", "private", "local", "link-local or metadata"}[s]
}

// Of returns the scope of an address, or that of an IPv4 address inside it if
// that is greater.
func Of(address netip.Addr) Scope {
	scope := Public
	for _, form := range Forms(address) {
		scope = max(scope, ownScope(form))
	}
	return scope
}

// Forms returns the address, followed by the IPv4 addresses that a translator
// or tunnel would take from it.
func Forms(address netip.Addr) []netip.Addr {
	address = address.WithZone("").Unmap()
	forms := []netip.Addr{address}
	if !address.Is6() || address.IsLoopback() || address.IsUnspecified() {
		return forms
	}
	b := address.As16()
	at := func(i int) netip.Addr { return netip.AddrFrom4([4]byte(b[i : i+4])) }
	switch r := ranges(); {
	case within(r.trailingIPv4, address):
		return append(forms, at(12))
	case b[0] == 0x20 && b[1] == 0x02: // 6to4
		forms = append(forms, at(2))
	case [4]byte(b[:4]) == [4]byte{0x20, 0x01, 0, 0}: // Teredo: server, then inverted client
		forms = append(forms, at(4), netip.AddrFrom4([4]byte{^b[12], ^b[13], ^b[14], ^b[15]}))
	}
	if b[8]&^0x03 == 0 && b[9] == 0 && b[10] == 0x5e && b[11] == 0xfe { // ISATAP
		forms = append(forms, at(12))
	}
	return forms
}

func ownScope(address netip.Addr) Scope {
	switch r := ranges(); {
	case address.IsLinkLocalUnicast() || within(r.metadata, address):
		return LinkLocal
	case address.IsLoopback() || address.IsUnspecified():
		return Local
	case within(r.publicExceptions, address):
		return Public
	case within(r.private, address), address.Is6() && !r.globalIPv6.Contains(address), !address.IsValid():
		return Private
	}
	return Public
}

type rangeTable struct {
	metadata, private, publicExceptions, trailingIPv4 []netip.Prefix
	globalIPv6                                        netip.Prefix
}

// ranges follows IANA's special-purpose address registries.
var ranges = sync.OnceValue(func() *rangeTable {
	return &rangeTable{
		metadata: prefixes(
			"100.100.100.200/32", // Alibaba Cloud
			"168.63.129.16/32",   // Azure
			"192.0.0.192/32",     // Oracle Cloud
			"fd00:ec2::/64",      // AWS
			"fd20:ce::254/128",   // Google Cloud
		),
		private: prefixes(
			"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.0.0.0/24", "192.0.2.0/24",
			"192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/3",
			"2001::/23", "2001:db8::/32", "3fff::/20",
		),
		publicExceptions: prefixes(
			"192.0.0.9/32", "192.0.0.10/32",
			"64:ff9b::/96", // NAT64 is all that an IPv6-only network has; the address inside decides
			"2001:1::1/128", "2001:1::2/128", "2001:1::3/128", "2001:3::/32", "2001:4:112::/48", "2001:20::/28", "2001:30::/28",
		),
		trailingIPv4: prefixes("::/96", "::ffff:0:0:0/96", "64:ff9b::/96", "64:ff9b:1::/48"),
		globalIPv6:   netip.MustParsePrefix("2000::/3"),
	}
})

func prefixes(texts ...string) []netip.Prefix {
	parsed := make([]netip.Prefix, len(texts))
	for i, text := range texts {
		parsed[i] = netip.MustParsePrefix(text)
	}
	return parsed
}

func within(prefixes []netip.Prefix, address netip.Addr) bool {
	for _, prefix := range prefixes {
		if prefix.Contains(address) {
			return true
		}
	}
	return false
}
