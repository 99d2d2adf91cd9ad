//go:build linux

package main

import (
	"net/http"
	"net/http/httptest"
	"strconv"
)

// measureTunnel downloads from loopback, where nothing but copying takes time.
func measureTunnel(l *lab) []figure {
	const megabytes = 1000
	chunk := make([]byte, 1_000_000)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(megabytes*len(chunk)))
		for range megabytes {
			_, _ = w.Write(chunk)
		}
	}))
	defer server.Close()
	s := l.newSite("tunnel")
	curl := []string{"curl", "--silent", "--fail", "--insecure", "--noproxy", "", "--output", "/dev/null", server.URL}
	ms := l.medians(7, s.plain(curl...), s.jailed(append([]string{"--allow-domain", server.Listener.Addr().String(), "--"}, curl...)...))
	return []figure{{"tunnelled HTTPS download", megabytes * 1000 / ms[1], "direct", megabytes * 1000 / ms[0], "MB/s", atLeast(0.9)}}
}
