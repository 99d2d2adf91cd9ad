package portshare

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/jail-sandbox/jail/internal/relay"
)

// A session is a folder with a socket named PORT.RUN for each server. The run
// that accepts a connection sends one byte once it has reached its server.
type session struct {
	dir string
	run func() string
}

func newSession(dataDir, id string) *session {
	if id == "" {
		return nil
	}
	sum := sha256.Sum256([]byte(id))
	return &session{
		dir: filepath.Join(dataDir, "ports", hex.EncodeToString(sum[:12])),
		run: sync.OnceValue(func() string { return rand.Text()[:8] }),
	}
}

func (s *session) socketName(port uint16) string { return strconv.Itoa(int(port)) + "." + s.run() }

// An offer is this run's socket for one port.
type offer struct {
	net.Listener
	path string
}

func (o *offer) Close() error {
	_ = os.Remove(o.path)
	return o.Listener.Close()
}

func (s *session) offer(port uint16) (net.Listener, error) {
	listener, err := s.listen(port)
	// Another run may have tidied the folder away in between.
	for tries := 0; tries < 3 && errors.Is(err, fs.ErrNotExist); tries++ {
		if err = os.MkdirAll(s.dir, 0o700); err == nil {
			listener, err = s.listen(port)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("other runs of the session cannot reach port %d: %w", port, err)
	}
	return listener, nil
}

// listen names the socket only once it accepts, since one that refuses is
// taken for a dead run's.
func (s *session) listen(port uint16) (net.Listener, error) {
	draft := "." + s.socketName(port)
	var listener *net.UnixListener
	err := s.withAddress(draft, func(address string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: address})
		return err
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	o := &offer{listener, filepath.Join(s.dir, draft)}
	final := filepath.Join(s.dir, s.socketName(port))
	if err := errors.Join(os.Chmod(o.path, 0o600), os.Rename(o.path, final)); err != nil {
		return nil, errors.Join(err, o.Close())
	}
	o.path = final
	return o, nil
}

// withAddress gets round the limit of about 100 bytes on a socket's path.
func (s *session) withAddress(name string, use func(address string) error) error {
	if runtime.GOOS != "linux" {
		return use(filepath.Join(s.dir, name))
	}
	dir, err := os.Open(s.dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), name))
}

// offers lists the other runs' sockets for a port.
func (s *session) offers(port uint16) []string {
	entries, _ := os.ReadDir(s.dir)
	var names []string
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, strconv.Itoa(int(port))+".") && name != s.socketName(port) {
			names = append(names, name)
		}
	}
	return names
}

func (s *session) dial(ctx context.Context, port uint16) (net.Conn, error) {
	for _, name := range s.offers(port) {
		conn, err := s.connect(ctx, name)
		if err != nil {
			continue
		}
		// The other run may be stopped.
		_ = conn.SetReadDeadline(time.Now().Add(10 * time.Second))
		if _, err := io.ReadFull(conn, make([]byte, 1)); err == nil {
			return conn, conn.SetReadDeadline(time.Time{})
		}
		_ = conn.Close()
	}
	return nil, syscall.ECONNREFUSED
}

// connect removes a socket that a killed run left behind.
func (s *session) connect(ctx context.Context, name string) (conn net.Conn, err error) {
	err = s.withAddress(name, func(address string) (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", address)
		return err
	})
	if errors.Is(err, syscall.ECONNREFUSED) {
		_ = os.Remove(filepath.Join(s.dir, name))
	}
	return conn, err
}

// tidy removes the folder if it is empty.
func (s *session) tidy() { _ = os.Remove(s.dir) }

func (p *Ports) servePeer(peer net.Conn, port uint16) {
	server, err := p.dialOwn(p.ctx, port)
	if err != nil {
		_ = peer.Close()
		return
	}
	// A failed write shows again in the relay.
	_, _ = peer.Write([]byte{1})
	relay.Join(peer, server)
}
