package approval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/display"
)

// A question must fit on a screen, or padding could scroll the point away.
const (
	maxShownRunes = 400
	maxShownParts = 8
)

// describe lays a request out, with the parts that need approval last, next to
// the cursor. Unless whole is set, long text loses its middle.
func describe(request Request, whole bool) string {
	show := shorten
	if whole {
		show = display.Escape
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s needs approval for %s\n", show(request.Agent), show(request.Tool))
	if !slices.ContainsFunc(request.Parts, func(p Part) bool { return p.Text == request.Subject }) {
		fmt.Fprintf(&out, "  all of it: %s\n", show(request.Subject))
	}
	if request.Dir != "" {
		fmt.Fprintf(&out, "  in: %s\n", show(request.Dir))
	}
	for _, part := range request.Parts {
		fmt.Fprintf(&out, "  > %s\n    %s\n", show(part.Text), show(part.Why))
	}
	if len(request.Parts) > maxShownParts {
		fmt.Fprintf(&out, "  that is %d parts; scroll up to read them all\n", len(request.Parts))
	}
	if request.Widest == Always {
		fmt.Fprintf(&out, "  \"always\" saves: %s\n", display.Escape(strings.Join(request.Rules, ", ")))
	}
	var lines strings.Builder
	display.Printf(&lines, "%s", out.String())
	return lines.String()
}

// shorten escapes text, and says so where it leaves out the middle.
func shorten(text string) string {
	runes := []rune(display.Escape(text))
	if len(runes) <= maxShownRunes {
		return string(runes)
	}
	const half = maxShownRunes / 2
	return fmt.Sprintf("%s [%d characters NOT SHOWN: type v to view them] %s", string(runes[:half]), len(runes)-maxShownRunes, string(runes[len(runes)-half:]))
}

// choices is the last line of a question. An approval must start with code,
// unless that is empty.
func choices(widest Answer, code string) string {
	offers := []string{"[y] once", "[s] for the session", "[a] always"}
	if code != "" {
		offers = []string{"[" + code + "] once", "[" + code + "s] for the session", "[" + code + "a] always"}
	}
	return "jail: allow? " + strings.Join(offers[:min(max(widest, Once), Always)], ", ") + ", [n] deny: "
}

// parseAnswer reads a typed line. It is not ok if it is none of the choices.
func parseAnswer(line string, widest Answer, code string) (answer Answer, ok bool) {
	line = strings.ToLower(strings.TrimSpace(line))
	switch line {
	case "", "n", "no", "d", "deny":
		return Deny, true
	}
	word, hasCode := strings.CutPrefix(line, code)
	if !hasCode {
		return Deny, false
	}
	switch strings.TrimSpace(word) {
	case "", "y", "yes", "o", "once":
		answer = Once
	case "s", "session":
		answer = Session
	case "a", "always":
		answer = Always
	}
	if answer == Deny || answer > max(widest, Once) {
		return Deny, false
	}
	return answer, true
}
