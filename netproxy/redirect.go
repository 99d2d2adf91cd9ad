package netproxy

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/jail-sandbox/jail/profiles"
)

// judgeRedirect refuses an answer that sends the client to a denied host, a
// private address or a scheme other than HTTP. An unlisted host is left to the
// next hop, where it can be asked about.
func (s *Server) judgeRedirect(from *route, response *http.Response) *refusal {
	if response.StatusCode/100 != 3 || from.inside {
		return nil
	}
	for _, location := range response.Header.Values("Location") {
		scheme, authority := splitLocation(location, response.Request.URL.Scheme)
		if scheme != "http" && scheme != "https" {
			return refuse(from.target, from.via, Redirect, "a redirect must lead to http or https", "",
				fmt.Sprintf("redirects to the scheme %.32q", scheme))
		}
		if authority == "" {
			continue
		}
		to, err := parseTarget(authority, defaultPort(scheme))
		if err != nil {
			return refuse(from.target, from.via, Redirect, "a redirect must name a valid host", "", "redirects to a malformed host")
		}
		if refused := s.judgeHop(from, to); refused != nil {
			refused.Blocked = Redirect
			refused.Rule = fmt.Sprintf("redirect from %s: %s", from.target, refused.Rule)
			refused.why = fmt.Sprintf("%s (a redirect from %s)", refused.why, from.target)
			return refused
		}
	}
	return nil
}

func (s *Server) judgeHop(from *route, to target) *refusal {
	if to == from.target || isLoopback(to.host) && s.servedInside(to.port) {
		return nil
	}
	decision := s.config.Policy.Connect(to.host, to.port)
	switch {
	case decision.Allowed:
		refused, _ := errors.AsType[*refusal](s.findWay(listedRoute(to, from.via, decision), false))
		return refused
	case decision.Ground != profiles.Unlisted:
		return refuseByList(to, from.via, decision)
	}
	// An unlisted name is not looked up: the query itself would carry data out.
	_, refused := s.judgeAddresses(&route{target: to, via: from.via}, s.fixedAddresses(to.host), true)
	return refused
}

// splitLocation finds the scheme and host of a Location as the most lenient
// client would. The authority is empty for a path on the same host.
func splitLocation(location, currentScheme string) (scheme, authority string) {
	location = strings.NewReplacer("\t", "", `\`, "/").Replace(strings.TrimSpace(location))
	scheme = currentScheme
	if end := strings.IndexAny(location, ":/?#"); end > 0 && location[end] == ':' && isScheme(location[:end]) {
		scheme, location = strings.ToLower(location[:end]), location[end+1:]
	} else if !strings.HasPrefix(location, "//") {
		return scheme, ""
	}
	authority = strings.TrimLeft(location, "/")
	if end := strings.IndexAny(authority, "/?#"); end >= 0 {
		authority = authority[:end]
	}
	return scheme, authority[strings.LastIndexByte(authority, '@')+1:]
}

func isScheme(text string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	text = strings.ToLower(text)
	return strings.Contains(letters, text[:1]) && strings.Trim(text, letters+"0123456789+-.") == ""
}
