//go:build unix

package portshare

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/internal/nettest"
)

// newRun has a server on every port, which says the run's name and the port.
func newRun(t *testing.T, dataDir, session, name string) *Ports {
	p := New(dataDir, session, func(err error) { t.Error(err) })
	t.Cleanup(p.Close)
	p.Started(func(_ context.Context, port uint16) (net.Conn, error) {
		near, far := net.Pipe()
		go func() {
			fmt.Fprint(far, name, ":", port)
			far.Close()
		}()
		return near, nil
	})
	return p
}

func hear(conn net.Conn, err error) string {
	if err != nil {
		return "refused"
	}
	defer conn.Close()
	said, _ := io.ReadAll(conn)
	return string(said)
}

func TestASessionSharesAnnouncedPortsOnly(t *testing.T) {
	// Longer than a socket's address may be.
	dir := filepath.Join(t.TempDir(), strings.Repeat("d", 120))
	server, peer := newRun(t, dir, "../s", "server"), newRun(t, dir, "../s", "peer")
	server.Listening(80)
	server.Listening(90)
	peer.Listening(90)
	for _, test := range []struct {
		from *Ports
		port uint16
		want string
	}{
		{peer, 80, "server:80"}, {peer, 90, "peer:90"}, {peer, 8, "refused"},
		{newRun(t, dir, "other", ""), 80, "refused"}, {newRun(t, dir, "", ""), 80, "refused"},
	} {
		if got := hear(test.from.Dial(t.Context(), test.port)); got != test.want || test.from.Serves(test.port) != (got != "refused") {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
	server.Close()
	if peer.Serves(80) {
		t.Error("an offer outlived its run")
	}
	peer.Close()
	if left, _ := os.ReadDir(filepath.Join(dir, "ports")); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestPublish(t *testing.T) {
	run, port := newRun(t, t.TempDir(), "", "run"), nettest.FreePort(t)
	if err := run.Publish(port); err != nil {
		t.Fatal(err)
	}
	if got := hear(net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))); got != fmt.Sprint("run:", port) {
		t.Errorf("got %s", got)
	}
	for _, listener := range run.listeners {
		if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
			t.Errorf("published on %v", listener.Addr())
		}
	}
	if err := CheckFree(port); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("got %v", err)
	}
}
