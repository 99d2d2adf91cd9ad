//go:build linux

package main

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"time"
)

// measureTunnel downloads from loopback: as fast as the cores allow, and at the
// pace of a gigabit link.
func measureTunnel(l *lab) []figure {
	const megabyteAtAGigabit = 8 * time.Millisecond
	return []figure{
		l.download("tunnelled HTTPS download", 1000, 0),
		l.download("the same at 1 Gbit/s", 125, megabyteAtAGigabit),
	}
}

func (l *lab) download(name string, megabytes int, pace time.Duration) figure {
	chunk := make([]byte, 1_000_000)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(megabytes*len(chunk)))
		due := time.Now()
		for range megabytes {
			due = due.Add(pace)
			time.Sleep(time.Until(due))
			_, _ = w.Write(chunk)
		}
	}))
	defer server.Close()
	s := l.newSite("tunnel")
	curl := []string{"curl", "--silent", "--fail", "--insecure", "--noproxy", "", "--output", "/dev/null", server.URL}
	ms := l.medians(7, s.plain(curl...), s.jailed(append([]string{"--allow-domain", server.Listener.Addr().String(), "--"}, curl...)...))
	size := float64(megabytes * 1000)
	return figure{name, size / ms[1], "direct", size / ms[0], "MB/s", atLeast(0.9)}
}
