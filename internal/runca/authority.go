// Package runca is the certificate authority of one run, and the files that
// make the run's tools trust it.
package runca

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jail-sandbox/jail/internal/hostname"
)

// Lifetime is how long an authority and its certificates are valid.
const Lifetime = 24 * time.Hour

const (
	clockSkew = 5 * time.Minute
	maxLeaves = 256
)

// An Authority signs for a fixed set of hosts. Its key exists in memory only.
type Authority struct {
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey

	mu     sync.Mutex
	leaves map[string]*tls.Certificate
}

// New makes an authority that is constrained to hosts, each a normalised name
// or address, *.name or *.
func New(hosts []string) (*Authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	start := time.Now().Add(-clockSkew)
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "jail run " + rand.Text()[:8]},
		NotBefore:             start,
		NotAfter:              start.Add(Lifetime),
		KeyUsage:              x509.KeyUsageCertSign,
		BasicConstraintsValid: true,
		IsCA:                  true,
		MaxPathLenZero:        true,
	}
	if !slices.Contains(hosts, "*") {
		constrain(template, hosts)
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(der)
	return &Authority{certificate: certificate, key: key, leaves: map[string]*tls.Certificate{}}, err
}

func constrain(template *x509.Certificate, hosts []string) {
	template.PermittedDNSDomainsCritical = true
	for _, host := range slices.Compact(slices.Sorted(slices.Values(hosts))) {
		if address, ok := hostname.Address(host); ok {
			mask := net.CIDRMask(address.BitLen(), address.BitLen())
			template.PermittedIPRanges = append(template.PermittedIPRanges, &net.IPNet{IP: address.AsSlice(), Mask: mask})
		} else {
			template.PermittedDNSDomains = append(template.PermittedDNSDomains, strings.TrimPrefix(host, "*."))
		}
	}
	// A kind of name with no constraint would be free.
	if template.PermittedDNSDomains == nil {
		template.PermittedDNSDomains = []string{"invalid"}
	}
	if template.PermittedIPRanges == nil {
		template.ExcludedIPRanges = []*net.IPNet{
			{IP: make(net.IP, net.IPv4len), Mask: net.CIDRMask(0, 32)},
			{IP: net.IPv6zero, Mask: net.CIDRMask(0, 128)},
		}
	}
}

// Certificate returns what clients must trust.
func (a *Authority) Certificate() *x509.Certificate { return a.certificate }

// Leaf returns a server certificate for a normalised host.
func (a *Authority) Leaf(host string) (*tls.Certificate, error) {
	if time.Now().After(a.certificate.NotAfter) {
		return nil, errors.New("the run's certificate authority has expired after 24 hours; start the command again")
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if leaf := a.leaves[host]; leaf != nil {
		return leaf, nil
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{Organization: []string{"jail"}},
		NotBefore:   a.certificate.NotBefore,
		NotAfter:    a.certificate.NotAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if address, ok := hostname.Address(host); ok {
		template.IPAddresses = []net.IP{address.AsSlice()}
	} else {
		template.DNSNames = []string{host}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, a.certificate, &key.PublicKey, a.key)
	if err != nil {
		return nil, err
	}
	if len(a.leaves) == maxLeaves {
		clear(a.leaves)
	}
	a.leaves[host] = &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
	return a.leaves[host], nil
}
