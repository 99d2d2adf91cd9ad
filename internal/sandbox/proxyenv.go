package sandbox

import (
	"net/url"
	"slices"
	"strings"
)

// WithProxy returns env with its proxy variables pointing at the run's proxy.
// Loopback is left direct, so that a run's own servers behave as they do
// outside.
func WithProxy(env []string, proxy *url.URL) []string {
	address := proxy.String()
	const loopback = "localhost,127.0.0.1,::1"
	ours := []string{
		"HTTP_PROXY=" + address, "http_proxy=" + address,
		"HTTPS_PROXY=" + address, "https_proxy=" + address,
		"NO_PROXY=" + loopback, "no_proxy=" + loopback,
	}
	return append(slices.DeleteFunc(slices.Clone(env), isProxyVariable), ours...)
}

func isProxyVariable(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	switch strings.ToLower(name) {
	case "http_proxy", "https_proxy", "all_proxy", "ftp_proxy", "no_proxy":
		return true
	}
	return false
}
