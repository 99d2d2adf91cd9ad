package profiles

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"path"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/jail-sandbox/jail/internal/hostname"
)

// HostKind says how closely an allowlist entry names a host.
type HostKind uint8

// The kinds of entry, from the loosest to the closest.
const (
	HostWildcard HostKind = iota + 1
	HostName
	HostAddress
)

// A HostPattern is one entry of an allowlist.
type HostPattern struct {
	// Host is normalised: a name, "*.example.com", "*" or an IP address.
	Host string
	// Port is 0 for any port.
	Port uint16
	Kind HostKind
}

// ParseHostPattern reads an exact host, "*.example.com", "*" or an IP address,
// each with an optional ":port". An IPv6 address needs brackets to take a port.
func ParseHostPattern(entry string) (HostPattern, error) {
	pattern, err := parseHostPattern(entry, false)
	if err != nil {
		return HostPattern{}, fmt.Errorf("bad host %q: %w", entry, err)
	}
	return pattern, nil
}

// parseHostPattern takes a * inside a label too if inLabels is set, as
// WebFetch rules do.
func parseHostPattern(entry string, inLabels bool) (HostPattern, error) {
	if strings.ContainsAny(entry, "/@") {
		return HostPattern{}, errors.New("give a host with no scheme, user, path or address range, such as example.com:443")
	}
	host, port, err := splitPort(entry)
	if err != nil {
		return HostPattern{}, err
	}
	if host == "*" {
		return HostPattern{host, port, HostWildcard}, nil
	}
	if strings.Contains(host, "*") {
		host, err = normalizeWildcard(host, inLabels)
		return HostPattern{host, port, HostWildcard}, err
	}
	if host, err = hostname.Normalize(host); err != nil {
		return HostPattern{}, withoutHost(err)
	}
	if _, ok := hostname.Address(host); ok {
		return HostPattern{host, port, HostAddress}, nil
	}
	return HostPattern{host, port, HostName}, nil
}

// withoutHost drops the repetition of the host from a normalisation error.
func withoutHost(err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		return cause
	}
	return err
}

func splitPort(entry string) (string, uint16, error) {
	colon := strings.LastIndexByte(entry, ':')
	if colon < 0 || strings.Contains(entry[:colon], ":") && !strings.HasSuffix(entry[:colon], "]") {
		return entry, 0, nil
	}
	if entry[colon+1:] == "*" {
		return entry[:colon], 0, nil
	}
	port, err := strconv.ParseUint(entry[colon+1:], 10, 16)
	if err != nil || port == 0 {
		return "", 0, errors.New("a port is a number from 1 to 65535")
	}
	return entry[:colon], uint16(port), nil
}

func normalizeWildcard(host string, inLabels bool) (string, error) {
	domain, leading := strings.CutPrefix(host, "*.")
	inner := strings.Contains(domain, "*")
	if inner && !inLabels {
		return "", errors.New("* stands alone or as the first label, as in *.example.com")
	}
	if inner && utf8.RuneCountInString(domain) != len(domain) {
		return "", errors.New("a name with * inside a label must be in ASCII; use its xn-- form")
	}
	normal, err := hostname.Normalize(strings.ReplaceAll(domain, "*", "x"))
	if err != nil {
		return "", withoutHost(err)
	}
	if _, err := netip.ParseAddr(normal); err == nil {
		return "", errors.New("an IP address takes no wildcard")
	}
	if inner {
		// Starred labels stay as written, and the rest take their normal form.
		labels := strings.Split(normal, ".")
		for i, label := range strings.Split(strings.ToLower(domain), ".") {
			if strings.Contains(label, "*") {
				labels[i] = label
			}
		}
		normal = strings.Join(labels, ".")
	}
	if leading {
		normal = "*." + normal
	}
	return normal, nil
}

// Matches reports whether the entry covers a host, in any spelling. Port 0
// asks whether it does so on any port.
func (h HostPattern) Matches(host string, port uint16) bool {
	host, err := hostname.Normalize(host)
	return err == nil && (h.Port == 0 || port == 0 || h.Port == port) && h.matchesNormal(host)
}

func (h HostPattern) matchesNormal(host string) bool {
	if h.Kind != HostWildcard || h.Host == "*" {
		return h.Host == host || h.Host == "*"
	}
	if _, ok := hostname.Address(host); ok {
		return false
	}
	domain, leading := strings.CutPrefix(h.Host, "*.")
	labels := strings.Count(domain, ".")
	extra := strings.Count(host, ".") - labels
	if extra < 0 || leading != (extra > 0) {
		return false
	}
	for range extra {
		_, host, _ = strings.Cut(host, ".")
	}
	// With as many dots on both sides, no * can span one.
	matched, _ := path.Match(domain, host)
	return matched
}

// String returns the entry in its normal form.
func (h HostPattern) String() string {
	if h.Port == 0 {
		return h.Host
	}
	return net.JoinHostPort(h.Host, strconv.Itoa(int(h.Port)))
}
