package proctree

import (
	"bytes"

	"golang.org/x/sys/unix"
)

// Process states, from <sys/proc.h>.
const (
	stateStopped = 4
	stateZombie  = 5
)

// Lookup describes one process, if it exists.
func Lookup(pid int) (Entry, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Entry{}, false
	}
	return entryOf(info), true
}

// Table lists every process that is visible.
func Table() []Entry {
	infos, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	table := make([]Entry, len(infos))
	for i := range infos {
		table[i] = entryOf(&infos[i])
	}
	return table
}

func entryOf(info *unix.KinfoProc) Entry {
	return Entry{
		PID: int(info.Proc.P_pid), Parent: int(info.Eproc.Ppid), Group: int(info.Eproc.Pgid),
		Name:    unix.ByteSliceToString(info.Proc.P_comm[:]),
		Stopped: info.Proc.P_stat == stateStopped, Zombie: info.Proc.P_stat == stateZombie,
	}
}

// HasVariable reports whether a process started with the entry NAME=VALUE in
// its environment.
func HasVariable(pid int, entry string) bool {
	arguments, _ := unix.SysctlRaw("kern.procargs2", pid)
	return bytes.Contains(arguments, []byte("\x00"+entry+"\x00"))
}
