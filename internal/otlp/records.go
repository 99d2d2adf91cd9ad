package otlp

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/jail-sandbox/jail/internal/audit"
)

// The event names of the records that are sent.
const (
	entryEvent   = "jail.audit.entry"
	tipEvent     = "jail.audit.tip"
	damagedEvent = "jail.audit.damaged"
)

type severity int

const (
	info    severity = 9
	warning severity = 13
)

// These types are the part of OTLP's JSON encoding that a log needs. It writes
// 64-bit integers as strings.
type (
	logsRequest struct {
		ResourceLogs []resourceLogs `json:"resourceLogs"`
	}
	resourceLogs struct {
		Resource  resource    `json:"resource"`
		ScopeLogs []scopeLogs `json:"scopeLogs"`
	}
	resource struct {
		Attributes []attribute `json:"attributes"`
	}
	scopeLogs struct {
		Scope      scope    `json:"scope"`
		LogRecords []record `json:"logRecords"`
	}
	scope struct {
		Name string `json:"name"`
	}
	record struct {
		Time         string      `json:"timeUnixNano,omitempty"`
		ObservedTime string      `json:"observedTimeUnixNano"`
		Severity     severity    `json:"severityNumber"`
		EventName    string      `json:"eventName"`
		Body         value       `json:"body"`
		Attributes   []attribute `json:"attributes"`
	}
	attribute struct {
		Key   string `json:"key"`
		Value value  `json:"value"`
	}
	value struct {
		String *string `json:"stringValue,omitempty"`
		Int    string  `json:"intValue,omitempty"`
	}
)

func text(key, s string) attribute { return attribute{key, value{String: &s}} }

func unixNano(t time.Time) string {
	if t.Unix() <= 0 {
		return ""
	}
	return strconv.FormatInt(t.UnixNano(), 10)
}

// encodeBatch writes a request with the lines of one log, and the tip after them.
func encodeBatch(batch []audit.Entry, now time.Time) ([]byte, error) {
	var records []record
	last := audit.Entry{Path: batch[0].Path}
	for _, entry := range batch {
		if entry.Hash == "" {
			records = append(records, newRecord(damagedEvent, warning, entry.Line, now))
			continue
		}
		level := info
		if strings.EqualFold(entry.Decision, "deny") {
			level = warning
		}
		r := newRecord(entryEvent, level, entry.Line, now)
		r.locate(entry)
		r.Attributes = append(r.Attributes, text("log.record.uid", entry.Hash),
			text("jail.agent_id", entry.AgentID), text("jail.action", entry.Action), text("jail.decision", entry.Decision))
		records, last = append(records, r), entry
	}
	tip := last.Tip()
	if tip.Check() == nil {
		body, err := json.Marshal(tip)
		if err != nil {
			return nil, err
		}
		r := newRecord(tipEvent, info, body, now)
		r.locate(last)
		records = append(records, r)
	}
	for i := range records {
		records[i].Attributes = append(records[i].Attributes, text("jail.project", tip.Project), text("jail.session", tip.Session))
	}
	return json.Marshal(logsRequest{[]resourceLogs{{
		Resource:  resource{[]attribute{text("service.name", "jail"), text("host.name", tip.Host)}},
		ScopeLogs: []scopeLogs{{scope{"jail.audit"}, records}},
	}}})
}

func newRecord(event string, level severity, body []byte, now time.Time) record {
	return record{ObservedTime: unixNano(now), Severity: level, EventName: event, Body: value{String: new(string(body))}}
}

func (r *record) locate(entry audit.Entry) {
	r.Time = unixNano(entry.Timestamp)
	r.Attributes = append(r.Attributes, attribute{"jail.seq", value{Int: strconv.FormatInt(entry.Seq, 10)}}, text("jail.hash", entry.Hash))
}
