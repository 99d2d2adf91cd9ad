package serve

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"slices"
	"strings"
	"sync"
	"time"
)

// A scope says what a token is good for. [routes] says what each may call.
type scope string

const (
	// scopeOwner is the token in daemon.json.
	scopeOwner scope = "owner"
	// scopeScoped drives sessions within the owner's settings.
	scopeScoped scope = "scoped"
	// scopeConsole is the owner in a browser, where it can start nothing.
	scopeConsole scope = "console"
	// scopeAgent sends and reads one agent's messages.
	scopeAgent scope = "agent"
	// scopeTicket is exchanged, once, for a console's token.
	scopeTicket scope = "ticket"
)

const (
	// tokenPrefix lets package credential scrub and mask a token wherever it is.
	tokenPrefix = "jaild_"
	maxTokens   = 4096
	ticketLife  = 2 * time.Minute
)

// A grant is what a token stands for.
type grant struct {
	ID    string `json:"id"`
	Scope scope  `json:"scope"`
	// Workspaces holds those that a scoped token may name beyond the daemon's own.
	Workspaces []string `json:"workspaces,omitempty"`

	session, agent string
	digest         [sha256.Size]byte
	issued         time.Time
	// valid ends when the token is revoked.
	valid  context.Context
	revoke context.CancelFunc
}

func (g *grant) hasExpired() bool {
	return g.Scope == scopeTicket && time.Since(g.issued) >= ticketLife
}

// A keyring holds the digests of this launch's tokens.
type keyring struct {
	mu     sync.Mutex
	grants []*grant
}

func newID() string { return strings.ToLower(rand.Text()[:16]) }

func (k *keyring) issue(g *grant) (token string, err error) {
	k.revoke((*grant).hasExpired)
	k.mu.Lock()
	defer k.mu.Unlock()
	// Whoever fills the ring with agents must not lock the owner's console out.
	alike := 0
	for _, other := range k.grants {
		if other.Scope == g.Scope {
			alike++
		}
	}
	if alike >= maxTokens {
		return "", tooMany("the daemon holds its limit of %d %s tokens; end sessions, revoke tokens, or restart it", maxTokens, g.Scope)
	}
	token = tokenPrefix + rand.Text() + rand.Text()
	g.ID, g.digest, g.issued = newID(), sha256.Sum256([]byte(token)), time.Now()
	g.valid, g.revoke = context.WithCancel(context.Background())
	k.grants = append(k.grants, g)
	return token, nil
}

// find compares with every token, in a time that says nothing about any.
func (k *keyring) find(token string) (found *grant) {
	digest := sha256.Sum256([]byte(token))
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, g := range k.grants {
		if subtle.ConstantTimeCompare(digest[:], g.digest[:]) == 1 && !g.hasExpired() {
			found = g
		}
	}
	return found
}

// revoke ends the chosen tokens and their requests, and reports whether there were any.
func (k *keyring) revoke(chosen func(*grant) bool) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	before := len(k.grants)
	k.grants = slices.DeleteFunc(k.grants, func(g *grant) bool {
		if !chosen(g) {
			return false
		}
		g.revoke()
		return true
	})
	return len(k.grants) < before
}
