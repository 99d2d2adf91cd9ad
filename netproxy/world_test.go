package netproxy

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/net/proxy"

	"github.com/jail-sandbox/jail/internal/machine"
	"github.com/jail-sandbox/jail/internal/nettest"
	"github.com/jail-sandbox/jail/profiles"
)

// Addresses of the made-up internet. No packet is ever sent to them.
const (
	publicIP      = "93.184.216.34"
	otherPublicIP = "93.184.216.35"
	ownPublicIP   = "93.184.216.99"
)

// A world is a server with a made-up internet behind it: its resolver is a map,
// and its dialer reaches only the test's own listeners.
type world struct {
	*Server
	t         testing.TB
	home      string
	authority nettest.Authority
	proxyURL  *url.URL
	network   machine.Network

	answers   sync.Map // name → []netip.Addr
	listeners sync.Map // address:port → port on loopback
	lookedUp  nettest.Journal[string]
	dialled   nettest.Journal[string]
	outgoing  nettest.Journal[net.Conn]
	log       nettest.Journal[Connection]
}

// allowing gives the settings for an allowlist.
func allowing(entries ...string) string {
	return networkSettings(`"allowedDomains": ` + jsonList(entries...))
}

func networkSettings(members string) string { return `{"sandbox": {"network": {` + members + `}}}` }

func jsonList(entries ...string) string {
	return strings.ReplaceAll(fmt.Sprintf("%q", entries), `" "`, `", "`)
}

// newWorld takes the user's settings. The world's authority is among the CA files.
func newWorld(t testing.TB, settings string, adjust ...func(*Config)) *world {
	t.Helper()
	w := &world{t: t, home: t.TempDir(), authority: nettest.NewAuthority(t)}
	w.network = machine.Network{Addresses: []netip.Addr{netip.MustParseAddr(ownPublicIP)}, Dots: 1, Name: "this-machine"}
	w.write(".config/jail/settings.json", settings)
	config := Config{Policy: w.loadPolicy(), Resolver: w, Dialer: w, Observe: w.log.Add}
	for _, change := range adjust {
		change(&config)
	}
	w.Server = New(config)
	w.machine = func() *machine.Network { return &w.network }
	t.Cleanup(w.end)
	listener, _ := nettest.Listen(t)
	nettest.Accept(listener, w.ServeProxy)
	w.proxyURL = &url.URL{Scheme: "http", Host: listener.Addr().String()}
	return w
}

func (w *world) loadPolicy() *profiles.Policy {
	options := profiles.Options{
		Dir:     filepath.Dir(w.write("work/README", "")),
		Environ: []string{"HOME=" + w.home}, ManagedFile: filepath.Join(w.home, "managed.json"),
	}
	options.Flags.Sandbox.Network.CAFiles = []string{w.write("ca.pem", w.authority.PEM())}
	return must(profiles.Load(options))(w.t)
}

func withEnviron(entries ...string) func(*Config) {
	return func(config *Config) { config.Environ = entries }
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func (w *world) write(name, content string) string {
	w.t.Helper()
	if !filepath.IsAbs(name) {
		name = filepath.Join(w.home, name)
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)); err != nil {
		w.t.Fatal(err)
	}
	return name
}

func (w *world) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	w.lookedUp.Add(host)
	if addresses, ok := w.answers.Load(strings.TrimSuffix(host, ".")); ok {
		return addresses.([]netip.Addr), nil
	}
	return nil, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
}

func (w *world) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	w.dialled.Add(address)
	port, ok := w.listeners.Load(address)
	if !ok {
		return nil, syscall.ECONNREFUSED
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, fmt.Sprint("127.0.0.1:", port))
	if err == nil {
		w.outgoing.Add(conn)
	}
	return conn, err
}

func (w *world) resolve(name string, addresses ...string) {
	var parsed []netip.Addr
	for _, address := range addresses {
		parsed = append(parsed, netip.MustParseAddr(address))
	}
	w.answers.Store(name, parsed)
}

// place puts a listener of the test at an address of the made-up internet.
func (w *world) place(address string, port int, listener uint16) {
	w.listeners.Store(net.JoinHostPort(address, fmt.Sprint(port)), listener)
}

// site serves a handler under a name, on ports 80 and 443.
func (w *world) site(name, address string, handler http.HandlerFunc) {
	w.resolve(name, address)
	w.place(address, 80, nettest.HTTP(w.t, handler))
	w.place(address, 443, w.authority.HTTPS(w.t, handler))
}

// service serves raw TCP under a name.
func (w *world) service(name string, port int, serve func(net.Conn)) {
	w.resolve(name, publicIP)
	w.place(publicIP, port, nettest.TCP(w.t, serve))
}

func (w *world) patient(conn net.Conn) *net.TCPConn {
	w.t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(nettest.Patience))
	return conn.(*net.TCPConn)
}

func (w *world) dialProxyPort() *net.TCPConn {
	w.t.Helper()
	return w.patient(must(net.Dial("tcp", w.proxyURL.Host))(w.t))
}

// send writes raw bytes to the proxy port, and reads one answer.
func (w *world) send(request string) answer {
	w.t.Helper()
	return w.exchange(w.dialProxyPort(), request)
}

func (w *world) exchange(conn net.Conn, request string) answer {
	w.t.Helper()
	go func() { _, _ = io.WriteString(conn, request) }()
	return w.read(http.ReadResponse(bufio.NewReader(conn), nil))
}

// A way is how a client gets a stream to host:port.
type way struct {
	via  Via
	open func(w *world, target string) (*net.TCPConn, error)
}

var ways = []way{{ViaConnect, (*world).connect}, {ViaSOCKS, (*world).socks}, {ViaDirect, (*world).direct}}

func eachWay(t *testing.T, test func(*testing.T, way)) {
	for _, way := range ways {
		t.Run(string(way.via), func(t *testing.T) {
			t.Parallel()
			test(t, way)
		})
	}
}

func (w *world) connect(target string) (*net.TCPConn, error) {
	conn := w.dialProxyPort()
	fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: proxy\r\n\r\n", target)
	// Nothing after the head may be read.
	var head []byte
	for next := []byte{0}; !strings.HasSuffix(string(head), "\r\n\r\n"); head = append(head, next[0]) {
		if _, err := conn.Read(next); err != nil {
			return nil, err
		}
	}
	if !strings.HasPrefix(string(head), "HTTP/1.1 200 ") {
		body, _ := io.ReadAll(conn)
		return nil, errors.New(string(head) + string(body))
	}
	return conn, nil
}

type openConn struct{ net.Conn }

func (o openConn) Dial(_, _ string) (net.Conn, error) { return o.Conn, nil }

func (w *world) socks(target string) (*net.TCPConn, error) { return w.socksAs(nil, target) }

func (w *world) socksAs(auth *proxy.Auth, target string) (*net.TCPConn, error) {
	conn := w.dialProxyPort()
	_, err := must(proxy.SOCKS5("tcp", w.proxyURL.Host, auth, openConn{conn}))(w.t).Dial("tcp", target)
	return conn, err
}

// direct does what a back end does for a program that knows of no proxy.
func (w *world) direct(target string) (*net.TCPConn, error) {
	host, port, _ := net.SplitHostPort(target)
	address, err := netip.ParseAddr(host)
	if err != nil {
		if address = w.lookUpInside(host); !address.IsValid() {
			return nil, errors.New("no such host")
		}
	}
	serve, err := w.Admit(context.Background(), netip.MustParseAddrPort(net.JoinHostPort(address.String(), port)))
	if err != nil {
		return nil, err
	}
	listener, _ := nettest.Listen(w.t)
	conn := must(net.Dial("tcp", listener.Addr().String()))(w.t)
	nettest.Accept(listener, serve)
	return w.patient(conn), nil
}

// lookUpInside returns the zero address for a name that does not exist.
func (w *world) lookUpInside(name string) netip.Addr {
	question := dnsmessage.Question{Name: dnsmessage.MustNewName(strings.TrimSuffix(name, ".") + "."), Type: dnsmessage.TypeA, Class: dnsmessage.ClassINET}
	message := dnsmessage.Message{Questions: []dnsmessage.Question{question}}
	if err := message.Unpack(w.AnswerDNS(context.Background(), must(message.Pack())(w.t))); err != nil {
		w.t.Fatal(err)
	}
	if len(message.Answers) == 0 {
		return netip.Addr{}
	}
	return netip.AddrFrom4(message.Answers[0].Body.(*dnsmessage.AResource).A)
}

// transport trusts what a sandboxed command would, and uses the proxy variables.
func (w *world) transport() *http.Transport {
	roots := x509.NewCertPool()
	for _, certificate := range must(w.Authorities())(w.t) {
		roots.AddCert(certificate)
	}
	transport := &http.Transport{Proxy: http.ProxyURL(w.proxyURL), TLSClientConfig: &tls.Config{RootCAs: roots}, DisableCompression: true}
	transport.ResponseHeaderTimeout = nettest.Patience
	w.t.Cleanup(transport.CloseIdleConnections)
	return transport
}

// transportBy speaks one version of HTTP through a way's streams.
func (w *world) transportBy(way way, version int) *http.Transport {
	transport := w.transport()
	transport.Proxy = nil
	transport.DialContext = func(_ context.Context, _, target string) (net.Conn, error) { return way.open(w, target) }
	transport.Protocols = new(http.Protocols)
	transport.Protocols.SetHTTP1(version == 1)
	transport.Protocols.SetHTTP2(version == 2)
	transport.Protocols.SetUnencryptedHTTP2(version == 2)
	return transport
}

func (w *world) request(method, target string, header ...string) *http.Request {
	request := must(http.NewRequestWithContext(w.t.Context(), method, target, nil))(w.t)
	for pair := range slices.Chunk(header, 2) {
		request.Header.Add(pair[0], pair[1])
	}
	return request
}

// get takes header names and values in turn.
func (w *world) get(target string, header ...string) answer {
	w.t.Helper()
	return w.do(w.transport(), w.request(http.MethodGet, target, header...))
}

func (w *world) do(transport http.RoundTripper, request *http.Request) answer {
	w.t.Helper()
	return w.read(transport.RoundTrip(request))
}

// An answer is a whole response.
type answer struct {
	t               testing.TB
	status          int
	header, trailer http.Header
	body            string
}

func (w *world) read(response *http.Response, err error) answer {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("%v\nlog: %+v", err, w.log.All())
	}
	defer response.Body.Close()
	body := must(io.ReadAll(response.Body))(w.t)
	return answer{w.t, response.StatusCode, response.Header, response.Trailer, string(body)}
}

func (a answer) want(status int, texts ...string) answer {
	a.t.Helper()
	if a.status != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(a.body, text) }) {
		a.t.Errorf("got %d %q, want %d with %q", a.status, a.body, status, texts)
	}
	return a
}

func (a answer) wantBlocked(reason Reason, texts ...string) {
	a.t.Helper()
	a.want(http.StatusForbidden, texts...)
	if got := a.header.Get("X-Jail-Blocked"); got != string(reason) || !strings.HasPrefix(a.body, "Blocked by jail network policy:") {
		a.t.Errorf("blocked as %q with %q, want %q", got, a.body, reason)
	}
}

// wantLast checks the latest decision. An empty reason means allowed.
func (w *world) wantLast(reason Reason) Connection {
	w.t.Helper()
	log := w.log.All()
	if len(log) == 0 || log[len(log)-1].Blocked != reason {
		w.t.Fatalf("want a last decision of %q in %+v", reason, log)
	}
	return log[len(log)-1]
}

func wantList(t testing.TB, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func wantRead(t testing.TB, stream io.Reader, want string) {
	t.Helper()
	got := make([]byte, len(want))
	if n, err := io.ReadFull(stream, got); string(got) != want {
		t.Fatalf("read %.200q (%v), want %.200q", got[:n], err, want)
	}
}

func wantEcho(t testing.TB, conn io.ReadWriter, text string) {
	t.Helper()
	must(io.WriteString(conn, text))(t)
	wantRead(t, conn, text)
}

func wantError(t testing.TB, err error, texts ...string) {
	t.Helper()
	if err == nil || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(err.Error(), text) }) {
		t.Errorf("got error %v, want one with %q", err, texts)
	}
}

func wantSetupError(t testing.TB, c Connection) {
	t.Helper()
	if !errors.Is(c.Err, ErrSetup) {
		t.Errorf("the user is not told of %+v", c)
	}
}
