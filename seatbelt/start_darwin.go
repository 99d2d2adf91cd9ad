package seatbelt

import (
	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/sandbox"
)

func startHere(spec *sandbox.Spec) (sandbox.Process, error) {
	// Never from PATH, which a project can influence.
	return start(spec, system{sandboxExec: "/usr/bin/sandbox-exec", processes: processTable})
}

func processTable() []processInfo {
	const zombie = 5
	entries, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	table := make([]processInfo, 0, len(entries))
	for i := range entries {
		if entry := &entries[i]; entry.Proc.P_stat != zombie {
			table = append(table, processInfo{
				pid:     int(entry.Proc.P_pid),
				parent:  int(entry.Eproc.Ppid),
				group:   int(entry.Eproc.Pgid),
				started: entry.Proc.P_starttime.Nano(),
				name:    unix.ByteSliceToString(entry.Proc.P_comm[:]),
			})
		}
	}
	return table
}
