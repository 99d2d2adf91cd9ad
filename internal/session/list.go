package session

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"
)

// A Summary is a session's line in a list.
type Summary struct {
	ID        string    `json:"id"`
	State     Condition `json:"state"`
	Started   time.Time `json:"started"`
	Workspace string    `json:"workspace"`
	Checks    int       `json:"checks"`
	Failed    int       `json:"failed"`
	// Recent holds the checks of the last hour, or of the SLO's window if that is shorter.
	Recent []Bucket `json:"recent,omitempty"`
}

// List describes all sessions, in alphabetical order. One that is damaged goes
// to warn, and does not hide the others.
func List(dataDir string, now time.Time, warn func(error)) ([]Summary, error) {
	entries, err := os.ReadDir(folder(dataDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	summaries := []Summary{}
	for _, entry := range entries {
		id, isState := strings.CutSuffix(entry.Name(), stateSuffix)
		store, err := Named(dataDir, id)
		if !isState || err != nil {
			continue
		}
		err = store.View(func(s *State) {
			summaries = append(summaries, Summary{
				ID: id, State: s.Condition(), Started: s.Started, Workspace: s.Workspace,
				Checks: s.SLO.Checks, Failed: s.SLO.Failed, Recent: s.SLO.Warning.within(now, time.Hour),
			})
		})
		if err != nil {
			warn(err)
		}
	}
	return summaries, nil
}
