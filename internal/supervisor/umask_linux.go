package supervisor

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/proctree"
)

// umasks applies the caller's umask to what we create for it. Ours is shared
// with every other thread of jail, and can't be changed.
type umasks struct {
	ours    uint32
	isKnown bool
	// differ is set once any process of the run has chosen another umask.
	differ bool

	// The last answer is kept for less time than a pid takes to come round.
	lastTID  int
	lastMask uint32
	lastRead time.Time
}

const umaskLifetime = 100 * time.Millisecond

func readUmask(tid int) (mask uint32, singleThreaded bool) {
	status, _ := proctree.ReadStatus(tid)
	value, ok := status.Number("Umask", 8)
	if !ok {
		return 0o077, false
	}
	threads, _ := status.Number("Threads", 10)
	return uint32(value), threads == 1
}

func (u *umasks) changing(mask uint32) {
	if !u.isKnown {
		u.ours, _ = readUmask(unix.Gettid())
		u.isKnown = true
	}
	u.differ = u.differ || mask&0o777 != u.ours
	u.lastTID = 0
}

func (u *umasks) of(tid int) uint32 {
	if tid == u.lastTID && time.Since(u.lastRead) < umaskLifetime {
		return u.lastMask
	}
	mask, singleThreaded := readUmask(tid)
	// Another thread's change could still be on its way through the kernel.
	if singleThreaded {
		u.lastTID, u.lastMask, u.lastRead = tid, mask, time.Now()
	}
	return mask
}

// A creationMode is what to ask of the kernel, and whether our own umask will
// take away bits that must be put back.
type creationMode struct {
	request uint32
	exact   bool
}

func (u *umasks) modeFor(c *call, dir int, mode uint32) creationMode {
	if !u.differ {
		return creationMode{request: mode}
	}
	wanted := mode &^ u.of(c.tid())
	if wanted == mode&^u.ours || hasDefaultACL(dir) {
		return creationMode{request: mode}
	}
	return creationMode{request: wanted, exact: wanted&u.ours != 0}
}

// hasDefaultACL reports whether the kernel ignores the umask in a folder.
func hasDefaultACL(dir int) bool {
	_, err := unix.Getxattr(ownPath(dir), "system.posix_acl_default", nil)
	return err == nil
}

// fixFile completes the creation of an open file, and passes on its error.
func (m creationMode) fixFile(fd int, err error) error {
	if err == nil && m.exact {
		_ = unix.Fchmod(fd, m.request) // Some file systems have no modes.
	}
	return err
}

// fixName completes the creation of a folder or special file.
func (m creationMode) fixName(p *place, err error) error {
	if err != nil || !m.exact {
		return err
	}
	p.inspect()
	if !p.is(unix.S_IFLNK) && p.hold() == nil {
		_ = unix.Chmod(ownPath(p.fd), p.stat.Mode&permissionBits|m.request&0o777)
	}
	return nil
}
