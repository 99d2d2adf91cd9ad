// Package allowlist is the grammar of an entry that names hosts.
package allowlist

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

// Kind says how closely an allowlist entry names a host.
type Kind uint8

// The kinds of entry, from the loosest to the closest.
const (
	Wildcard Kind = iota + 1
	Name
	Address
)

// An Entry is one line of an allowlist.
type Entry struct {
	// Host is normalised: a name, "*.example.com", "*" or an IP address.
	Host string
	// Port is 0 for any port.
	Port uint16
	Kind Kind
}

// Parse reads an exact host, "*.example.com", "*" or an IP address,
// each with an optional ":port". An IPv6 address needs brackets to take a port.
func Parse(entry string) (Entry, error) {
	pattern, err := parse(entry, false)
	if err != nil {
		return Entry{}, fmt.Errorf("bad host %q: %w", entry, err)
	}
	return pattern, nil
}

// ParseDomainRule is [Parse] for a WebFetch rule, which takes a * inside a label too.
func ParseDomainRule(entry string) (Entry, error) { return parse(entry, true) }

func parse(entry string, inLabels bool) (Entry, error) {
	if strings.ContainsAny(entry, "/@") {
		return Entry{}, errors.New("give a host with no scheme, user, path or address range, such as example.com:443")
	}
	host, port, err := splitPort(entry)
	if err != nil {
		return Entry{}, err
	}
	if host == "*" {
		return Entry{host, port, Wildcard}, nil
	}
	if strings.Contains(host, "*") {
		host, err = normalizeWildcard(host, inLabels)
		return Entry{host, port, Wildcard}, err
	}
	if host, err = hostname.Normalize(host); err != nil {
		return Entry{}, withoutHost(err)
	}
	if _, ok := hostname.Address(host); ok {
		return Entry{host, port, Address}, nil
	}
	return Entry{host, port, Name}, nil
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
func (e Entry) Matches(host string, port uint16) bool {
	host, err := hostname.Normalize(host)
	return err == nil && (e.Port == 0 || port == 0 || e.Port == port) && e.MatchesNormal(host)
}

// MatchesNormal is [Entry.Matches] for a normalised host, on any port.
func (e Entry) MatchesNormal(host string) bool {
	if e.Kind != Wildcard || e.Host == "*" {
		return e.Host == host || e.Host == "*"
	}
	if _, ok := hostname.Address(host); ok {
		return false
	}
	domain, leading := strings.CutPrefix(e.Host, "*.")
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
func (e Entry) String() string {
	if e.Port == 0 {
		return e.Host
	}
	return net.JoinHostPort(e.Host, strconv.Itoa(int(e.Port)))
}
