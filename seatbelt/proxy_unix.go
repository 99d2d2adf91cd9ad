//go:build unix

package seatbelt

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/sandbox"
)

// A proxy serves the run's network on the host's loopback. Any process can
// connect there, so it demands the run's token.
type proxy struct {
	listener net.Listener
	token    string
}

func listenProxy(network sandbox.Network) (*proxy, error) {
	guarded, ok := network.(interface{ RequireToken() string })
	if !ok {
		return nil, errors.New("the proxy can't tell the run from other processes")
	}
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("starting the proxy: %w", err)
	}
	p := &proxy{listener: listener, token: guarded.RequireToken()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go network.ServeProxy(client)
		}
	}()
	return p, nil
}

func (p *proxy) port() uint16 { return netip.MustParseAddrPort(p.listener.Addr().String()).Port() }

// environment sends loopback through the proxy too: here it is the host's, and
// the proxy is what can let an allowed entry through.
func (p *proxy) environment(env []string) []string {
	address := &url.URL{Scheme: "http", Host: p.listener.Addr().String(), User: url.UserPassword("jail", p.token)}
	return slices.DeleteFunc(sandbox.WithProxy(env, address), func(entry string) bool {
		return strings.HasPrefix(entry, "NO_PROXY=") || strings.HasPrefix(entry, "no_proxy=")
	})
}

func (p *proxy) close() { _ = p.listener.Close() }
