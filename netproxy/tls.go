package netproxy

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"time"

	"github.com/jail-sandbox/jail/internal/greeting"
	"github.com/jail-sandbox/jail/internal/runca"
)

// TLS alerts, from RFC 8446.
const (
	alertAccessDenied  = 49
	alertDecodeError   = 50
	alertInternalError = 80
)

const (
	alpnHTTP1 = "http/1.1"
	alpnHTTP2 = "h2"
)

func (t *tunnel) serveTLS() {
	_ = t.client.SetReadDeadline(time.Now().Add(t.greetingTimeout))
	var rest bytes.Buffer
	hello, err := greeting.ReadHello(io.MultiReader(bytes.NewReader(t.greeting), io.TeeReader(t.client, &rest)))
	if err != nil {
		_ = t.failed(t.route.record(), err)
		t.alert(alertDecodeError)
		return
	}
	_ = t.client.SetReadDeadline(time.Time{})
	t.greeting = append(t.greeting, rest.Bytes()...)
	if t.route.literal.IsValid() {
		// Clients send no name for an address.
		hello.ServerName = cmp.Or(hello.ServerName, t.route.literal.String())
	}
	claimed, err := t.claim(t.route, hello.ServerName)
	if err != nil {
		t.alert(alertAccessDenied)
		return
	}
	t.route = claimed
	mayBeHTTP := len(hello.Protocols) == 0 || slices.Contains(hello.Protocols, alpnHTTP1) || slices.Contains(hello.Protocols, alpnHTTP2)
	switch {
	case claimed.opened() && mayBeHTTP:
		t.openTLS()
	case len(claimed.rules) > 0:
		_ = t.report(unseenRefusal(claimed))
		t.alert(alertAccessDenied)
	default:
		t.carryRest()
	}
}

// alert ends a handshake in a way that clients put into words.
func (t *tunnel) alert(description byte) {
	const recordAlert, fatal = 21, 2
	t.reclaim()
	_ = t.server.Close()
	_, _ = t.client.Write([]byte{recordAlert, 3, 3, 0, 2, fatal, description})
	t.client.closeAfterRefusal()
}

// openTLS answers the handshake in the host's name, and serves the requests.
func (t *tunnel) openTLS() {
	authority, err := t.authority()
	var leaf *tls.Certificate
	if err == nil {
		leaf, err = authority.Leaf(t.route.host)
	}
	if err != nil {
		_ = t.failed(t.route.record(), err)
		t.alert(alertInternalError)
		return
	}
	// The certificate is for one name, so the requests must keep to it.
	named := *t.route
	named.literal = netip.Addr{}
	t.route = &named
	spare := t.reclaim()
	stream := tls.Server(t.client, &tls.Config{
		Certificates: []tls.Certificate{*leaf}, NextProtos: []string{alpnHTTP2, alpnHTTP1}, MinVersion: tls.VersionTLS12,
	})
	_ = stream.SetDeadline(time.Now().Add(t.greetingTimeout))
	if err := stream.Handshake(); err != nil {
		_ = t.failed(t.route.record(), setupError{fmt.Errorf("the command did not accept jail's certificate (%w); make it trust the file in SSL_CERT_FILE", err)})
		t.client.closeAfterRefusal()
		return
	}
	_ = stream.SetDeadline(time.Time{})
	t.serveRequests(stream, "https", spare)
}

func (s *Server) authority() (*runca.Authority, error) {
	opening, err := s.opening()
	if err != nil {
		return nil, err
	}
	return opening.authority()
}

// Authorities returns the certificates that the sandbox should trust beside the
// system's: the policy's CA files and, if any host has a secret or a request
// rule, the server's own authority.
func (s *Server) Authorities() ([]*x509.Certificate, error) {
	if network := s.config.Policy.Settings().Sandbox.Network; len(s.config.Policy.Settings().Secrets) == 0 && len(network.RequestRules) == 0 {
		return s.extraCAs()
	}
	authority, err := s.authority()
	if err != nil {
		return nil, err
	}
	extra, err := s.extraCAs()
	return append(slices.Clip(extra), authority.Certificate()), err
}

func (s *Server) readCAFiles() ([]*x509.Certificate, error) {
	var all []*x509.Certificate
	for _, path := range s.config.Policy.Settings().Sandbox.Network.CAFiles {
		certificates, err := runca.ReadCertificates(path)
		if err != nil {
			return nil, fmt.Errorf("sandbox.network.caFiles: %w", err)
		}
		all = append(all, certificates...)
	}
	return all, nil
}

func (s *Server) loadRoots() (*x509.CertPool, error) {
	extra, err := s.extraCAs()
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	for _, certificate := range extra {
		roots.AddCert(certificate)
	}
	return roots, nil
}
