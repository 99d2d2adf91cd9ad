// Package nettest starts the servers that network tests talk to. They listen on
// loopback only, and stop with their test.
package nettest

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/jail-sandbox/jail/internal/runca"
)

// Patience bounds every wait. It only tells a hang from a slow machine.
const Patience = time.Minute

// Listen opens a free port.
func Listen(t testing.TB) (listener net.Listener, port uint16) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener, listener.Addr().(*net.TCPAddr).AddrPort().Port()
}

// FreePort returns a port that is free, and below those that the system hands
// out by itself, so that it stays free.
func FreePort(t testing.TB) uint16 {
	t.Helper()
	for range 100 {
		port := 20000 + rand.N[uint16](12000)
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			_ = listener.Close()
			return port
		}
	}
	t.Fatal("no port is free")
	return 0
}

// Accept hands each connection of a listener to serve, which owns it.
func Accept(listener net.Listener, serve func(net.Conn)) {
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go serve(conn)
		}
	}()
}

// TCP serves each connection, then closes it.
func TCP(t testing.TB, serve func(net.Conn)) (port uint16) {
	t.Helper()
	listener, port := Listen(t)
	Accept(listener, func(conn net.Conn) {
		defer conn.Close()
		serve(conn)
	})
	return port
}

// Echo sends back what it reads.
func Echo(conn net.Conn) { _, _ = io.Copy(conn, struct{ io.Reader }{conn}) }

// Text is a handler with one answer.
func Text(answer string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, answer) }
}

// HTTP serves HTTP/1 and HTTP/2 with no TLS.
func HTTP(t testing.TB, handler http.HandlerFunc) (port uint16) {
	t.Helper()
	listener, port := Listen(t)
	server := newServer(t, handler)
	go func() { _ = server.Serve(listener) }()
	return port
}

func newServer(t testing.TB, handler http.Handler) *http.Server {
	server := &http.Server{Handler: handler, Protocols: new(http.Protocols), ErrorLog: log.New(io.Discard, "", 0)}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetHTTP2(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	t.Cleanup(func() { _ = server.Close() })
	return server
}

// An Authority signs for any name, as the internet's authorities do.
type Authority struct{ *runca.Authority }

// NewAuthority makes an authority that nothing trusts yet.
func NewAuthority(t testing.TB) Authority {
	t.Helper()
	authority, err := runca.New([]string{"*"})
	if err != nil {
		t.Fatal(err)
	}
	return Authority{authority}
}

// PEM is the content of a CA file.
func (a Authority) PEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.Certificate().Raw}))
}

// Pool trusts the authority alone.
func (a Authority) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(a.Certificate())
	return pool
}

// ServerConfig answers to whichever name the client asks for.
func (a Authority) ServerConfig() *tls.Config {
	return &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		return a.Leaf(cmp.Or(hello.ServerName, "127.0.0.1"))
	}}
}

// HTTPS serves HTTP/1 and HTTP/2 under any name.
func (a Authority) HTTPS(t testing.TB, handler http.HandlerFunc) (port uint16) {
	t.Helper()
	listener, port := Listen(t)
	server := newServer(t, handler)
	server.TLSConfig = a.ServerConfig()
	go func() { _ = server.ServeTLS(listener, "", "") }()
	return port
}

// A Journal is a list that servers add to while a test reads it.
type Journal[T any] struct {
	mu      sync.Mutex
	entries []T
}

// Add appends an entry.
func (j *Journal[T]) Add(entry T) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.entries = append(j.entries, entry)
}

// All returns the entries so far.
func (j *Journal[T]) All() []T {
	j.mu.Lock()
	defer j.mu.Unlock()
	return append([]T(nil), j.entries...)
}

// Receive waits for a value, and fails the test if none comes.
func Receive[T any](t testing.TB, what string, values <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-values:
	case <-time.After(Patience):
		t.Fatalf("gave up waiting for %s", what)
	}
	return value
}
