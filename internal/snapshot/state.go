package snapshot

import (
	"io/fs"
	"time"

	"github.com/jail-sandbox/jail/internal/fileid"
)

// State is what one path holds. The zero value means that it does not exist.
type State struct {
	Exists bool        `json:"exists,omitempty"`
	Mode   fs.FileMode `json:"mode,omitempty"`
	// Digest is the SHA-256 of a regular file's content or a symlink's target.
	Digest   string       `json:"digest,omitempty"`
	Modified time.Time    `json:"modified,omitzero"`
	Owner    fileid.Owner `json:"owner,omitzero"`
	// Shared identifies a regular file that has other names too.
	Shared fileid.ID `json:"shared,omitzero"`
}

// same ignores times, so that a touch is not a change.
func (s State) same(other State) bool {
	return s.Exists == other.Exists && s.Mode == other.Mode && s.Digest == other.Digest
}

func (s State) isDir() bool     { return s.Exists && s.Mode.IsDir() }
func (s State) isRegular() bool { return s.Exists && s.Mode.IsRegular() }
func (s State) isSymlink() bool { return s.Mode&fs.ModeSymlink != 0 }
