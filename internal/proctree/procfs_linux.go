package proctree

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func readFile(dir int, path string) ([]byte, error) {
	fd, err := unix.Openat(dir, path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	// Each of these files comes whole in one read, given the room.
	for buffer := make([]byte, 2048); ; buffer = make([]byte, 4*len(buffer)) {
		if n, err := unix.Pread(fd, buffer, 0); err != nil || n < len(buffer) {
			return buffer[:max(n, 0)], err
		}
	}
}

// Numbers lists the entries of a folder whose names are numbers.
func Numbers(dir string) []int {
	file, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer file.Close()
	names, _ := file.Readdirnames(0) // A process may end at any moment.
	var numbers []int
	for _, name := range names {
		if n, err := strconv.Atoi(name); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// Status is a file of "key:\tvalue" lines.
type Status string

// ReadStatus reads /proc/<tid>/status.
func ReadStatus(tid int) (Status, error) { return readStatus(tid, "/status") }

// ReadDescriptor reads /proc/<pid>/fdinfo/<fd>.
func ReadDescriptor(pid, fd int) (Status, error) { return readStatus(pid, "/fdinfo/"+strconv.Itoa(fd)) }

func readStatus(pid int, file string) (Status, error) {
	text, err := readFile(unix.AT_FDCWD, "/proc/"+strconv.Itoa(pid)+file)
	return Status(text), err
}

// Innermost returns the last value of a line other than the first. For a pid,
// that is its number in the process's own namespace.
func (s Status) Innermost(key string) string {
	_, rest, _ := strings.Cut(string(s), "\n"+key+":")
	line, _, _ := strings.Cut(rest, "\n")
	return line[strings.LastIndexByte(line, '\t')+1:]
}

// Number returns the value of a line as a number in the given base.
func (s Status) Number(key string, base int) (uint64, bool) {
	n, err := strconv.ParseUint(s.Innermost(key), base, 64)
	return n, err == nil
}
