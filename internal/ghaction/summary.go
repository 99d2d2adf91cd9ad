package ghaction

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/audit"
	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/profiles"
)

const (
	maxRows = 50
	maxCell = 300
)

// watchLog returns a reader of the refusals that a session logs from now on.
func watchLog(policy *profiles.Policy, session string) (*audit.Reader, error) {
	path := audit.ProjectIn(policy.DataDir(), policy.ProjectID()).Path(session)
	reader := &audit.Reader{Logs: func() ([]string, error) { return []string{path}, nil }, Filter: audit.Filter{Decision: "deny"}}
	_, err := reader.Last(0)
	return reader, err
}

// summarize adds a table of what was blocked to the job's summary.
func summarize(refusals *audit.Reader) error {
	var rows []audit.Gist
	more := 0
	err := refusals.Read(func(entry audit.Entry) error {
		gist := entry.Gist()
		// The gate and the proxy each log a refused connection.
		switch i := slices.IndexFunc(rows, func(row audit.Gist) bool { return row.Subject == gist.Subject && row.Rule == gist.Rule }); {
		case gist.Subject == "":
		case i >= 0 && gist.Fix != "":
			rows[i].Fix = gist.Fix
		case i < 0 && len(rows) < maxRows:
			rows = append(rows, gist)
		case i < 0:
			more++
		}
		return nil
	})
	if err != nil || len(rows) == 0 {
		return err
	}
	return tellRunner("GITHUB_STEP_SUMMARY", renderRefusals(rows, more))
}

// renderRefusals writes HTML with no blank line, inside which Markdown is not read.
func renderRefusals(rows []audit.Gist, more int) string {
	var out strings.Builder
	out.WriteString("<table>\n<tr><th>jail blocked</th><th>what</th><th>why</th><th>to allow it</th></tr>\n")
	for _, row := range rows {
		out.WriteString("<tr>")
		for _, cell := range []string{row.Kind, row.Subject, row.Rule, row.Fix} {
			fmt.Fprintf(&out, "<td><code>%s</code></td>", html.EscapeString(display.Escape(fmt.Sprintf("%.*s", maxCell, cell))))
		}
		out.WriteString("</tr>\n")
	}
	if more > 0 {
		fmt.Fprintf(&out, "<tr><td colspan=\"4\">and %d more, which are in the audit log</td></tr>\n", more)
	}
	return out.String() + "</table>\n\n"
}
