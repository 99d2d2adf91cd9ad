package landlock

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// mapIDs gives the run the caller's own ids. Root gets every id, so that it
// still sees who owns each file.
func mapIDs(pid int) error {
	dir := "/proc/" + strconv.Itoa(pid) + "/"
	write := func(file string, own int) error {
		if os.Geteuid() == 0 && writeOnce(dir+file, everyID(file)) == nil {
			return nil
		}
		if file == "gid_map" {
			if err := writeOnce(dir+"setgroups", "deny"); err != nil {
				return err
			}
		}
		return writeOnce(dir+file, fmt.Sprintf("%d %d 1", own, own))
	}
	if err := errors.Join(write("uid_map", os.Geteuid()), write("gid_map", os.Getegid())); err != nil {
		return fmt.Errorf("map ids into the user namespace: %w", err)
	}
	return nil
}

func everyID(file string) string {
	ours, _ := os.ReadFile("/proc/self/" + file)
	var identity strings.Builder
	for line := range strings.Lines(string(ours)) {
		if fields := strings.Fields(line); len(fields) == 3 {
			identity.WriteString(fields[0] + " " + fields[0] + " " + fields[2] + "\n")
		}
	}
	return identity.String()
}

func writeOnce(file, text string) error {
	fd, err := unix.Open(file, unix.O_WRONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	_, err = unix.Write(fd, []byte(text))
	return err
}
