package supervisor

import "golang.org/x/sys/unix"

// An ipcObject is a System V object that the run made in the host's namespace.
type ipcObject struct {
	// control is the call that removes it, which also tells the three kinds apart.
	control uintptr
	id      int
}

func (s *Supervisor) dispatchIPC(c *call) (reply, bool) {
	switch c.number {
	case unix.SYS_SHMGET:
		return s.getIPCObject(c, unix.SYS_SHMCTL, 2), true
	case unix.SYS_SEMGET:
		return s.getIPCObject(c, unix.SYS_SEMCTL, 2), true
	case unix.SYS_MSGGET:
		return s.getIPCObject(c, unix.SYS_MSGCTL, 1), true
	case unix.SYS_SHMAT, unix.SYS_SHMCTL:
		return s.useIPCObject(c, unix.SYS_SHMCTL), true
	case unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL:
		return s.useIPCObject(c, unix.SYS_SEMCTL), true
	case unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL:
		return s.useIPCObject(c, unix.SYS_MSGCTL), true
	case unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK:
		return s.refuse("POSIX message queues without namespaces", unix.EACCES, ""), true
	}
	return reply{}, false
}

func (s *Supervisor) getIPCObject(c *call, control uintptr, flagsAt int) reply {
	get := func(flags int) (int, unix.Errno) {
		args := c.args
		args[flagsAt] = uint64(flags)
		id, _, errno := unix.Syscall(uintptr(c.number), uintptr(args[0]), uintptr(args[1]), uintptr(args[2]))
		return int(id), errno
	}
	flags := c.int(flagsAt)
	if c.int(0) == unix.IPC_PRIVATE || flags&unix.IPC_CREAT != 0 {
		id, errno := get(flags | unix.IPC_EXCL)
		if errno == 0 {
			put(&s.ipc, ipcObject{control, id}, struct{}{})
			return result(id, nil)
		}
		if errno != unix.EEXIST || flags&unix.IPC_EXCL != 0 {
			return outcome(errno)
		}
	}
	id, errno := get(flags &^ unix.IPC_CREAT)
	if errno != 0 {
		return outcome(errno)
	}
	if _, ours := s.ipc[ipcObject{control, id}]; !ours {
		return s.refuseQuietly("System V objects of other processes", unix.EACCES)
	}
	return result(id, nil)
}

func (s *Supervisor) useIPCObject(c *call, control uintptr) reply {
	if _, ours := s.ipc[ipcObject{control, c.int(0)}]; ours {
		return proceed
	}
	// As in a namespace, where it would not exist.
	return s.refuseQuietly("System V objects of other processes", unix.EINVAL)
}

// removeIPCObjects does what the end of a namespace would. IPC_RMID is 0, so
// it does not matter in which argument each call expects it.
func (s *Supervisor) removeIPCObjects() {
	for object := range s.ipc {
		_, _, _ = unix.Syscall(object.control, uintptr(object.id), unix.IPC_RMID, unix.IPC_RMID)
	}
}
