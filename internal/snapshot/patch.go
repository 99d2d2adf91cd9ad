package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/jail-sandbox/jail/internal/display"
)

// maxPatched is the size of the largest file whose lines are compared.
const maxPatched = 4 << 20

// Patch describes a change of content as a unified diff, or in one line where
// the file is binary or large. A symlink's content is its target.
func (s *Snapshot) Patch(c Change) (patch []byte, err error) {
	if c.Before.Digest == c.Now.Digest {
		return nil, nil
	}
	t, err := openTree(s.workspace, toRead)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, t.close()) }()
	name := display.Escape(c.Name)
	original := s.Original(c)
	if info, _ := t.lstat(c.Name); original.Size() > maxPatched || info != nil && info.Size() > maxPatched {
		return fmt.Appendf(nil, "%s differs, and is larger than %d MiB\n", name, maxPatched>>20), nil
	}
	var now bytes.Buffer
	if _, err := t.observe(c.Name, &now); err != nil {
		return nil, err
	}
	before, err := io.ReadAll(original)
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(before, 0) >= 0 || bytes.IndexByte(now.Bytes(), 0) >= 0 {
		return fmt.Appendf(nil, "Binary file %s differs\n", name), nil
	}
	return diff.Diff(label("a/"+name, c.Before), before, label("b/"+name, c.Now), now.Bytes()), nil
}

func label(name string, state State) string {
	if state.Digest == "" {
		return "/dev/null"
	}
	return name
}
