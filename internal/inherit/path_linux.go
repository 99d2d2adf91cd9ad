package inherit

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	descriptorDir = "/proc/self/fd"
	pathOnly      = unix.O_PATH
)

// pathOf gives a deleted file, such as a here-document, the name that it had.
func pathOf(fd int, stat *unix.Stat_t) (string, error) {
	path, err := os.Readlink(descriptorDir + "/" + strconv.Itoa(fd))
	var named unix.Stat_t
	if unix.Lstat(path, &named) != nil || named.Ino != stat.Ino || named.Dev != stat.Dev {
		path = strings.TrimSuffix(path, " (deleted)")
	}
	return path, err
}
