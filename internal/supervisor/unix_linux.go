package supervisor

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/protect"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/internal/spawn"
	"github.com/jail-sandbox/jail/internal/subtree"
)

// unixNames are the names that the run has bound.
type unixNames struct {
	// paths only predict the kernel's answer, where it is the kernel that judges.
	paths map[string]struct{}
	// files are held open, so that no other socket can get their identity.
	files map[fileID]int
	// abstract maps a name to its socket's inode.
	abstract map[string]uint64
}

func (n *unixNames) close() {
	for _, fd := range n.files {
		closeFD(fd)
	}
}

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

func (k *sockets) renamed(from, to *place) {
	if _, ok := k.unixNames.paths[from.path]; ok {
		k.unixNames.paths[to.path] = struct{}{}
	}
}

func (s *Supervisor) isForeignSocket(p *place) bool {
	if !p.is(unix.S_IFSOCK) {
		return false
	}
	_, predicted := s.sockets.unixNames.paths[p.path]
	_, held := s.sockets.unixNames.files[idOf(&p.stat)]
	return !predicted && !held && !s.inPrivateMount(p)
}

// inPrivateMount reports whether only the run can have made what is at a place.
func (s *Supervisor) inPrivateMount(p *place) bool {
	for _, dir := range s.PrivateDirs {
		if subtree.Within(p.path, dir) {
			var top unix.Stat_t
			here, _ := identifyFD(p.fd)
			return unix.Fstatat(s.view.runRoot, "."+dir, &top, 0) == nil && top.Dev == here.device
		}
	}
	return false
}

// unixSocket turns a datagram socket, which could send anywhere through
// sendmsg, into the nearest kind that must connect first.
func (s *Supervisor) unixSocket(kind, protocol int) reply {
	isDatagram := kind&socketKindMask == unix.SOCK_DGRAM || kind&socketKindMask == unix.SOCK_RAW
	if s.kernelGuardsSockets() || !isDatagram && canBorrow() {
		return proceed
	}
	if isDatagram {
		kind = kind&^socketKindMask | unix.SOCK_SEQPACKET
	}
	fd, err := s.loopback.Socket(unix.AF_UNIX, kind, protocol)
	return s.giveSocket(fd, kind, err)
}

func (s *Supervisor) datagramPair(c *call) reply {
	if s.kernelGuardsSockets() {
		return proceed
	}
	var theirs [2]int32
	if err := c.write(c.args[3], spawn.BytesOf(&theirs)); err != nil {
		return outcome(err)
	}
	pair, err := unix.Socketpair(c.int(0), c.int(1)&^socketKindMask|unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, c.int(2))
	if err != nil {
		return outcome(err)
	}
	defer closeFD(pair[0])
	defer closeFD(pair[1])
	for i, fd := range pair {
		number, err := c.addFile(fd, 0, 0, c.int(1)&unix.SOCK_CLOEXEC != 0)
		if err != nil {
			return outcome(err)
		}
		theirs[i] = int32(number)
	}
	return outcome(c.write(c.args[3], spawn.BytesOf(&theirs)))
}

func (s *Supervisor) bindUnix(c *call, address sockaddr) reply {
	if address.unixPath() == "" {
		return s.bindAbstract(c, address)
	}
	p, err := s.locate(c, unix.AT_FDCWD, address.unixPath(), theName)
	if err != nil {
		return outcome(err)
	}
	defer p.close()
	if p.missing == nil {
		return outcome(unix.EADDRINUSE)
	}
	change := protect.Change{Op: protect.Special, Path: p.path}
	if !s.kernelGuardsSockets() && !s.inPrivateMount(p) {
		return outcome(s.apply(change, func() error { return s.bindPath(c, p) }))
	}
	if err := s.apply(change, p.free); err != nil {
		return outcome(err)
	}
	put(&s.sockets.unixNames.paths, p.path, struct{}{})
	return proceed
}

func (s *Supervisor) bindPath(c *call, p *place) error {
	socket, err := s.borrowSocket(c, c.int(0))
	if err != nil {
		return err
	}
	defer socket.close()
	// Programs read the name back and pass it on, so it must mean the same to them.
	name := p.path
	if len(name) >= len(unix.RawSockaddrUnix{}.Path) || s.rootFor(name) != s.view.hostRoot {
		name = ownPath(p.fd) + "/" + p.name
	}
	if err := unix.Bind(socket.fd, &unix.SockaddrUnix{Name: name}); err != nil {
		return err
	}
	if err := p.inspectAndHold(); err != nil {
		return err
	}
	if s.umasks.differ {
		_ = unix.Chmod(ownPath(p.fd), 0o777&^s.umasks.of(c.tid()))
	}
	s.sockets.unixNames.holdFile(p)
	return nil
}

func (p *place) inspectAndHold() error {
	p.inspect()
	if err := p.hold(); err != nil {
		return err
	}
	p.inspect()
	return p.missing
}

func (n *unixNames) holdFile(p *place) {
	for id, fd := range n.files {
		var stat unix.Stat_t
		if unix.Fstat(fd, &stat) != nil || stat.Nlink == 0 {
			closeFD(fd)
			delete(n.files, id)
		}
	}
	put(&n.files, idOf(&p.stat), p.fd)
	p.fd = -1
}

func (s *Supervisor) bindAbstract(c *call, address sockaddr) reply {
	if s.Namespaces || s.kernelGuardsSockets() {
		return proceed
	}
	socket, err := s.borrowSocket(c, c.int(0))
	if err != nil {
		return outcome(err)
	}
	defer socket.close()
	if err = address.apply(unix.SYS_BIND, socket.fd); err == nil {
		put(&s.sockets.unixNames.abstract, string(address), socket.id.inode)
	}
	return outcome(err)
}

// permitUnix judges a connection to a file, and explains a refusal.
func (s *Supervisor) permitUnix(p *place) error {
	if !s.isForeignSocket(p) {
		return nil
	}
	d := s.spec.Policy.UnixSocket(p.path)
	if d.Allowed {
		return nil
	}
	s.report(sandbox.KindConnect, p.path, d.Rule, d.Fix)
	return unix.EACCES
}

// explainUnix reports what the kernel is about to refuse.
func (s *Supervisor) explainUnix(c *call, address sockaddr) {
	if p, err := s.locate(c, unix.AT_FDCWD, address.unixPath(), theTarget); err == nil {
		_ = s.permitUnix(p)
		p.close()
	}
}

// connectUnix closes socket.
func (s *Supervisor) connectUnix(c *call, socket borrowedSocket, address sockaddr) reply {
	to, file, err := s.routeUnix(c, address)
	if err != nil {
		socket.close()
		return outcome(err)
	}
	return s.connectDirectly(c, socket, to, func() { closeFD(file) })
}

// routeUnix also returns a descriptor, or -1, that the address goes through.
func (s *Supervisor) routeUnix(c *call, address sockaddr) (unix.Sockaddr, int, error) {
	if address.family() != unix.AF_UNIX || len(address) == 2 {
		return nil, -1, unix.EINVAL
	}
	if address.unixPath() == "" {
		if !s.Namespaces && !s.sockets.unixNames.holdsAbstract(address) {
			return nil, -1, unix.ECONNREFUSED
		}
		return &unix.SockaddrUnix{Name: "@" + string(address[3:])}, -1, nil
	}
	p, err := s.locate(c, unix.AT_FDCWD, address.unixPath(), theTarget)
	if err != nil {
		return nil, -1, err
	}
	if err = p.inspectAndHold(); err == nil {
		err = s.permitUnix(p)
	}
	if err != nil {
		p.close()
		return nil, -1, err
	}
	return &unix.SockaddrUnix{Name: ownPath(p.fd)}, p.fd, nil
}

// holdsAbstract reports whether the socket that the run bound still has the name.
func (n *unixNames) holdsAbstract(address sockaddr) bool {
	inode, ok := n.abstract[string(address)]
	if !ok {
		return false
	}
	table, _ := os.ReadFile("/proc/self/net/unix")
	wanted := strconv.FormatUint(inode, 10)
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); len(fields) > 6 && fields[6] == wanted {
			return true
		}
	}
	return false
}
