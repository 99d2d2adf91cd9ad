package proctree

import (
	"bytes"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Lookup describes one process or thread, if it exists.
func Lookup(pid int) (Entry, bool) { return lookup(unix.AT_FDCWD, "/proc/", pid) }

func lookup(root int, proc string, pid int) (Entry, bool) {
	stat, err := readFile(root, proc+strconv.Itoa(pid)+"/stat")
	if err != nil {
		return Entry{}, false
	}
	return parseStat(pid, stat)
}

func parseStat(pid int, stat []byte) (Entry, bool) {
	// The name may itself hold spaces and parentheses.
	opening, closing := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	fields := strings.SplitN(string(stat[closing+1:]), " ", 7)
	if opening < 0 || closing < opening || len(fields) < 7 {
		return Entry{}, false
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(fields[i])
		return n
	}
	return Entry{
		PID: pid, Name: string(stat[opening+1 : closing]), Stopped: fields[1] == "T", Zombie: fields[1] == "Z",
		Parent: number(2), Group: number(3), Session: number(4), Terminal: uint64(number(5)),
	}, true
}

// Table lists every process that is visible.
func Table() []Entry {
	var table []Entry
	for _, pid := range Numbers("/proc") {
		if entry, ok := Lookup(pid); ok {
			table = append(table, entry)
		}
	}
	return table
}

// Below lists the live descendants of a process, parents first.
func Below(ancestor int) []Entry {
	return Descendants(Table(), func(e Entry) bool { return e.Parent == ancestor })
}

// Descends reports whether a process or thread lies below ancestor, going by
// the proc folder under root.
func Descends(root, pid, ancestor int) bool {
	for pid > 0 {
		entry, ok := lookup(root, "proc/", pid)
		if !ok {
			return false
		}
		if pid = entry.Parent; pid == ancestor {
			return true
		}
	}
	return false
}

// HasVariable reports whether a process started with the entry NAME=VALUE in
// its environment.
func HasVariable(pid int, entry string) bool {
	environ, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return bytes.Contains(environ, []byte(entry+"\x00"))
}
