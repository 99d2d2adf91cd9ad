//go:build unix

package fileid

import (
	"io/fs"
	"syscall"
)

// Of returns the file's identity.
func Of(info fs.FileInfo) ID {
	stat := info.Sys().(*syscall.Stat_t)
	return ID{uint64(stat.Dev), stat.Ino} //nolint:unconvert // The type differs between systems.
}

// Links returns the number of names that the file has.
func Links(info fs.FileInfo) uint64 {
	return uint64(info.Sys().(*syscall.Stat_t).Nlink) //nolint:unconvert // The type differs between systems.
}

// OwnerOf returns the file's owner.
func OwnerOf(info fs.FileInfo) Owner {
	stat := info.Sys().(*syscall.Stat_t)
	return Owner{int(stat.Uid), int(stat.Gid)}
}
