// Package serve is the daemon: an HTTP front on the launcher and the gate, and
// the console in which a person answers their questions. openapi.yaml describes it.
package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jail-sandbox/jail/internal/daemon"
	"github.com/jail-sandbox/jail/launcher"
	"github.com/jail-sandbox/jail/profiles"
)

const (
	maxHeaderBytes = 16 << 10
	maxBodyBytes   = 1 << 20
	maxCommands    = 256
	maxFollowers   = 64

	readPatience  = 30 * time.Second
	writePatience = 2 * time.Minute
	// farewellPatience lets the reports of commands that were cut short go out.
	farewellPatience = 5 * time.Second
)

// Config describes a daemon.
type Config struct {
	// Address is where to listen. Port 0 picks a free one.
	Address netip.AddrPort
	// AllowRemote permits an address other than loopback.
	AllowRemote bool
	// Hosts holds further names by which clients know the daemon.
	Hosts []string
	// Options is what each request's policy is loaded from, afresh.
	Options profiles.Options
	// Sandbox gives the default session and agent, a ceiling on trust, and where
	// warnings go. Its Policy and Approve are not used.
	Sandbox launcher.Config
}

// A Server is a daemon that holds its port and its daemon.json.
type Server struct {
	config             Config
	dataDir, workspace string
	seat               *daemon.Seat
	listener           net.Listener
	url, ownerToken    string

	keys   keyring
	desk   desk
	mail   postOffice
	output outputBoard
	// commands and followers hold one element for each at work.
	commands, followers chan struct{}
	// serving is read-locked by each request, a WebSocket too, of which
	// http.Server keeps no count.
	serving sync.RWMutex
}

// Listen checks the settings, binds the port and writes daemon.json. Follow it
// with [Server.Serve].
func Listen(config Config) (*Server, error) {
	if !config.AllowRemote && !config.Address.Addr().IsLoopback() {
		return nil, fmt.Errorf("%s can be reached from other machines; add --allow-remote if you mean that", config.Address.Addr())
	}
	s := &Server{config: config, commands: make(chan struct{}, maxCommands), followers: make(chan struct{}, maxFollowers)}
	if err := s.settleWorkspace(); err != nil {
		return nil, err
	}
	var err error
	if s.seat, err = daemon.Claim(s.dataDir); err != nil {
		return nil, err
	}
	if s.seat.Stale {
		s.warn("replaced the daemon.json of a daemon that is gone")
	}
	if s.listener, err = net.Listen("tcp", config.Address.String()); err != nil {
		return nil, errors.Join(fmt.Errorf("%w; choose another --port, or 0 for a free one", err), s.seat.Leave())
	}
	s.url = "http://" + localAddress(config.Address.Addr(), s.listener).String()
	if s.ownerToken, err = s.keys.issue(&grant{Scope: scopeOwner}); err == nil {
		err = s.seat.Announce(s.url, s.ownerToken)
	}
	if err != nil {
		return nil, errors.Join(err, s.listener.Close(), s.seat.Leave())
	}
	return s, nil
}

// settleWorkspace fixes the default workspace for the daemon's life, and takes
// JAIL_WORKSPACE out of the way of a session's own.
func (s *Server) settleWorkspace() error {
	options := &s.config.Options
	policy, err := profiles.Load(*options)
	if err != nil {
		return err
	}
	for _, warning := range policy.Warnings() {
		s.warn(warning)
	}
	s.dataDir, s.workspace = policy.DataDir(), policy.Workspace()
	if options.Environ == nil {
		options.Environ = os.Environ()
	}
	options.Environ = slices.DeleteFunc(slices.Clone(options.Environ), func(entry string) bool {
		named, isWorkspace := strings.CutPrefix(entry, "JAIL_WORKSPACE=")
		if isWorkspace {
			options.Workspace = cmp.Or(options.Workspace, named)
		}
		return isWorkspace
	})
	if options.SessionWorkspace = s.workspace; options.Workspace != "" {
		options.Workspace = s.workspace
	}
	return nil
}

// localAddress is how this machine's own processes reach the listener.
func localAddress(bound netip.Addr, listener net.Listener) netip.AddrPort {
	if bound.IsUnspecified() {
		bound = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return netip.AddrPortFrom(bound, netip.MustParseAddrPort(listener.Addr().String()).Port())
}

// URL is where this machine reaches the daemon.
func (s *Server) URL() string { return s.url }

// Serve answers requests until ctx ends. Then it ends every command, and
// removes daemon.json.
func (s *Server) Serve(ctx context.Context) error {
	requests, endRequests := context.WithCancelCause(context.WithoutCancel(ctx))
	server := &http.Server{
		Handler: s.handler(), BaseContext: func(net.Listener) context.Context { return requests },
		MaxHeaderBytes: maxHeaderBytes, ReadHeaderTimeout: readPatience, IdleTimeout: writePatience,
		ErrorLog: log.New(warningWriter{s}, "", 0), DisableGeneralOptionsHandler: true,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	endRequests(errors.New("the daemon is stopping"))
	farewell, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewellPatience)
	defer cancel()
	if server.Shutdown(farewell) != nil {
		_ = server.Close() // What is left are clients that do not read.
	}
	s.serving.Lock()
	defer s.serving.Unlock()
	return errors.Join(err, s.seat.Leave())
}

func (s *Server) warn(message string) {
	if s.config.Sandbox.Warn != nil {
		s.config.Sandbox.Warn(message)
	}
}

type warningWriter struct{ *Server }

func (w warningWriter) Write(line []byte) (int, error) {
	w.warn(string(line))
	return len(line), nil
}

// occupy takes one of a bounded number of places.
func occupy(places chan struct{}, what string) (leave func(), err error) {
	select {
	case places <- struct{}{}:
		return func() { <-places }, nil
	default:
		return nil, tooMany("the daemon is at its limit of %d %s; try again when one has ended", cap(places), what)
	}
}
