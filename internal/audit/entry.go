package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"time"
)

// An Entry is a line of a log, as read back.
type Entry struct {
	Seq          int64           `json:"seq"`
	Timestamp    time.Time       `json:"timestamp"`
	AgentID      string          `json:"agent_id"`
	Action       string          `json:"action"`
	Decision     string          `json:"decision"`
	Detail       json.RawMessage `json:"detail"`
	PreviousHash string          `json:"previous_hash"`
	Hash         string          `json:"hash"`

	// Path is the log's file, and Line the entry as written there.
	Path string `json:"-"`
	Line []byte `json:"-"`
}

var errNotAnEntry = errors.New("it is not an entry")

// A jsonTime may hold escapes, which time.Time refuses: .NET writes + as \u002B.
type jsonTime time.Time

func (t *jsonTime) UnmarshalText(text []byte) error { return (*time.Time)(t).UnmarshalText(text) }

func parseEntry(path string, line []byte) (Entry, error) {
	entry := Entry{Path: path, Line: bytes.Clone(line)}
	members := struct {
		*Entry
		Timestamp *jsonTime `json:"timestamp"`
	}{&entry, (*jsonTime)(&entry.Timestamp)}
	if json.Unmarshal(line, &members) != nil || entry.Hash == "" {
		return entry, errNotAnEntry
	}
	return entry, nil
}

// Agent is the agent's name within AgentID, or all of an ID of another form.
func (e Entry) Agent() string {
	rest, ours := strings.CutPrefix(e.AgentID, "did:jail:")
	if !ours {
		return e.AgentID
	}
	name, _, _ := strings.Cut(rest, ":")
	return name
}

// A Filter picks entries. An empty field picks all.
type Filter struct {
	// Agent is a name or a whole agent_id.
	Agent    string
	Decision string
	// Action is an action, or what precedes its colon.
	Action string
	Since  time.Time
}

func (f Filter) picks(e Entry) bool {
	return (f.Agent == "" || f.Agent == e.AgentID || f.Agent == e.Agent()) &&
		(f.Decision == "" || strings.EqualFold(f.Decision, e.Decision)) &&
		(f.Action == "" || f.Action == e.Action || strings.HasPrefix(e.Action, f.Action+":")) &&
		!e.Timestamp.Before(f.Since)
}
