package protect

import (
	"io/fs"
	"syscall"

	"github.com/jail-sandbox/jail/internal/sandbox"
)

// Op is a way of changing the file system.
type Op uint8

// The operations that a [Judge] rules on.
const (
	// Create makes a new regular file.
	Create Op = iota
	// Modify writes to or truncates a file that exists.
	Modify
	// Metadata changes a mode, owner, time or extended attribute.
	Metadata
	// Mkdir makes a folder.
	Mkdir
	// Symlink makes a symbolic link whose text is Change.Target.
	Symlink
	// Special makes a FIFO or a socket.
	Special
	// Remove deletes a file or an empty folder.
	Remove
	// Rename moves Change.From to Change.Path. An exchange is two renames.
	Rename
	// Link gives the file at Change.From the further name Change.Path.
	Link
)

// A Change is one write that the command asks for. Its paths are absolute and
// free of symlinks, except for the last component of a name that is made,
// moved or removed.
type Change struct {
	Op     Op
	Path   string
	From   string
	Target string
	// IsDir says that the thing changed, moved or removed is a folder.
	IsDir bool
	// Links is the link count of the file that Modify or Metadata changes.
	Links uint64
	// Chmod marks a Metadata change that sets the permission bits to Mode.
	Chmod bool
	Mode  fs.FileMode
}

// A Ruling says what to do about a [Change]. The zero value means go ahead.
type Ruling struct {
	// Denial refuses the change.
	Denial *sandbox.Denial
	// Routine, with a Denial, is an error that tools expect and work round, so
	// the command gets it and the user need not be told: EXDEV where a copy would
	// be allowed, and ENOTEMPTY for a folder that could not have gone anyway.
	Routine syscall.Errno
	// Stage, for Create and Modify, means that the verdict depends on the
	// content. The command gets a scratch file, and what that holds when it is
	// closed reaches the path only if [Judge.Land] agrees.
	Stage bool
	// Install, for Rename, is the content that was judged. If it is not nil, a
	// fresh file holding exactly these bytes takes the new name and the old
	// name is removed, because the command may still have the old file open.
	Install []byte
}
