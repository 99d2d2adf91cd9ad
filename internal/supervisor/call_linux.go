package supervisor

import (
	"bytes"
	"errors"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// notification is the kernel's struct seccomp_notif.
type notification struct {
	id    uint64
	pid   uint32
	flags uint32
	invocation
}

// invocation is the kernel's struct seccomp_data.
type invocation struct {
	number int32
	arch   uint32
	ip     uint64
	args   [6]uint64
}

// A call is a system call on which one of the command's threads is waiting.
type call struct {
	notification
	listener int
	scratch  [unix.PathMax]byte
}

func ioctl(fd int, request uintptr, argument unsafe.Pointer) (int, error) {
	for {
		result, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(argument))
		if errno == 0 {
			return int(result), nil
		}
		if errno != unix.EINTR {
			return -1, errno
		}
	}
}

// receive fails if the caller has died since the poll.
func (c *call) receive() bool {
	c.notification = notification{}
	_, err := ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c.notification))
	return err == nil
}

// stillWaiting proves that the caller's pid has not passed to another process.
func (c *call) stillWaiting() bool {
	_, err := ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.id))
	return err == nil
}

func (c *call) tid() int { return int(c.pid) }

// int returns argument n as the C int that the kernel would see.
func (c *call) int(n int) int { return int(int32(c.args[n])) }

// procPath names one of the caller's files, relative to the host's /proc.
func (c *call) procPath(name string) string { return strconv.Itoa(c.tid()) + "/" + name }

// descriptorPath names one of the caller's descriptors, or its current folder.
func (c *call) descriptorPath(fd int) string {
	if fd == unix.AT_FDCWD {
		return c.procPath("cwd")
	}
	return c.procPath("fd/" + strconv.Itoa(fd))
}

type transfer func(pid int, local []unix.Iovec, remote []unix.RemoteIovec, flags uint) (int, error)

func (c *call) copyMemory(move transfer, address uint64, buffer []byte) error {
	if len(buffer) == 0 {
		return nil
	}
	local := [1]unix.Iovec{{Base: &buffer[0]}}
	local[0].SetLen(len(buffer))
	remote := [1]unix.RemoteIovec{{Base: uintptr(address), Len: len(buffer)}}
	n, err := move(c.tid(), local[:], remote[:], 0)
	switch {
	case errors.Is(err, unix.EPERM):
		return unix.EACCES
	case err != nil:
		return err
	case n < len(buffer):
		return unix.EFAULT
	case !c.stillWaiting():
		return unix.ESRCH
	}
	return nil
}

func (c *call) read(address uint64, into []byte) error {
	return c.copyMemory(unix.ProcessVMReadv, address, into)
}

func (c *call) write(address uint64, from []byte) error {
	return c.copyMemory(unix.ProcessVMWritev, address, from)
}

// readString reads a C string in pieces that stay within one page, since the
// page after the string may not be mapped.
func (c *call) readString(address uint64) (string, error) {
	const piece = 512
	for size := 0; size < len(c.scratch); {
		at := address + uint64(size)
		part := c.scratch[size:min(size+piece-int(at%piece), len(c.scratch))]
		if err := c.read(at, part); err != nil {
			return "", err
		}
		if end := bytes.IndexByte(part, 0); end >= 0 {
			return string(c.scratch[:size+end]), nil
		}
		size += len(part)
	}
	return "", unix.ENAMETOOLONG
}
