package filetool

import "golang.org/x/sys/unix"

const searchOnly = unix.O_PATH

// checkOpened refuses /proc, wherever it is mounted: it would show this
// process's unscrubbed environment and its memory.
func checkOpened(fd int, _ string) error {
	var filesystem unix.Statfs_t
	if err := unix.Fstatfs(fd, &filesystem); err != nil {
		return err
	}
	if filesystem.Type == unix.PROC_SUPER_MAGIC {
		return errKernelFile
	}
	return nil
}
