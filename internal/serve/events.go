package serve

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/jail-sandbox/jail/internal/audit"
)

const (
	shortestPause = 100 * time.Millisecond
	longestPause  = 2 * time.Second
	// heartbeat keeps proxies from closing a quiet stream.
	heartbeat = 15 * time.Second
)

// A follower reads the logs for itself. So it sees every jail process, misses
// nothing however slow it is, and holds nobody else up.
type follower struct {
	*call
	server  *Server
	session string
	reader  *audit.Reader
	// prompts and runs are the revisions that the client has.
	prompts, runs uint64
	lastWord      time.Time
}

func (s *Server) events(c *call) error {
	last, badLast := c.number("last", 0, maxLogEntries)
	reader, badFilter := s.readerFor(c)
	if err := cmp.Or(badLast, badFilter); err != nil {
		return err
	}
	query := c.request.URL.Query()
	attend := cmp.Or(query.Get("attend"), "false")
	if attend != "true" && attend != "false" {
		return badRequest("attend=%.40q: give true or false", attend)
	}
	leave, err := occupy(s.followers, "event streams")
	if err != nil {
		return err
	}
	defer leave()
	backlog, err := reader.Last(last)
	if err != nil {
		return err
	}
	if attend == "true" {
		defer s.desk.attend()()
	}
	c.begin(http.StatusOK, "text/event-stream")
	f := &follower{call: c, server: s, session: query.Get("session"), reader: reader, prompts: math.MaxUint64}
	for _, entry := range backlog {
		if err := f.sendEntry(entry); err != nil {
			return err
		}
	}
	return f.follow()
}

func (f *follower) follow() error {
	for {
		began := time.Now()
		if err := errors.Join(f.reader.Read(f.sendEntry), f.sendRuns(), f.sendPrompts(), f.keepAlive()); err != nil {
			return err
		}
		select {
		case <-f.ctx.Done():
			return nil
		// With thousands of logs to look at, it looks less often.
		case <-time.After(min(max(10*time.Since(began), shortestPause), longestPause)):
		}
	}
}

func sendEvent[Data any](f *follower, name string, data Data) error {
	line, err := encodeLine(data)
	if err := cmp.Or(err, f.ctx.Err()); err != nil {
		return err
	}
	f.lastWord = time.Now()
	return f.write(fmt.Appendf(nil, "event: %s\ndata: %s\n", name, line))
}

func (f *follower) sendEntry(entry audit.Entry) error {
	event := eventOf(entry)
	// A busy log must not keep a question from the person.
	return cmp.Or(sendEvent(f, string(event.Type), event), f.sendPrompts())
}

func (f *follower) sendPrompts() error {
	waiting, revision := f.server.desk.waiting()
	if revision == f.prompts {
		return nil
	}
	f.prompts = revision
	return sendEvent(f, "prompts", promptsFor(f.grant, waiting))
}

func (f *follower) sendRuns() error {
	var runs []runView
	runs, f.runs = f.server.output.since(f.runs)
	for _, run := range runs {
		if f.session == "" || f.session == run.Session {
			if err := sendEvent(f, "run", run); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *follower) keepAlive() error {
	if time.Since(f.lastWord) < heartbeat {
		return nil
	}
	f.lastWord = time.Now()
	return f.write([]byte(":\n\n"))
}
