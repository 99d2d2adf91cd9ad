package serve

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// checkOrigin keeps other sites' pages out. One that has pointed its own name
// at this machine shows in Host, and any other in Origin. The port is left
// open, since a tunnel may change it.
func (config *Config) checkOrigin(r *http.Request) error {
	host := (&url.URL{Host: r.Host}).Hostname()
	named := slices.ContainsFunc(config.Hosts, func(name string) bool { return strings.EqualFold(name, host) })
	address, err := netip.ParseAddr(host)
	if !named && !strings.EqualFold(host, "localhost") && (err != nil || !address.IsLoopback() && !config.AllowRemote) {
		return fail(http.StatusForbidden, "foreign_host", "%.100q is not a name of this daemon; use its address, or start it with --allow-host", host)
	}
	for _, origin := range r.Header.Values("Origin") {
		// A name may be that of a proxy that adds TLS.
		if !strings.EqualFold(origin, "http://"+r.Host) && (!named || !strings.EqualFold(origin, "https://"+r.Host)) {
			return fail(http.StatusForbidden, "foreign_origin", "pages from %.100q cannot use this daemon", origin)
		}
	}
	return nil
}
