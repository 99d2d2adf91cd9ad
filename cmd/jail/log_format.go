package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/jail-sandbox/jail/internal/audit"
	"github.com/jail-sandbox/jail/internal/display"
)

func (v *logView) format(entry audit.Entry) string {
	if v.json {
		return escapeHiddenInJSON(string(entry.Line))
	}
	when := entry.Timestamp.UTC().Format(time.RFC3339)
	if v.verbose {
		return display.Escape(fmt.Sprintf("%s %s #%d %s %s %s %s hash=%s", when, audit.SessionOf(entry.Path), entry.Seq,
			entry.AgentID, entry.Decision, entry.Action, entry.Detail, entry.Hash))
	}
	const longestAction, longestSubject = 40, 200
	line := fmt.Sprintf("%s %s %s %-5s %s %s", when, audit.SessionOf(entry.Path), entry.Agent(),
		entry.Decision, shorten(entry.Action, longestAction), shorten(subjectOf(entry), longestSubject))
	return display.Escape(strings.TrimRight(line, " "))
}

// subjectOf is what an entry is about, and why it was refused if it was.
func subjectOf(entry audit.Entry) string {
	var detail struct {
		Tool, Command, Path, URL, Target, Host, Rule string
		Argv                                         []string
		Port                                         json.Number
	}
	// A member of another type is left out, and the rest still fill in.
	_ = json.Unmarshal(entry.Detail, &detail)
	if detail.Port != "" {
		detail.Host = net.JoinHostPort(detail.Host, detail.Port.String())
	}
	for _, subject := range []string{detail.Command, display.ShellQuote(detail.Argv...), detail.Path, detail.URL, detail.Target, detail.Host} {
		if subject == "" {
			continue
		}
		if detail.Tool != "" && detail.Tool != entry.Action {
			subject = detail.Tool + " " + subject
		}
		if detail.Rule != "" && entry.Decision != "allow" {
			subject += " [" + detail.Rule + "]"
		}
		return subject
	}
	if bytes.Equal(entry.Detail, []byte("{}")) {
		return ""
	}
	return string(entry.Detail)
}

func shorten(text string, longest int) string {
	if cut := fmt.Sprintf("%.*s", longest, text); len(cut) < len(text) {
		return cut + "..."
	}
	return text
}

// escapeHiddenInJSON leaves a line that jail wrote as it is. Another program's
// may hold characters that a terminal would act on.
func escapeHiddenInJSON(line string) string {
	var out strings.Builder
	for _, r := range line {
		switch {
		case unicode.IsGraphic(r):
			out.WriteRune(r)
		case r < ' ': // valid JSON has these only between its tokens
			out.WriteByte(' ')
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&out, `\u%04x`, unit)
			}
		}
	}
	return out.String()
}
