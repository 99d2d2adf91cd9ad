package why

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/jail-sandbox/jail/netproxy"
	"github.com/jail-sandbox/jail/profiles"
)

// Connect explains a connection to host:port, or to a URL's host. With no port
// it means 443.
func Connect(policy *profiles.Policy, target string) (Answer, error) {
	authority, err := authorityOf(target)
	if err != nil {
		return Answer{}, err
	}
	connection, err := netproxy.Preview(policy, authority)
	if err != nil {
		return Answer{}, err
	}
	listed := policy.Connect(connection.Host, connection.Port)
	a := answer(policy, "connect", connection.Target(), profiles.Decision{
		Allowed: connection.Blocked == "", Rule: connection.Rule, Source: builtIn, Fix: connection.Fix,
	})
	if listed.Rule == connection.Rule {
		a.Source = listed.Source
	} else if byAddress := policy.Connect(connection.Address.String(), connection.Port); byAddress.Rule == connection.Rule {
		a.Source = byAddress.Source
	}
	if a.Allowed && !connection.Address.IsValid() {
		a.Note = cmp.Or(a.Note, "the addresses that the name leads to are judged when a command connects")
	}
	return a, nil
}

func authorityOf(target string) (string, error) {
	port := "443"
	if strings.Contains(target, "://") {
		parsed, err := url.Parse(target)
		if err != nil {
			return "", fmt.Errorf("not a URL; write HOST:PORT, such as example.com:%s", port)
		}
		if target = parsed.Host; parsed.Scheme == "http" || parsed.Scheme == "ws" {
			port = "80"
		}
	}
	if _, _, err := net.SplitHostPort(target); err == nil {
		return target, nil
	}
	return net.JoinHostPort(strings.Trim(target, "[]"), port), nil
}
