package machine

import (
	"fmt"
	"net/netip"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/internal/nettest"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	var n Network
	n.readHosts(strings.NewReader("\ufeff10.0.0.1\tDB.test. db # old\r\n#10.0.0.2 off\r\n0.0.0.0 ads.test\r\nnonsense x\r\nfe80::1%lo0 link"))
	n.readResolver(strings.NewReader("search old.test\r\nsearch A.test b.test. # c.test\r\noptions rotate ndots:5\r\n"))
	if got := fmt.Sprint(n.Hosts, n.Search, n.Dots); got != "[{db.test 10.0.0.1} {db 10.0.0.1} {link fe80::1}] [a.test b.test] 5" {
		t.Errorf("got %s", got)
	}
}

func TestOwnAddresses(t *testing.T) {
	if got := Watch()().Addresses; !slices.Contains(got, netip.MustParseAddr("127.0.0.1")) {
		t.Errorf("got %v", got)
	}
}

func TestMayListen(t *testing.T) {
	if _, port := nettest.Listen(t); !MayListen(port) {
		t.Error("a listener was missed")
	}
	// No server is ever on port 0.
	if runtime.GOOS == "linux" && MayListen(0) {
		t.Error("a listener was made up")
	}
}
