package gate

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/jail-sandbox/jail/internal/audit"
	"github.com/jail-sandbox/jail/internal/injection"
)

// maxLoggedFindings keeps one hostile result from flooding the log.
const maxLoggedFindings = 20

// Screen returns a writer that passes an action's result on to dst with prompt
// injections blocked or flagged. Findings are logged and become events. Close
// flushes the writer and leaves dst open. One goroutine may use it at a time.
func (g *Gate) Screen(dst io.Writer, action Action) io.WriteCloser {
	s := &screen{gate: g, action: g.rules.complete(action), mode: injection.Mode(g.config.Policy.Settings().Governance.Injection)}
	s.scanner = injection.NewWriter(dst, s.mode, s.found)
	return s
}

type screen struct {
	gate     *Gate
	action   Action
	mode     injection.Mode
	scanner  io.WriteCloser
	findings int
	// err is the first failure to record a finding.
	err error
}

func (s *screen) Write(p []byte) (int, error) { return s.scanner.Write(p) }

func (s *screen) Close() error {
	err := s.scanner.Close()
	if more := s.findings - maxLoggedFindings; more > 0 {
		s.findings = maxLoggedFindings
		s.record("further passages look like prompt injections", audit.Int("findings", more))
	}
	return errors.Join(err, s.err)
}

func (s *screen) found(finding injection.Finding) {
	if s.findings++; s.findings > maxLoggedFindings {
		return
	}
	if s.findings == 1 {
		s.err = s.gate.update(func(c *change) {
			c.agent()
			c.countCheck(false)
		})
	}
	// The passage itself stays out, since a model may read the log or the event.
	s.record("the result holds what looks like a prompt injection: "+string(finding.Category),
		audit.String("category", string(finding.Category)), audit.String("pattern", finding.Rule), audit.Int("line", finding.Line))
}

func (s *screen) record(message string, fields ...audit.Field) {
	const rule = "prompt injection"
	detail := append(s.action.detail(), audit.String("rule", rule), audit.String("reason", message), audit.String("handling", string(s.mode)))
	event := Event{Type: ToolBlocked, Action: toolCallBlocked, Decision: decisionDeny, Rule: rule, Message: message}
	s.err = cmp.Or(s.err, s.gate.record(event, &s.action, append(detail, fields...)))
}

// screenText screens what a hook or a model wrote for the agent.
func (g *Gate) screenText(text string, action Action) string {
	if text == "" {
		return ""
	}
	var screened strings.Builder
	writer := g.Screen(&screened, action)
	_, _ = io.WriteString(writer, text) // A Builder cannot fail.
	if err := writer.Close(); err != nil {
		g.warn(err.Error())
	}
	return screened.String()
}
