package serve

import (
	"net/http"
	"os"
	"path/filepath"

	"github.com/jail-sandbox/jail/internal/audit"
	"github.com/jail-sandbox/jail/internal/gate"
)

const maxLogEntries = 1000

// A logEvent is an entry of a log, with where it is and what kind it is.
type logEvent struct {
	Type    gate.EventType `json:"type"`
	Project string         `json:"project"`
	Session string         `json:"session"`
	audit.Entry
}

func eventOf(entry audit.Entry) logEvent {
	return logEvent{gate.TypeOf(entry), filepath.Base(filepath.Dir(entry.Path)), audit.SessionOf(entry.Path), entry}
}

// logs lists the logs of every workspace, or those of one session.
func (s *Server) logs(session string) (paths []string, err error) {
	projects, err := audit.Projects(s.dataDir)
	if err != nil {
		return nil, err
	}
	for _, project := range projects {
		if session == "" {
			found, err := project.Logs()
			if err != nil {
				return nil, err
			}
			paths = append(paths, found...)
		} else if _, err := os.Stat(project.Path(session)); err == nil {
			paths = append(paths, project.Path(session))
		}
	}
	return paths, nil
}

// readerFor reads the entries that the query picks.
func (s *Server) readerFor(c *call) (*audit.Reader, error) {
	query := c.request.URL.Query()
	session := query.Get("session")
	if err := audit.CheckSession(session); err != nil && session != "" {
		return nil, badRequest("%v", err)
	}
	return &audit.Reader{
		Logs:   func() ([]string, error) { return s.logs(session) },
		Filter: audit.Filter{Agent: query.Get("agent"), Decision: query.Get("decision"), Action: query.Get("action")},
	}, nil
}

func (s *Server) readLog(c *call) error {
	last, err := c.number("last", 100, maxLogEntries)
	if err != nil {
		return err
	}
	reader, err := s.readerFor(c)
	if err != nil {
		return err
	}
	entries, err := reader.Last(last)
	if err != nil {
		return err
	}
	events := make([]logEvent, len(entries))
	for i, entry := range entries {
		events[i] = eventOf(entry)
	}
	return reply(c, http.StatusOK, struct {
		Entries []logEvent `json:"entries"`
	}{events})
}

func (s *Server) verifyLog(c *call) error {
	reader, err := s.readerFor(c)
	if err != nil {
		return err
	}
	paths, err := reader.Logs()
	if err != nil {
		return err
	}
	// A log that was removed must not pass for one that is intact.
	if session := c.request.URL.Query().Get("session"); session != "" && len(paths) == 0 {
		return notFound("session %q has no log", session)
	}
	result := struct {
		OK   bool           `json:"ok"`
		Logs []audit.Report `json:"logs"`
	}{true, []audit.Report{}}
	for _, path := range paths {
		if err := c.ctx.Err(); err != nil {
			return err
		}
		report, err := audit.Verify(s.dataDir, path)
		if err != nil {
			report.Path, report.Fault = path, &audit.Fault{Problem: err.Error()}
		}
		result.OK, result.Logs = result.OK && report.Fault == nil, append(result.Logs, report)
	}
	return reply(c, http.StatusOK, result)
}
