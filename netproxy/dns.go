package netproxy

import (
	"context"
	"strings"
	"sync"

	"github.com/jail-sandbox/jail/internal/stubdns"
	"github.com/jail-sandbox/jail/profiles"
)

// AnswerDNS answers one DNS message, or returns nil to drop it. A name that
// could be allowed gets a made-up address that [Server.Admit] knows, and any
// other does not exist. No query is ever passed on.
func (s *Server) AnswerDNS(_ context.Context, query []byte) []byte {
	return s.names.Answer(query, s.judgeLookup)
}

func (s *Server) judgeLookup(name string) stubdns.Outcome {
	decision := s.config.Policy.Connect(name, 0)
	switch {
	case name == localhost:
		return stubdns.Loopback
	case allowsExactly(decision):
		return stubdns.MadeUp
	case isLoopback(name) || name == s.machine().Name:
		// Servers and runtimes look these up as they start.
		return stubdns.Loopback
	case s.isSearchGuess(name, decision):
		return stubdns.NoSuchName
	case decision.Allowed || decision.Ground == profiles.Unlisted && s.askable(name):
		return stubdns.MadeUp
	}
	if s.refusedNames.add(name) {
		s.observe(refuseByList(target{host: name}, ViaDNS, decision).Connection)
	}
	return stubdns.NoSuchName
}

// isSearchGuess reports whether a resolver made the name up, from its search
// list and the name that the command wants. Answering would send the command
// to the wrong host, and reporting it would name the wrong one.
func (s *Server) isSearchGuess(name string, decision profiles.Decision) bool {
	resolver := s.machine()
	for _, domain := range resolver.Search {
		wanted, ok := strings.CutSuffix(name, "."+domain)
		if !ok {
			continue
		}
		if decision.Allowed && !s.config.Policy.Connect("unlisted.invalid", 0).Allowed {
			// An entry names this domain.
			return false
		}
		dots := strings.Count(wanted, ".")
		if s.refusedNames.has(wanted) || dots < resolver.Dots && (dots > 0 || wanted == resolver.Name || allowsExactly(s.config.Policy.Connect(wanted, 0))) {
			return true
		}
	}
	return false
}

// A nameSet starts afresh when it is full.
type nameSet struct {
	mu    sync.Mutex
	names map[string]bool
}

func (l *nameSet) add(name string) (isNew bool) {
	const maxRemembered = 4096
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.names == nil || len(l.names) == maxRemembered {
		l.names = map[string]bool{}
	}
	isNew, l.names[name] = !l.names[name], true
	return isNew
}

func (l *nameSet) has(name string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.names[name]
}
