package nettest

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/jail-sandbox/jail/internal/relay"
)

// A CompanyProxy stands for a company's HTTP proxy. It reaches nothing but the
// loopback ports in Hosts.
type CompanyProxy struct {
	// Credentials is the user:password that it wants.
	Credentials string
	// Hosts maps host:port to the port that serves it.
	Hosts map[string]uint16
	// Served holds "METHOD host:port" for each request with the right credentials.
	Served Journal[string]
}

// Serve serves one request.
func (p *CompanyProxy) Serve(client net.Conn) {
	request, err := http.ReadRequest(bufio.NewReader(client))
	if err != nil {
		return
	}
	given := request.Header.Get("Proxy-Authorization")
	if given != "Basic "+base64.StdEncoding.EncodeToString([]byte(p.Credentials)) {
		// Real error pages quote the request.
		fmt.Fprintf(client, "HTTP/1.1 407 No\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s", len(given), given)
		return
	}
	target := request.URL.Host
	if request.URL.Port() == "" {
		target += ":80"
	}
	p.Served.Add(request.Method + " " + target)
	server, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", p.Hosts[target]))
	if err != nil {
		_, _ = io.WriteString(client, "HTTP/1.1 503 No\r\nConnection: close\r\nContent-Length: 0\r\n\r\n")
		return
	}
	if request.Method == http.MethodConnect {
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	} else {
		request.Header.Del("Proxy-Authorization")
		request.Close = true
		_ = request.Write(server)
	}
	relay.Join(client, server)
}
