// Package fileid reads a file's identity and owner from its status.
package fileid

// An ID is the same for all hard links to one file.
type ID struct{ Device, Inode uint64 }

// Owner is the user and group of a file.
type Owner struct{ UID, GID int }
