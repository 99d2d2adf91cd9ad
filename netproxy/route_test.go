package netproxy

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jail-sandbox/jail/internal/machine"
	"github.com/jail-sandbox/jail/internal/nettest"
)

func TestEveryWayGetsTheSameDecision(t *testing.T) {
	settings := networkSettings(`"allowedDomains": ["exact.test", "*.wild.test", "port.test:7", "` + otherPublicIP + `", "bad.wild.test"],
		"deniedDomains": ["bad.wild.test", "exact.test:8"]`)
	eachWay(t, func(t *testing.T, way way) {
		for target, want := range map[string]Reason{
			"exact.test:7": "", "a.wild.test:7": "", "a.b.wild.test:7": "", "port.test:7": "", otherPublicIP + ":7": "",
			"sub.exact.test:7": NotAllowed, "wild.test:7": NotAllowed, "notwild.test:7": NotAllowed, "port.test:8": NotAllowed,
			"exact.test.other.test:7": NotAllowed, publicIP + ":7": NotAllowed,
			"bad.wild.test:7": Denied, "exact.test:8": Denied,
		} {
			w := newWorld(t, settings)
			host, _, _ := net.SplitHostPort(target)
			w.service(host, 7, nettest.Echo)
			w.service(host, 8, nettest.Echo)
			w.place(otherPublicIP, 7, nettest.TCP(t, nettest.Echo))
			conn, err := way.open(w, target)
			if (err == nil) != (want == "") {
				t.Fatalf("%s: got %v, want %q", target, err, want)
			}
			if want != "" {
				wantList(t, "lookups for "+target, w.lookedUp.All())
				wantList(t, "dials for "+target, w.dialled.All())
			} else {
				wantEcho(t, conn, "hello\n")
			}
			if got := w.wantLast(want); got.Host != host || got.Via != way.via && got.Via != ViaDNS || got.Rule == "" || len(w.log.All()) != 1 {
				t.Errorf("%s was logged as %+v", target, w.log.All())
			}
		}
	})
}

func TestRefusalNamesTheHostAndTheFix(t *testing.T) {
	w := newWorld(t, networkSettings(`"deniedDomains": ["bad.test"]`))
	w.get("http://new.test/x").wantBlocked(NotAllowed, "new.test:80", "--allow-domain new.test:80")
	w.get("http://bad.test/x").wantBlocked(Denied, "bad.test:80", "deniedDomains", "settings.json")
	w.get("http://localhost:5432/").wantBlocked(NotAllowed, "--allow-local-port 5432")
	w.send("CONNECT new.test:443 HTTP/1.1\r\nHost: new.test\r\n\r\n").wantBlocked(NotAllowed, "--allow-domain new.test:443")
}

func TestPlanModeHasNoNetwork(t *testing.T) {
	w := newWorld(t, `{"permissions": {"defaultMode": "plan"}, "sandbox": {"network": {"allowedDomains": ["a.test"]}}}`)
	w.site("a.test", publicIP, nettest.Text("hi"))
	w.get("http://a.test/").wantBlocked(Denied, "plan")
}

func TestTheNameThatIsJudgedIsTheOneLookedUp(t *testing.T) {
	for spelling, name := range map[string]string{
		"A.Test": "a.test", "a.test.": "a.test", "ａ。test": "a.test",
		"bücher.test": "xn--bcher-kva.test", "BÜCHER.test.": "xn--bcher-kva.test", "XN--bcher-kva.test": "xn--bcher-kva.test",
	} {
		for _, way := range ways[:2] {
			w := newWorld(t, allowing("A.TEST.", "Bücher.test"))
			w.service(name, 7, nettest.Echo)
			wantEcho(t, must(way.open(w, spelling+":7"))(t), "x\n")
			wantList(t, spelling, w.lookedUp.All(), name+".")

			w = newWorld(t, networkSettings(`"allowedDomains": ["*"], "deniedDomains": ["a.test", "bücher.test"]`))
			_, err := way.open(w, spelling+":7")
			wantError(t, err)
			w.wantLast(Denied)
		}
	}
}

func TestMalformedHostsGoNowhere(t *testing.T) {
	w := newWorld(t, allowing("*"))
	for _, target := range []string{"[a.test]:7", "a.test:0", "a.test:65536", "a..test:7", ":7", "a.test%00.b.test:7", "[::1:7", "1.2.3.4.5:7", "256.1.1.1:7"} {
		_, err := w.connect(target)
		wantError(t, err, "400")
	}
	wantList(t, "lookups", w.lookedUp.All())
	wantList(t, "dials", w.dialled.All())
}

func TestANameIsResolvedOnceAndThatAddressDialled(t *testing.T) {
	eachWay(t, func(t *testing.T, way way) {
		w := newWorld(t, allowing("*.test"))
		w.service("a.test", 7, nettest.Echo)
		w.resolve("a.test", "10.0.0.1", "::ffff:127.0.0.1", otherPublicIP, publicIP)
		wantEcho(t, must(way.open(w, "a.test:7"))(t), "x\n")
		wantList(t, "lookups", w.lookedUp.All(), "a.test.")
		wantList(t, "dials", w.dialled.All(), otherPublicIP+":7", publicIP+":7")
		if got := w.wantLast("").Address.String(); got != publicIP {
			t.Errorf("logged the address %s", got)
		}

		w.resolve("a.test", "10.0.0.1")
		_, err := way.open(w, "a.test:7")
		wantError(t, err)
		w.wantLast(PrivateAddress)
	})
}

func TestWhichEntryOpensWhichAddress(t *testing.T) {
	const anyEntry, exactEntry, addressEntry = 0, 1, 2
	for address, needs := range map[string]int{
		publicIP: anyEntry, "2606:4700::1": anyEntry, "64:ff9b::5db8:d822": anyEntry,
		"10.1.2.3": exactEntry, "172.16.0.1": exactEntry, "192.168.1.1": exactEntry, "100.64.0.1": exactEntry, "127.0.0.1": exactEntry,
		"127.9.9.9": exactEntry, "::1": exactEntry, "0.0.0.0": exactEntry, "::": exactEntry, "fd00::1": exactEntry, ownPublicIP: exactEntry,
		"64:ff9b::a00:1": exactEntry, "2002:a00:1::": exactEntry, "::a00:1": exactEntry, "64:ff9b::5db8:d863": exactEntry,
		"169.254.169.254": addressEntry, "fe80::1": addressEntry, "fd00:ec2::254": addressEntry, "100.100.100.200": addressEntry,
		"64:ff9b::a9fe:a9fe": addressEntry, "2002:a9fe:a9fe::": addressEntry,
	} {
		for given, entries := range [][]string{anyEntry: {"*", "*.corp.test"}, exactEntry: {"a.corp.test"}, addressEntry: {"*", address}} {
			w := newWorld(t, allowing(entries...))
			w.resolve("a.corp.test", address)
			w.place(address, 80, nettest.HTTP(t, nettest.Text("reached")))
			if got := w.get("http://a.corp.test/"); given >= needs {
				got.want(http.StatusOK, "reached")
			} else {
				got.wantBlocked(PrivateAddress, address, "--allow-domain")
				wantList(t, "dials", w.dialled.All())
			}
		}
	}
}

func TestNoSpellingOfAPrivateAddressPassesAWildcard(t *testing.T) {
	w := newWorld(t, allowing("*"))
	for _, host := range []string{
		"127.0.0.1", "127.1", "2130706433", "0x7f000001", "0177.0.0.1", "0x7f.1", "0", "127.0.0.1.", "１２７。０。０。１", "localhost", "LOCALHOST.", "a.localhost",
		"[::1]", "[0:0:0:0:0:0:0:1]", "[::]", "[::ffff:127.0.0.1]", "[::ffff:7f00:1]", "[::127.0.0.1]", "[::ffff:0:10.0.0.1]", "[fe80::1%25eth0]",
		"169.254.169.254", "2852039166", "0xa9.0xfe.0xa9.0xfe", "[::ffff:a9fe:a9fe]", "[2001:0:5db8:d822::80ff:fffe]", "[2606:4700::5efe:a00:1]", ownPublicIP,
	} {
		_, err := w.connect(host + ":80")
		wantError(t, err, "403", "X-Jail-Blocked: private-address")
	}
	wantList(t, "dials", w.dialled.All())
}

func TestADeniedAddressIsDeniedUnderAnyName(t *testing.T) {
	w := newWorld(t, networkSettings(`"allowedDomains": ["a.test"], "deniedDomains": ["`+publicIP+`", "127.0.0.1"]`))
	for _, address := range []string{publicIP, "::ffff:" + publicIP, "64:ff9b::5db8:d822", "0.0.0.0"} {
		w.resolve("a.test", address)
		w.get("http://a.test/").wantBlocked(Denied, "leads to")
	}
}

func TestFixedHostsNeedNoLookup(t *testing.T) {
	eachWay(t, func(t *testing.T, way way) {
		w := newWorld(t, networkSettings(`"allowedDomains": ["db.test", "file.test", "*.wild.test"],
			"hosts": {"DB.test": "127.0.0.1", "a.wild.test": "127.0.0.1", "unlisted.test": "127.0.0.1"}`))
		w.network.Hosts = []machine.Host{{Name: "file.test", Address: netip.MustParseAddr("10.0.0.5")}}
		w.place("127.0.0.1", 7, nettest.TCP(t, nettest.Echo))
		w.place("10.0.0.5", 7, nettest.TCP(t, nettest.Echo))
		wantEcho(t, must(way.open(w, "db.test:7"))(t), "x\n")
		wantEcho(t, must(way.open(w, "file.test:7"))(t), "x\n")
		for target, reason := range map[string]Reason{"a.wild.test:7": PrivateAddress, "unlisted.test:7": NotAllowed} {
			_, err := way.open(w, target)
			wantError(t, err)
			w.wantLast(reason)
		}
		wantList(t, "lookups", w.lookedUp.All())
	})
}

func TestAnAddressFromTheHostsFileCountsAsItsName(t *testing.T) {
	w := newWorld(t, allowing("file.test"))
	w.network.Hosts = []machine.Host{{Name: "file.test", Address: netip.MustParseAddr("10.0.0.5")}}
	w.place("10.0.0.5", 80, nettest.HTTP(t, nettest.Text("reached")))
	w.exchange(must(w.direct("10.0.0.5:80"))(t), "GET / HTTP/1.1\r\nHost: file.test\r\n\r\n").want(http.StatusOK, "reached")
	if _, err := w.direct("10.0.0.6:80"); !errors.Is(err, syscall.EACCES) {
		t.Errorf("its neighbour: %v", err)
	}
}

func TestALocalPortOpensThatPortOnly(t *testing.T) {
	eachWay(t, func(t *testing.T, way way) {
		w := newWorld(t, networkSettings(`"allowLocalPorts": [7]`))
		w.place("127.0.0.1", 7, nettest.TCP(t, nettest.Echo))
		w.place("127.0.0.1", 8, nettest.TCP(t, nettest.Echo))
		for _, host := range []string{"localhost", "127.0.0.1"} {
			wantEcho(t, must(way.open(w, host+":7"))(t), "x\n")
			_, err := way.open(w, host+":8")
			wantError(t, err)
		}
		wantList(t, "dials", w.dialled.All(), "127.0.0.1:7", "127.0.0.1:7")
	})
}

func TestTheDaemonIsNeverReachable(t *testing.T) {
	eachWay(t, func(t *testing.T, way way) {
		addresses := []string{"127.0.0.1", "127.0.0.2", "::1", ownPublicIP}
		hosts := append([]string{"localhost", "a.test"}, addresses...)
		w := newWorld(t, allowing(hosts...))
		w.resolve("a.test", "127.0.0.1")
		for _, address := range addresses {
			w.place(address, 7, nettest.TCP(t, nettest.Echo))
		}
		for _, host := range hosts {
			wantEcho(t, must(way.open(w, net.JoinHostPort(host, "7")))(t), "x\n")
		}
		for _, state := range []string{`{"url": "http://127.0.0.1:7", "token": "x", "pid": 1}`, "cut sho"} {
			w.write(filepath.Join(w.config.Policy.DataDir(), "daemon.json"), state)
			for _, host := range hosts {
				_, err := way.open(w, net.JoinHostPort(host, "7"))
				wantError(t, err)
				w.wantLast(Denied)
			}
		}
	})
}

func TestADeadServerIsABadGatewayAndNoRefusal(t *testing.T) {
	w := newWorld(t, allowing("dead.test", "unknown.test", "127.0.0.1"))
	w.resolve("dead.test", publicIP)
	w.get("http://dead.test/").want(http.StatusBadGateway, "cannot reach dead.test:80", "refused")
	w.get("http://unknown.test/").want(http.StatusBadGateway, "no such host")
	_, err := w.connect("dead.test:443")
	wantError(t, err, "502")
	_, err = w.socks("dead.test:443")
	wantError(t, err, "connection refused")
	if _, err = w.direct("127.0.0.1:7"); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("a dead local port: %v", err)
	}
	if _, err = must(w.direct("dead.test:7"))(t).Read(make([]byte, 1)); !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("a dead remote port: %v", err)
	}
	for _, c := range w.log.All() {
		if c.Blocked != "" || c.Err == nil {
			t.Errorf("logged %+v", c)
		}
	}
}

func TestEachRequestOnAProxyConnectionIsJudged(t *testing.T) {
	w := newWorld(t, allowing("a.test", "b.test"))
	w.site("a.test", publicIP, nettest.Text("from a"))
	w.site("b.test", otherPublicIP, nettest.Text("from b"))
	conn := w.dialProxyPort()
	get := func(host string) answer {
		return w.exchange(conn, fmt.Sprintf("GET http://%s/ HTTP/1.1\r\nHost: %[1]s\r\n\r\n", host))
	}
	get("a.test").want(http.StatusOK, "from a")
	get("a.test").want(http.StatusOK, "from a")
	get("b.test").want(http.StatusOK, "from b")
	get("c.test").wantBlocked(NotAllowed)
	wantList(t, "dials", w.dialled.All(), publicIP+":80", otherPublicIP+":80")
}
