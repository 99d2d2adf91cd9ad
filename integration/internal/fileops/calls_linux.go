package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func oneOf[T any](w *world, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w *world) name() string { return oneOf(w, "a", "b", "c", "d", "e") }

func (w *world) descriptor() int { return oneOf(w, w.files[:]...) }

func (w *world) dir() int {
	return oneOf(w, unix.AT_FDCWD, unix.AT_FDCWD, unix.AT_FDCWD, w.descriptor())
}

// mode leaves folders readable, since jail refuses to move one that it can't look into.
func (w *world) mode() uint32 {
	return oneOf[uint32](w, 0o777, 0o777, 0o755, 0o755, 0o700, 0o766, 0o500, 0o2765, 0o1777)
}

func (w *world) plainPath() string {
	return oneOf(w, w.name(), w.name(), w.name(), w.name()+"/"+w.name(), w.name()+"/"+w.name(), w.name()+"/"+w.name()+"/"+w.name())
}

func (w *world) path() string {
	path := w.plainPath()
	if w.IntN(3) > 0 {
		return path
	}
	descriptor := strconv.Itoa(w.descriptor())
	return oneOf(w, path+"/", path+"/", path+"//", path+"/.", "./"+path, path+"/..", w.name()+"/../"+path, w.base+"/"+path,
		w.base+"//"+path+"/", "", ".", strings.Repeat("n", 256), "/proc/self/cwd/"+path, "/proc/self/fd/"+descriptor+"/"+path,
		"/dev/fd/"+descriptor+"/"+path)
}

// pathOrLink may also name an open file through /proc, for calls that follow it.
func (w *world) pathOrLink() string {
	if w.IntN(10) == 0 {
		return "/proc/self/fd/" + strconv.Itoa(w.descriptor())
	}
	return w.path()
}

func (w *world) openFlags() int {
	flags := oneOf(w, unix.O_RDONLY, unix.O_WRONLY, unix.O_RDWR) | unix.O_NONBLOCK
	return flags | oneOf(w, 0, 0, unix.O_CREAT, unix.O_CREAT, unix.O_CREAT|unix.O_EXCL, unix.O_CREAT|unix.O_TRUNC,
		unix.O_CREAT|unix.O_NOFOLLOW, unix.O_TRUNC, unix.O_APPEND, unix.O_NOFOLLOW, unix.O_DIRECTORY, unix.O_PATH)
}

func describe(parts ...any) string { return strings.TrimSpace(fmt.Sprintln(parts...)) }

func (w *world) step() (string, error) {
	return oneOf(w, w.open, w.open, w.open, w.open, w.openFolder, w.mkdir, w.mkdir, w.mkdir, w.remove, w.remove, w.remove,
		w.rename, w.rename, w.link, w.symlink, w.special, w.chmod, w.chown, w.times, w.truncate, w.attribute, w.process, w.lockedOut)()
}

// lockedOut makes one call while a file or folder is closed to its owner.
func (w *world) lockedOut() (string, error) {
	name := w.name()
	locked, err := unix.Open(name, unix.O_PATH, 0)
	if err != nil {
		return describe("lock", name), err
	}
	defer unix.Close(locked)
	link := "/proc/self/fd/" + strconv.Itoa(locked)
	if err := unix.Chmod(link, oneOf[uint32](w, 0, 0o600, 0o300)); err != nil {
		return describe("lock", name), err
	}
	call, err := oneOf(w, w.open, w.mkdir, w.remove, w.truncate, w.times)()
	return describe("with", name, "locked:", call, "unlock:", unix.Chmod(link, 0o755)), err
}

func (w *world) open() (string, error) {
	dir, path, flags, mode := w.dir(), w.pathOrLink(), w.openFlags(), w.mode()
	if w.IntN(30) == 0 {
		path, flags = w.path(), unix.O_TMPFILE|unix.O_RDWR
	}
	fd, err := unix.Openat(dir, path, flags, mode)
	call := describe("openat", dir, path, strconv.FormatInt(int64(flags), 8), mode)
	if err != nil {
		return call, err
	}
	status, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	var stat unix.Stat_t
	_ = unix.Fstat(fd, &stat)
	written := 0
	if stat.Mode&unix.S_IFMT == unix.S_IFREG {
		written, _ = unix.Write(fd, []byte("data"))
	}
	w.keep(w.IntN(len(w.files)), fd)
	return describe(call, "flags", status&(unix.O_ACCMODE|unix.O_APPEND|unix.O_NONBLOCK), "mode", stat.Mode, "wrote", written), nil
}

func (w *world) openFolder() (string, error) {
	path := w.path()
	fd, err := unix.Open(path, oneOf(w, unix.O_RDONLY, unix.O_PATH)|unix.O_DIRECTORY, 0)
	w.keep(w.IntN(len(w.files)), fd)
	return describe("opendir", path), err
}

func (w *world) mkdir() (string, error) {
	dir, path, mode := w.dir(), w.path(), w.mode()
	return describe("mkdirat", dir, path, mode), unix.Mkdirat(dir, path, mode)
}

func (w *world) remove() (string, error) {
	dir, path, flags := w.dir(), w.path(), oneOf(w, 0, 0, unix.AT_REMOVEDIR)
	return describe("unlinkat", dir, path, flags), unix.Unlinkat(dir, path, flags)
}

func (w *world) rename() (string, error) {
	fromDir, from, toDir, to := w.dir(), w.path(), w.dir(), w.path()
	flags := oneOf[uint](w, 0, 0, 0, unix.RENAME_NOREPLACE, unix.RENAME_EXCHANGE)
	return describe("renameat2", fromDir, from, toDir, to, flags), unix.Renameat2(fromDir, from, toDir, to, flags)
}

func (w *world) link() (string, error) {
	fromDir, from, toDir, to, flags := w.dir(), w.path(), w.dir(), w.path(), 0
	if w.IntN(2) == 0 {
		from, flags = w.pathOrLink(), unix.AT_SYMLINK_FOLLOW
	}
	return describe("linkat", fromDir, from, toDir, to, flags), unix.Linkat(fromDir, from, toDir, to, flags)
}

func (w *world) symlink() (string, error) {
	target, dir, path := oneOf(w, w.plainPath(), w.plainPath(), w.plainPath()+"/", w.base+"/"+w.name(), ".", ""), w.dir(), w.path()
	return describe("symlinkat", target, dir, path), unix.Symlinkat(target, dir, path)
}

func (w *world) special() (string, error) {
	dir, path, mode := w.dir(), w.path(), w.mode()|oneOf[uint32](w, unix.S_IFIFO, unix.S_IFREG)
	return describe("mknodat", dir, path, mode), unix.Mknodat(dir, path, mode, 0)
}

func (w *world) chmod() (string, error) {
	dir, path, fd, mode := w.dir(), w.pathOrLink(), w.descriptor(), w.mode()
	if w.IntN(3) == 0 {
		return describe("fchmod", fd, mode), unix.Fchmod(fd, mode)
	}
	return describe("fchmodat", dir, path, mode), unix.Fchmodat(dir, path, mode, 0)
}

func (w *world) chown() (string, error) {
	dir, path, fd, user := w.dir(), w.path(), w.descriptor(), oneOf(w, -1, os.Getuid(), 0)
	if w.IntN(3) == 0 {
		return describe("fchown", fd, user), unix.Fchown(fd, user, -1)
	}
	flags := oneOf(w, 0, unix.AT_SYMLINK_NOFOLLOW)
	return describe("fchownat", dir, path, user, flags), unix.Fchownat(dir, path, user, -1, flags)
}

func (w *world) times() (string, error) {
	dir, path, flags := w.dir(), w.path(), oneOf(w, 0, unix.AT_SYMLINK_NOFOLLOW)
	stamp := unix.Timespec{Sec: w.Int64N(1e6), Nsec: oneOf[int64](w, 0, 0, 0, 5, unix.UTIME_NOW, unix.UTIME_OMIT, -1)}
	return describe("utimensat", dir, path, stamp, flags), unix.UtimesNanoAt(dir, path, []unix.Timespec{stamp, stamp}, flags)
}

func (w *world) truncate() (string, error) {
	path, length := w.pathOrLink(), oneOf[int64](w, 0, 2, 100, -1)
	return describe("truncate", path, length), unix.Truncate(path, length)
}

func (w *world) attribute() (string, error) {
	path, name, flags := w.path(), "user."+oneOf(w, "x", "y"), oneOf(w, 0, 0, unix.XATTR_CREATE, unix.XATTR_REPLACE)
	switch w.IntN(4) {
	case 0:
		return describe("removexattr", path, name), unix.Removexattr(path, name)
	case 1:
		return describe("lsetxattr", path, name, flags), unix.Lsetxattr(path, name, []byte("v"), flags)
	}
	return describe("setxattr", path, name, flags), unix.Setxattr(path, name, []byte("v"), flags)
}

func (w *world) process() (string, error) {
	if w.IntN(2) == 0 {
		mask := oneOf(w, 0, 0o002, 0o022, 0o022, 0o077)
		unix.Umask(mask)
		return describe("umask", mask), nil
	}
	path := w.plainPath()
	return describe("chdir", path), unix.Chdir(path)
}
