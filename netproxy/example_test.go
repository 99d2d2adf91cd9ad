package netproxy_test

import (
	"fmt"
	"log"
	"net"

	"github.com/jail-sandbox/jail/netproxy"
	"github.com/jail-sandbox/jail/profiles"
)

// This serves the allowlist of the user's settings on a loopback port.
func Example() {
	policy, err := profiles.Load(profiles.Options{})
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	server := netproxy.New(netproxy.Config{
		Policy:  policy,
		Observe: func(c netproxy.Connection) { log.Println(c.Target(), c.Blocked, c.Rule) },
	})
	defer server.Close()
	fmt.Printf("HTTPS_PROXY=http://jail:%s@%s\n", server.RequireToken(), listener.Addr())
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		go server.ServeProxy(conn)
	}
}
