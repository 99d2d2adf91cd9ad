package main

import (
	"fmt"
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
	gist := entry.Gist()
	if gist.Subject == "" {
		return strings.TrimPrefix(string(entry.Detail), "{}")
	}
	if gist.Kind != entry.Action {
		gist.Subject = gist.Kind + " " + gist.Subject
	}
	if gist.Rule != "" && entry.Decision != "allow" {
		gist.Subject += " [" + gist.Rule + "]"
	}
	return gist.Subject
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
