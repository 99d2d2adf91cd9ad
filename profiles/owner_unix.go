//go:build unix

package profiles

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func canWrite(dir string) bool { return unix.Access(dir+"/.", unix.W_OK) == nil }

// claimFolder makes dir in a shared folder, and reports whether it is ours alone.
func claimFolder(dir string) bool {
	// An error shows in what follows.
	_ = os.Mkdir(dir, 0o700)
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() || info.Mode().Perm() != 0o700 {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid() && canWrite(dir)
}
