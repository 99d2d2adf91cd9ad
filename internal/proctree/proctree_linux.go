package proctree

import (
	"bytes"
	"os"
	"strconv"
	"strings"
)

// Lookup describes one process, if it exists.
func Lookup(pid int) (Entry, bool) {
	stat, err := readProc(pid, "stat")
	if err != nil {
		return Entry{}, false
	}
	return parseStat(pid, string(stat))
}

func parseStat(pid int, stat string) (Entry, bool) {
	// The name may itself hold spaces and parentheses.
	opening, closing := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	if opening < 0 || closing < opening {
		return Entry{}, false
	}
	fields := strings.Fields(stat[closing+1:])
	if len(fields) < 3 {
		return Entry{}, false
	}
	parent, _ := strconv.Atoi(fields[1])
	group, _ := strconv.Atoi(fields[2])
	return Entry{
		PID: pid, Parent: parent, Group: group, Name: stat[opening+1 : closing],
		Stopped: fields[0] == "T", Zombie: fields[0] == "Z",
	}, true
}

// Table lists every process that is visible.
func Table() []Entry {
	names, _ := os.ReadDir("/proc")
	var table []Entry
	for _, name := range names {
		if pid, err := strconv.Atoi(name.Name()); err == nil {
			if entry, ok := Lookup(pid); ok {
				table = append(table, entry)
			}
		}
	}
	return table
}

// HasVariable reports whether a process started with the entry NAME=VALUE in
// its environment.
func HasVariable(pid int, entry string) bool {
	environ, _ := readProc(pid, "environ")
	return bytes.Contains(environ, []byte(entry+"\x00"))
}

func readProc(pid int, name string) ([]byte, error) {
	return os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name)
}
