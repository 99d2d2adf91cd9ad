// Package hostname gives every spelling of a host one canonical form, so that
// the name that is judged is the name that is dialled.
package hostname

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

const (
	maxName  = 253
	maxLabel = 63
	// maxInput leaves room for a Unicode name that shrinks when it is mapped.
	maxInput = 4 * maxName
)

// Normalize returns a host name in lower-case ASCII with no trailing dot, or an
// IP address as [netip.Addr] prints it: without brackets, zone or IPv4 mapping.
// The numeric forms that inet_aton takes, such as 0x7f.1, are addresses too.
func Normalize(host string) (string, error) {
	if len(host) > maxInput {
		return "", fmt.Errorf("a host name has at most %d characters", maxName)
	}
	normal, err := normalize(host)
	if err != nil {
		return "", fmt.Errorf("%q is not a host name or an IP address: %w", host, err)
	}
	return normal, nil
}

func normalize(host string) (string, error) {
	if strings.ContainsAny(host, ":[]") {
		return normalizeIPv6(host)
	}
	if !isASCII(host) {
		var err error
		if !utf8.ValidString(host) {
			return "", errors.New("it is not UTF-8")
		}
		if host, err = lookupProfile().ToASCII(host); err != nil {
			return "", errors.New("it is not a valid international name")
		}
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if err := checkLabels(host); err != nil {
		return "", err
	}
	if isNumber(host[strings.LastIndexByte(host, '.')+1:]) {
		return normalizeIPv4(host)
	}
	return host, nil
}

// lookupProfile is IDNA lookup as browsers do it: underscores and hyphens in
// any place occur in real names.
var lookupProfile = sync.OnceValue(func() *idna.Profile {
	return idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false), idna.CheckHyphens(false))
})

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func checkLabels(name string) error {
	if len(name) > maxName {
		return fmt.Errorf("it is longer than %d characters", maxName)
	}
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || len(label) > maxLabel {
			return fmt.Errorf("each part between dots needs 1 to %d characters", maxLabel)
		}
		for _, c := range label {
			if (c < 'a' || c > 'z') && (c < '0' || c > '9') && c != '-' && c != '_' {
				return fmt.Errorf("it holds %q", c)
			}
		}
	}
	return nil
}

func normalizeIPv6(host string) (string, error) {
	if inner, ok := strings.CutPrefix(host, "["); ok {
		if host, ok = strings.CutSuffix(inner, "]"); !ok {
			return "", errors.New("its bracket is not closed")
		}
	}
	address, err := netip.ParseAddr(host)
	if err != nil {
		return "", errors.New("only an IPv6 address has colons or brackets")
	}
	return address.WithZone("").Unmap().String(), nil
}

func isNumber(label string) bool {
	if digits, ok := strings.CutPrefix(label, "0x"); ok {
		return strings.Trim(digits, "0123456789abcdef") == ""
	}
	return strings.Trim(label, "0123456789") == ""
}

// normalizeIPv4 reads one to four numbers, of which the last fills all the
// bytes that remain.
func normalizeIPv4(host string) (string, error) {
	errRange := errors.New("it ends in a number, but is no IPv4 address")
	var value uint64
	bits := 32
	for more := true; more; {
		var part string
		part, host, more = strings.Cut(host, ".")
		width := bits
		if more {
			width = 8
		}
		if bits == 0 || !isNumber(part) {
			return "", errRange
		}
		number, err := strconv.ParseUint(part, 0, width)
		if err != nil {
			return "", errRange
		}
		value, bits = value<<width|number, bits-width
	}
	return netip.AddrFrom4([4]byte{byte(value >> 24), byte(value >> 16), byte(value >> 8), byte(value)}).String(), nil
}

// Address returns the IP address that a normalised host is, if it is one.
func Address(host string) (netip.Addr, bool) {
	// Most hosts are names, and a failed parse allocates.
	if host == "" || host[len(host)-1] > '9' && !strings.Contains(host, ":") {
		return netip.Addr{}, false
	}
	address, err := netip.ParseAddr(host)
	return address, err == nil
}
