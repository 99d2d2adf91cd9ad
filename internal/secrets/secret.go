package secrets

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Placeholder is what a command sees in place of the named secret. It is the
// same in every run, so one command may write it into a file for the next.
func Placeholder(name string) string {
	sum := sha256.Sum256([]byte(name))
	return "jail-placeholder-" + hex.EncodeToString(sum[:8])
}

// A Secret is resolved when a request first needs it, and then kept in memory.
type Secret struct {
	name, placeholder string
	resolve           func(context.Context) (string, error)

	resolving sync.Mutex
	// value is a function so that printing a Secret cannot show it.
	value func() string

	mu sync.Mutex
	// echoes are the forms in which a server may send the value back.
	echoes []pattern
}

// New returns a secret that has not been resolved yet.
func New(name, reference string, environ []string) *Secret {
	return &Secret{name: name, placeholder: Placeholder(name), resolve: func(ctx context.Context) (string, error) {
		return Resolve(ctx, reference, environ)
	}}
}

// Name returns the name of the variable that holds the placeholder.
func (s *Secret) Name() string { return s.name }

// In reports whether header holds the secret's placeholder.
func (s *Secret) In(header http.Header) bool {
	for _, lines := range header {
		for _, line := range lines {
			if _, credentials := splitBasic(line); strings.Contains(line, s.placeholder) || strings.Contains(credentials, s.placeholder) {
				return true
			}
		}
	}
	return false
}

// Swap replaces the placeholder with the value, in Basic credentials too.
func (s *Secret) Swap(ctx context.Context, header http.Header) error {
	value, err := s.load(ctx)
	if err != nil {
		return fmt.Errorf("secret %s: %w", s.name, err)
	}
	for _, lines := range header {
		for i, line := range lines {
			scheme, credentials := splitBasic(line)
			if !strings.Contains(credentials, s.placeholder) {
				lines[i] = strings.ReplaceAll(line, s.placeholder, value)
				continue
			}
			lines[i] = scheme + " " + base64.StdEncoding.EncodeToString([]byte(strings.ReplaceAll(credentials, s.placeholder, value)))
		}
	}
	return nil
}

// splitBasic decodes a header line that holds Basic credentials.
func splitBasic(line string) (scheme, credentials string) {
	scheme, encoded, _ := strings.Cut(line, " ")
	if !strings.EqualFold(scheme, "Basic") {
		return "", ""
	}
	decoded, err := base64.RawStdEncoding.DecodeString(strings.Trim(encoded, " ="))
	if err != nil {
		return "", ""
	}
	return scheme, string(decoded)
}

func (s *Secret) load(ctx context.Context) (string, error) {
	s.resolving.Lock()
	defer s.resolving.Unlock()
	if s.value == nil {
		value, err := s.resolve(ctx)
		if err != nil {
			return "", err
		}
		s.mu.Lock()
		s.echoes = patterns(echoesOf(value))
		s.mu.Unlock()
		s.value = func() string { return value }
	}
	return s.value(), nil
}

func (s *Secret) knownEchoes() []pattern {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.echoes
}

// echoesOf lists a value as it is, in either case, and as URLs, JSON and base64 spell it.
func echoesOf(value string) []string {
	quoted, _ := json.Marshal(value)
	inJSON := string(quoted[1 : len(quoted)-1])
	echoes := []string{
		value, strings.ToLower(value), strings.ToUpper(value), url.QueryEscape(value), url.PathEscape(value),
		inJSON, strings.ReplaceAll(inJSON, "/", `\/`), strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value),
	}
	// Inside longer base64 text the value may start at any of three offsets.
	// Only the characters that depend on nothing but the value are known.
	for offset := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString([]byte(strings.Repeat(" ", offset) + value))
		const shortestDistinct = 4
		if first, end := (offset*8+5)/6, (offset+len(value))*8/6; end-first >= shortestDistinct {
			core := encoded[first:end]
			echoes = append(echoes, core, strings.NewReplacer("+", "-", "/", "_").Replace(core), strings.ReplaceAll(core, "/", `\/`), url.QueryEscape(core))
		}
	}
	slices.Sort(echoes)
	return slices.Compact(echoes)
}
