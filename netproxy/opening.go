package netproxy

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"sync"

	"github.com/jail-sandbox/jail/internal/allowlist"
	"github.com/jail-sandbox/jail/internal/ipscope"
	"github.com/jail-sandbox/jail/internal/runca"
	"github.com/jail-sandbox/jail/internal/secrets"
	"github.com/jail-sandbox/jail/profiles"
)

// An opening holds the reasons to look at requests: secrets and request rules.
type opening struct {
	secrets   []hostSecret
	rules     []requestRule
	authority func() (*runca.Authority, error)
}

type hostSecret struct {
	*secrets.Secret
	hosts []allowlist.Entry
}

func newOpening(policy *profiles.Policy, environ []string) (*opening, error) {
	o := &opening{}
	var names []string
	for _, setting := range policy.Settings().Secrets {
		secret := hostSecret{Secret: secrets.New(setting.Name, setting.From, environ)}
		for _, entry := range setting.Hosts {
			host, err := allowlist.Parse(entry)
			if err != nil {
				return nil, fmt.Errorf("secret %s: %w", setting.Name, err)
			}
			secret.hosts, names = append(secret.hosts, host), append(names, host.Host)
		}
		o.secrets = append(o.secrets, secret)
	}
	for _, setting := range policy.Settings().Sandbox.Network.RequestRules {
		host, err := allowlist.Parse(setting.Host)
		if err != nil {
			return nil, fmt.Errorf("requestRules: %w", err)
		}
		for _, spelling := range spellings(host) {
			o.rules, names = append(o.rules, requestRule{setting, spelling}), append(names, spelling.Host)
		}
	}
	o.authority = sync.OnceValues(func() (*runca.Authority, error) { return runca.New(names) })
	return o, nil
}

// spellings makes a rule for localhost hold under its other names.
func spellings(host allowlist.Entry) []allowlist.Entry {
	all := []allowlist.Entry{
		{Host: localhost, Port: host.Port, Kind: allowlist.Name},
		{Host: "127.0.0.1", Port: host.Port, Kind: allowlist.Address},
		{Host: "::1", Port: host.Port, Kind: allowlist.Address},
	}
	if slices.Contains(all, host) {
		return all
	}
	return []allowlist.Entry{host}
}

// attachOpening gives a route the secrets and rules of its host.
func (s *Server) attachOpening(r *route) error {
	o, err := s.opening()
	if err != nil {
		return err
	}
	covers := func(host allowlist.Entry) bool { return host.Matches(r.host, r.port) }
	r.secrets, r.rules = nil, nil
	for _, secret := range o.secrets {
		if slices.ContainsFunc(secret.hosts, covers) {
			r.secrets = append(r.secrets, secret.Secret)
		}
	}
	for _, rule := range o.rules {
		if covers(rule.host) {
			r.rules = append(r.rules, rule)
		}
	}
	return nil
}

// Placeholders returns the NAME=placeholder entries that stand for the policy's
// secrets in the sandbox's environment.
func (s *Server) Placeholders() []string {
	var entries []string
	for _, secret := range s.config.Policy.Settings().Secrets {
		entries = append(entries, secret.Name+"="+secrets.Placeholder(secret.Name))
	}
	return entries
}

// addSecrets swaps the placeholders in a request, and names the secrets used.
func (s *Server) addSecrets(r *route, request *http.Request) (used []string, err error) {
	for _, secret := range r.secrets {
		if !secret.In(request.Header) {
			continue
		}
		if request.URL.Scheme != "https" {
			if err := s.checkPlainDelivery(r, secret); err != nil {
				return nil, setupError{err}
			}
		}
		if err := secret.Swap(s.alive, request.Header); err != nil {
			return nil, setupError{err}
		}
		used = append(used, secret.Name())
	}
	return used, nil
}

// checkPlainDelivery keeps the command from choosing plain HTTP in order to have
// a secret cross the internet in the clear.
func (s *Server) checkPlainDelivery(r *route, secret *secrets.Secret) error {
	nearby := len(r.addresses) > 0 && !slices.ContainsFunc(r.addresses, func(address netip.Addr) bool {
		return scope(address, s.machine) == ipscope.Public
	})
	o, err := s.opening()
	if nearby || err != nil {
		return err
	}
	for _, known := range o.secrets {
		if known.Secret == secret && slices.ContainsFunc(known.hosts, func(host allowlist.Entry) bool {
			return host.Port == r.port && r.port != httpsPort && host.Matches(r.host, r.port)
		}) {
			return nil
		}
	}
	return fmt.Errorf("secret %s is not sent to a public host without TLS; use https, or add %s to its hosts", secret.Name(), r.target)
}

// checkListener keeps a secret from a server that a sandboxed command runs on
// the host's loopback. With no TLS, nothing else tells that from the real one.
func (s *Server) checkListener(r *route) error {
	if s.servedInside(r.port) && slices.ContainsFunc(r.addresses, func(address netip.Addr) bool {
		return scope(address, s.machine) == ipscope.Local
	}) {
		return setupError{fmt.Errorf("a sandboxed command has listened on port %d, so no secret is sent there; use another port for it", r.port)}
	}
	return nil
}
