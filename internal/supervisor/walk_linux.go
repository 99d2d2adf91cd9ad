package supervisor

import (
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/subtree"
)

// maxSymlinks is the kernel's own limit.
const maxSymlinks = 40

// A walker resolves a path one component at a time. The kernel can't do it for
// us, since it would take /proc/self to mean jail.
type walker struct {
	*Supervisor
	call *call
	root int

	// dir is where the walk stands.
	dir      int
	symlinks int
}

func (w *walker) walk(dirFD int, text string, last lookup) (*place, error) {
	w.dir = -1
	defer func() { closeFD(w.dir) }()
	if text[0] != '/' {
		if err := w.moveTo(w.openTheirs(w.call, dirFD)); err != nil {
			return nil, err
		}
	}
	for {
		dir, name := splitLast(text)
		if err := w.descend(dir); err != nil {
			return nil, err
		}
		bare := strings.TrimSuffix(name, "/")
		if bare == ".." && w.atRoot() {
			name = "."
		}
		if !last.follows(name) || !w.isSymlink(bare) {
			return w.arrive(name)
		}
		target, err := w.follow(bare)
		if err != nil {
			return nil, err
		}
		if target == "" && name == bare {
			fd := w.dir
			w.dir = -1
			return w.placeOf(fd)
		}
		if target == "" {
			target = "."
		}
		text = target + name[len(bare):]
	}
}

func (w *walker) moveTo(fd int, err error) error {
	if err == nil {
		closeFD(w.dir)
		w.dir = fd
	}
	return err
}

// descend walks a path whose every component must be a folder.
func (w *walker) descend(dirs string) error {
	if strings.HasPrefix(dirs, "/") {
		if err := w.moveTo(unix.FcntlInt(uintptr(w.root), unix.F_DUPFD_CLOEXEC, 0)); err != nil {
			return err
		}
	}
	for name := range strings.SplitSeq(dirs, "/") {
		if name == "" || name == ".." && w.atRoot() {
			continue
		}
		err := w.moveTo(unix.Openat(w.dir, name, pathOnly|unix.O_NOFOLLOW|unix.O_DIRECTORY, 0))
		if err != nil && w.isSymlink(name) {
			var target string
			if target, err = w.follow(name); err == nil {
				err = w.descend(target)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) atRoot() bool {
	here, _ := identifyFD(w.dir)
	root, _ := identifyFD(w.root)
	return here == root
}

func (w *walker) isSymlink(name string) bool {
	p := place{fd: w.dir, name: name}
	p.inspect()
	return p.is(unix.S_IFLNK)
}

// follow returns a symlink's text. For a link of /proc that leads straight to
// a file, it moves there and returns "".
func (w *walker) follow(name string) (string, error) {
	if w.symlinks++; w.symlinks > maxSymlinks {
		return "", unix.ELOOP
	}
	if !isProcfs(w.dir) {
		if w.plantedByAnother(name) {
			return "", unix.EACCES
		}
		return w.view.readlink(w.dir, name)
	}
	dir, err := w.view.pathOf(w.dir)
	if err != nil {
		return "", err
	}
	pid, ofProcess := procOwner(dir)
	switch {
	case dir == "/proc" && (name == "self" || name == "thread-self"):
		return w.selfLink(w.call, name)
	case !ofProcess && subtree.Within(dir, "/proc"):
		return w.view.readlink(w.dir, name)
	case !ofProcess || !w.isMember(pid):
		return "", unix.EACCES
	}
	return "", w.moveTo(unix.Openat(w.dir, name, pathOnly, 0))
}

// plantedByAnother is the kernel's protected_symlinks rule for folders like /tmp.
func (w *walker) plantedByAnother(name string) bool {
	dir, link := place{fd: w.dir}, place{fd: w.dir, name: name}
	dir.inspect()
	const shared = unix.S_ISVTX | unix.S_IWOTH
	if dir.stat.Mode&shared != shared {
		return false
	}
	link.inspect()
	return link.stat.Uid != dir.stat.Uid && int(link.stat.Uid) != os.Geteuid()
}

// arrive names the last component, in the host's own mount where it can.
func (w *walker) arrive(name string) (*place, error) {
	dir, err := w.view.pathOf(w.dir)
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(dir, "/") {
		return nil, unix.ENOTDIR
	}
	p := &place{fd: w.dir, name: name, path: path.Join(dir, name)}
	w.dir = -1
	if w.Namespaces {
		w.preferHostMount(p, dir)
	}
	p.inspect()
	return p.inSearchableFolder()
}

func (s *Supervisor) preferHostMount(p *place, at string) {
	fd, err := openExactly(s.rootFor(p.path), "."+at, pathOnly|unix.O_NOFOLLOW, 0)
	if err != nil {
		return
	}
	theirs, _ := identifyFD(p.fd)
	if ours, _ := identifyFD(fd); ours == theirs {
		p.fd, fd = fd, p.fd
	}
	closeFD(fd)
}
