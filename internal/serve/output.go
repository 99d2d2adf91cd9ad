package serve

import (
	"bytes"
	"slices"
	"sync"
	"time"

	"github.com/jail-sandbox/jail/internal/credential"
)

const (
	maxFinishedRuns = 50
	maxShownBytes   = 16 << 10
)

// An outputBoard keeps the end of what the latest commands printed, in memory only.
type outputBoard struct {
	mu       sync.Mutex
	revision uint64
	runs     []*shownRun
}

// A runView is a command as followers see it.
type runView struct {
	ID      string    `json:"id"`
	Session string    `json:"session"`
	AgentID string    `json:"agent_id"`
	Command string    `json:"command"`
	Started time.Time `json:"started"`
	Output  string    `json:"output"`
	// Cut says that the output's beginning is missing.
	Cut bool `json:"cut"`
	// ExitCode is nil until the command has ended.
	ExitCode *int `json:"exit_code,omitempty"`
}

type shownRun struct {
	runView
	board    *outputBoard
	tail     []byte
	revision uint64
}

func (b *outputBoard) open(session, agentID, command string) *shownRun {
	if command = credential.Mask(command); len(command) > maxShownBytes {
		command = command[:maxShownBytes] + "..."
	}
	run := &shownRun{board: b, runView: runView{ID: newID(), Session: session, AgentID: agentID, Command: command, Started: time.Now().UTC()}}
	run.change(func() { b.runs = append(b.runs, run) })
	return run
}

func (r *shownRun) change(mutate func()) {
	r.board.mu.Lock()
	defer r.board.mu.Unlock()
	mutate()
	r.board.revision++
	r.revision = r.board.revision
}

func (r *shownRun) Write(p []byte) (int, error) {
	r.change(func() {
		kept := p[max(0, len(p)-maxShownBytes):]
		dropped := max(0, len(r.tail)+len(kept)-maxShownBytes)
		r.tail = append(slices.Delete(r.tail, 0, dropped), kept...)
		r.Cut = r.Cut || dropped > 0 || len(kept) < len(p)
	})
	return len(p), nil
}

func (r *shownRun) end(exitCode int) {
	r.change(func() {
		r.ExitCode = &exitCode
		// It goes last, so that those which ended first are forgotten first.
		runs := append(slices.DeleteFunc(r.board.runs, func(run *shownRun) bool { return run == r }), r)
		finished := 0
		for i, run := range slices.Backward(runs) {
			if run.ExitCode != nil {
				if finished++; finished > maxFinishedRuns {
					runs = slices.Delete(runs, i, i+1)
					break
				}
			}
		}
		r.board.runs = runs
	})
}

// since gives the runs that changed after a revision, and the present revision.
func (b *outputBoard) since(revision uint64) (views []runView, present uint64) {
	b.mu.Lock()
	for _, run := range b.runs {
		if run.revision > revision {
			view, tail := run.runView, run.tail
			if view.Cut {
				// What is left of a cut word could be a credential that no longer looks like one.
				tail = tail[bytes.IndexAny(tail, " \n")+1:]
			}
			view.Output = string(tail)
			views = append(views, view)
		}
	}
	present = b.revision
	b.mu.Unlock()
	for i := range views {
		views[i].Output = credential.Mask(views[i].Output)
	}
	return views, present
}
