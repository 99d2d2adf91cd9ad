package loopback

import (
	"net"
	"net/netip"
	"os"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/sandbox"
)

type deafNetwork struct{ sandbox.Network }

func (deafNetwork) Listening(uint16) {}

func onHost(t *testing.T) *Loopback {
	l := New(deafNetwork{}, nil, os.Getpid())
	t.Cleanup(l.Close)
	return l
}

// listen lets several listeners share a port, and returns the descriptor.
func listen(t *testing.T, at netip.AddrPort) int {
	t.Helper()
	fd, err := unix.Socket(familyOf(at.Addr()), unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Close(fd) })
	for _, err := range []error{
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEPORT, 1), unix.Bind(fd, Sockaddr(familyOf(at.Addr()), at)), unix.Listen(fd, 1),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return fd
}

func TestAPortIsOwnedOnlyWhileNoStrangerCouldAnswer(t *testing.T) {
	l := onHost(t)
	ours := listen(t, netip.AddrPortFrom(localhost, 0))
	at := localAddress(ours)
	if l.Owns(unix.SOCK_STREAM, at) {
		t.Error("a listener is owned before it is adopted")
	}
	l.Adopt(ours, true)
	if !l.Owns(unix.SOCK_STREAM, at) {
		t.Error("an adopted listener is not owned")
	}
	beside := netip.AddrPortFrom(localhost.Next(), at.Port())
	listen(t, beside)
	if l.Owns(unix.SOCK_STREAM, beside) || !l.Owns(unix.SOCK_STREAM, at) {
		t.Error("a stranger on another address of the same port is confused with ours")
	}
	listen(t, at)
	if l.Owns(unix.SOCK_STREAM, at) {
		t.Error("a port that a stranger shares is owned")
	}
}

func TestProcListsTheSameListenerAsTheKernelsDiagnostics(t *testing.T) {
	fd := listen(t, netip.MustParseAddrPort("127.1.2.3:0"))
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		t.Fatal(err)
	}
	l, want := onHost(t), receiver{localAddress(fd), stat.Ino}
	if got := l.readReceivers(unix.AF_INET, unix.SOCK_STREAM); !slices.Contains(got, want) {
		t.Errorf("/proc lists %v, without %v", got, want)
	}
	if got := l.receivers(unix.SOCK_STREAM, want.at.Port()); !slices.Contains(got, want) {
		t.Errorf("the kernel lists %v, without %v", got, want)
	}
}

func TestTheDoorTurnsStrangersAway(t *testing.T) {
	l := onHost(t)
	join := func() {
		t.Helper()
		theirs, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			t.Fatal(err)
		}
		defer unix.Close(theirs)
		conn, err := l.Join(theirs)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		if got, want := conn.RemoteAddr().String(), localAddress(theirs).String(); got != want {
			t.Errorf("joined to %s, not to %s", got, want)
		}
	}
	join()
	stranger, err := net.Dial("tcp", l.door.address.String())
	if err != nil {
		t.Fatal(err)
	}
	defer stranger.Close()
	join()
	if n, err := stranger.Read(make([]byte, 1)); n != 0 || err == nil {
		t.Errorf("the stranger read %d bytes, with error %v", n, err)
	}
}
