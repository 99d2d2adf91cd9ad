package gate

import (
	"bufio"
	"bytes"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/jail-sandbox/jail/internal/audit"
	"github.com/jail-sandbox/jail/internal/credential"
	"github.com/jail-sandbox/jail/internal/session"
)

// The actions and decisions of log entries. An allowed call's action is its tool.
const (
	agentRegistered  = "AgentRegistered"
	toolCallBlocked  = "ToolCallBlocked"
	policyViolation  = "PolicyViolation"
	reasoningEmitted = "ReasoningEmitted:"
	sessionStopped   = "SessionStopped"
	sessionResumed   = "SessionResumed"
	sessionEnded     = "SessionEnded"
	breakerOpened    = "CircuitBreakerOpened"
	breakerClosed    = "CircuitBreakerClosed"
	sloAlert         = "SLOAlert"
	autoModeStopped  = "AutoModeStopped"

	decisionAllow = "allow"
	decisionDeny  = "deny"
)

// An EventType sorts events for those who follow a session.
type EventType string

// The types of event.
const (
	ToolAllowed EventType = "tool_allowed"
	// ToolBlocked is a refusal, or an injection found in a result.
	ToolBlocked EventType = "tool_blocked"
	// Governance is a change in the session: a new agent, a stop, an alert.
	Governance EventType = "governance"
	// Recorded is an entry that a caller added with [Gate.Record].
	Recorded EventType = "recorded"
)

// TypeOf gives the type of the event that a log entry stands for.
func TypeOf(entry audit.Entry) EventType {
	switch action := entry.Action; {
	case action == toolCallBlocked:
		return ToolBlocked
	case slices.Contains([]Tool{ShellRun, ReadFile, WriteFile, DeleteFile, ListFiles, HTTPRequest, Connect, Unsandboxed, SendMessage}, Tool(action)):
		return ToolAllowed
	case entry.AgentID == audit.SystemAgent, action == agentRegistered, action == policyViolation, action == autoModeStopped:
		return Governance
	}
	return Recorded
}

// An Event mirrors a log entry. Its text is masked, but not escaped.
type Event struct {
	Type     EventType `json:"type"`
	Time     time.Time `json:"time"`
	AgentID  string    `json:"agent_id"`
	Action   string    `json:"action"`
	Decision string    `json:"decision"`
	Tool     Tool      `json:"tool,omitempty"`
	Subject  string    `json:"subject,omitempty"`
	Rule     string    `json:"rule,omitempty"`
	Message  string    `json:"message,omitempty"`
	// Detail is the entry's own, which masks itself when it is encoded.
	Detail audit.Detail `json:"-"`
}

// Record adds an entry to the log under the agent's identity. A failure is a
// warning, and an error only under audit.required.
func (g *Gate) Record(action, decision string, detail audit.Detail) error {
	return g.record(Event{Type: Recorded, Action: action, Decision: decision}, nil, detail)
}

func (g *Gate) record(event Event, about *Action, detail audit.Detail) error {
	event.AgentID, event.Detail = g.Identity(), detail
	var err error
	if g.log != nil {
		err = g.afterLogging(g.log.Append(event.AgentID, event.Action, event.Decision, detail))
	}
	// An allow that had to be logged and was not becomes a refusal.
	if err == nil || event.Type != ToolAllowed {
		g.emit(event, about)
	}
	return err
}

func (g *Gate) emit(event Event, about *Action) {
	if g.config.Events == nil {
		return
	}
	if about != nil {
		event.Tool, event.Subject = about.Tool, credential.Mask(about.subject())
	}
	event.Time, event.Rule, event.Message = g.now(), credential.Mask(event.Rule), credential.Mask(event.Message)
	g.config.Events(event)
}

// afterLogging turns a failure of the log into one warning for each outage,
// unless the log is required.
func (g *Gate) afterLogging(err error) error {
	switch {
	case err == nil:
		g.logFailing.Store(false)
	case *g.config.Policy.Settings().Audit.Required:
		return fmt.Errorf("%w; audit.required is set, so nothing runs until the log can be written", err)
	case !g.logFailing.Swap(true):
		g.warn(err.Error() + "; going on without the log")
	}
	return nil
}

func detailOf(note session.Note) (detail audit.Detail) {
	for _, key := range slices.Sorted(maps.Keys(note.Detail)) {
		detail = append(detail, audit.String(key, note.Detail[key]))
	}
	if note.ID != "" {
		detail = append(detail, audit.String("change", note.ID))
	}
	return detail
}

func (g *Gate) appendNote(note session.Note) error {
	if g.log == nil {
		return nil
	}
	return g.log.Append(note.AgentID, note.Action, note.Decision, detailOf(note))
}

func (g *Gate) announce(note session.Note) {
	g.emit(Event{
		Type: Governance, AgentID: note.AgentID, Action: note.Action, Decision: note.Decision,
		Message: note.Detail["reason"], Detail: detailOf(note),
	}, nil)
}

// isLogged searches the log for a note. Only a kill leads here.
func (g *Gate) isLogged(note session.Note) bool {
	if g.log == nil {
		return false
	}
	file, err := os.Open(g.log.Path())
	if err != nil {
		return false
	}
	defer file.Close()
	mark := []byte(`"change":"` + note.ID + `"`)
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return false // A torn last line does not count, since it will be removed.
		}
		if bytes.Contains(line, mark) {
			return true
		}
	}
}
