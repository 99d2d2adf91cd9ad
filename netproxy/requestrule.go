package netproxy

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/jail-sandbox/jail/internal/allowlist"
	"github.com/jail-sandbox/jail/profiles"
)

type requestRule struct {
	profiles.RequestRule
	host allowlist.Entry
}

func (r requestRule) String() string {
	return fmt.Sprintf("requestRules: %s %s on %s",
		cmp.Or(strings.Join(r.Methods, ","), "any method"), cmp.Or(strings.Join(r.Paths, " "), "/**"), r.Host)
}

func (r requestRule) allows(methods, paths []string) bool {
	return matchesAll(r.Methods, methods, func(allowed, method string) bool { return allowed == "*" || strings.ToUpper(allowed) == method }) &&
		matchesAll(r.Paths, paths, doublestar.MatchUnvalidated)
}

// matchesAll reports whether each value matches a pattern, or there are none.
func matchesAll(patterns, values []string, match func(pattern, value string) bool) bool {
	return len(patterns) == 0 || !slices.ContainsFunc(values, func(value string) bool {
		return !slices.ContainsFunc(patterns, func(pattern string) bool { return match(pattern, value) })
	})
}

// judgeRequest applies a route's request rules, and gives the request the path
// that was judged. Each settings layer that has rules for the host must allow it.
func judgeRequest(r *route, request *http.Request) *refusal {
	methods := []string{request.Method}
	for _, override := range []string{"X-Http-Method-Override", "X-Http-Method", "X-Method-Override"} {
		methods = append(methods, request.Header[override]...)
	}
	path := normalizePath(cmp.Or(request.URL.RawPath, request.URL.EscapedPath()))
	readings, unambiguous := pathReadings(path)
	for _, rule := range r.rules {
		if !slices.ContainsFunc(r.rules, func(other requestRule) bool {
			return other.Source == rule.Source && (unambiguous || len(other.Paths) == 0) && other.allows(methods, readings)
		}) {
			refused := refuse(r.target, r.via, RequestRule, rule.String(), "add a rule to sandbox.network.requestRules in "+rule.Source,
				fmt.Sprintf("does not take %s %.255q, by %s", request.Method, path, rule))
			refused.Method, refused.Path = request.Method, path
			return refused
		}
	}
	if decoded, err := url.PathUnescape(path); err == nil {
		request.URL.Path, request.URL.RawPath = decoded, path
	}
	return nil
}

// normalizePath resolves the empty and dot segments of an escaped path.
func normalizePath(escaped string) string {
	var kept []string
	isFolder := false
	for segment := range strings.SplitSeq(escaped, "/") {
		decoded, err := url.PathUnescape(segment)
		if isFolder = err == nil && (decoded == "" || decoded == "." || decoded == ".."); !isFolder {
			kept = append(kept, segment)
		} else if decoded == ".." && len(kept) > 0 {
			kept = kept[:len(kept)-1]
		}
	}
	if isFolder {
		kept = append(kept, "")
	}
	return "/" + strings.Join(kept, "/")
}

// pathReadings returns a normalised path as servers may read it: with an escaped
// slash as a separator, or not. It is ambiguous if some server could find a dot
// segment in it after all, by decoding twice or by its own idea of a segment.
func pathReadings(escaped string) (readings []string, unambiguous bool) {
	decoded, err := url.PathUnescape(escaped)
	if err != nil || !utf8.ValidString(decoded) || strings.ContainsFunc(decoded, func(c rune) bool { return c < ' ' }) {
		return nil, false
	}
	lenient := strings.ToLower(decoded)
	for strings.Contains(lenient, "%25") {
		lenient = strings.ReplaceAll(lenient, "%25", "%")
	}
	lenient = strings.NewReplacer("%2e", ".", "%2f", "/", "%5c", "/", `\`, "/", "%3b", ";").Replace(lenient)
	for segment := range strings.SplitSeq(lenient, "/") {
		if end := strings.IndexAny(segment, ";?#"); end >= 0 {
			segment = segment[:end]
		}
		if strings.TrimRight(segment, " ") == ".." {
			return nil, false
		}
	}
	whole, _ := url.PathUnescape(strings.NewReplacer("%2f", "%252F", "%2F", "%252F").Replace(escaped))
	return []string{decoded, whole}, !strings.Contains(escaped, "#")
}
