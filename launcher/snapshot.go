package launcher

import (
	"fmt"

	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/internal/snapshot"
	"github.com/jail-sandbox/jail/internal/toolcache"
)

// beginSnapshot copies the workspace first, unless each change will be announced.
func (r *run) beginSnapshot(announced bool) (err error) {
	if !r.Snapshot {
		return nil
	}
	if r.recorder == nil {
		r.recorder, err = snapshot.Begin(r.policy.DataDir(), r.policy.ProjectID(), r.policy.Workspace())
	}
	if err == nil && !announced {
		err = r.recorder.SaveAll()
	}
	if err != nil {
		return fmt.Errorf("cannot take a snapshot: %w", err)
	}
	return nil
}

func (r *run) hearChanges(spec *sandbox.Spec, caches *toolcache.Caches) {
	spec.BeforeChange = func(path string) error {
		if caches.BeforeChange(path); r.recorder == nil {
			return nil
		}
		return r.recorder.BeforeChange(path)
	}
	if r.recorder != nil {
		spec.BeforeMove = r.recorder.BeforeMove
	}
}

func (r *run) finishSnapshot() error {
	if r.recorder == nil {
		return nil
	}
	if err := r.recorder.Finish(); err != nil {
		return fmt.Errorf("cannot complete the snapshot: %w", err)
	}
	return nil
}
