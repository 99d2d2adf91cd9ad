package launcher

import (
	"slices"
	"strings"
	"sync"

	"github.com/jail-sandbox/jail/internal/audit"
	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/explain"
	"github.com/jail-sandbox/jail/internal/gate"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/netproxy"
)

// The actions and decisions of the log entries that a run adds to the gate's.
const (
	entryFinished    = "RunFinished"
	entryDenied      = "SandboxDenied"
	entryConnection  = "Connection"
	entryUnsandboxed = "RunUnsandboxed"

	decisionAllow = "allow"
	decisionDeny  = "deny"
)

// A journal hears what happens in a run, for the log and for the report.
type journal struct {
	gate *gate.Gate
	warn func(string)
	// fail is told when an entry that had to be logged was not.
	fail      func(error)
	collector explain.Collector

	mu sync.Mutex
	// running holds notices back, so that they don't cut into the command's output.
	running bool
	warned  []string
	// lastWords are our own notices, which a command's flood can't crowd out.
	lastWords []string
	// logged closes once the latest denial, and so each before it, is in the log.
	logged chan struct{}
}

// Denied implements [sandbox.Observer]. It must not wait for the log's lock, and
// the collector bounds how many goroutines do.
func (j *journal) Denied(denial sandbox.Denial) {
	if !j.collector.Deny(denial) {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	previous, logged := j.logged, make(chan struct{})
	j.logged = logged
	go func() {
		defer close(logged)
		if previous != nil {
			<-previous
		}
		j.logDenial(denial)
	}()
}

// Notice implements [sandbox.Observer].
func (j *journal) Notice(message string) {
	if !j.collector.Notice(message) || j.warn == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.running {
		j.warned = append(j.warned, message)
		j.warn(message)
	}
}

// networkObserver leaves the logging of denials to [journal.connection].
type networkObserver struct{ *journal }

func (o networkObserver) Denied(denial sandbox.Denial) { o.collector.Deny(denial) }

func (j *journal) commandStarted() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.running = true
}

func (j *journal) closing(notices ...string) { j.lastWords = append(j.lastWords, notices...) }

func (j *journal) leftovers(names []string) {
	if len(names) > 0 {
		j.closing(explain.Leftovers(names))
	}
}

func (j *journal) record(action, decision string, detail audit.Detail) {
	if err := j.gate.Record(action, decision, detail); err != nil {
		j.fail(err)
	}
}

func (j *journal) logDenial(denial sandbox.Denial) {
	j.record(entryDenied, decisionDeny, denialDetail(denial))
}

func denialDetail(denial sandbox.Denial) audit.Detail {
	return audit.Detail{
		audit.String("kind", string(denial.Kind)), audit.String("target", denial.Target),
		audit.String("rule", denial.Rule), audit.String("fix", denial.Fix),
	}
}

func (j *journal) connection(c netproxy.Connection) {
	decision := decisionAllow
	if c.Blocked != "" {
		decision = decisionDeny
	}
	detail := audit.Detail{audit.String("host", c.Host), audit.Int("port", c.Port), audit.String("via", string(c.Via))}
	add := func(key, value string) {
		if value != "" {
			detail = append(detail, audit.String(key, value))
		}
	}
	if c.Address.IsValid() {
		add("address", c.Address.String())
	}
	add("method", c.Method)
	add("path", c.Path)
	add("secrets_used", strings.Join(c.Secrets, ","))
	add("blocked", string(c.Blocked))
	add("rule", c.Rule)
	add("fix", c.Fix)
	if c.Err != nil {
		add("error", c.Err.Error())
	}
	j.record(entryConnection, decision, detail)
}

// close adds what was heard to the report and, if asked, logs the result.
func (j *journal) close(report *Report, logResult bool) error {
	j.mu.Lock()
	logged, warned := j.logged, j.warned
	j.mu.Unlock()
	if logged != nil {
		<-logged
	}
	found := j.collector.Findings()
	if report.ExitCode != 0 {
		for _, probe := range found.Probes {
			j.logDenial(probe)
		}
		found.Denials = append(found.Denials, found.Probes...)
	}
	for _, d := range found.Denials {
		report.Denials = append(report.Denials, Denial{Kind: Kind(d.Kind), Target: d.Target, Rule: d.Rule, Fix: d.Fix})
	}
	report.Notices = slices.Concat(found.Notices, j.lastWords)
	report.Explanation = explain.Lines(found.Denials, found.Dropped)
	for _, notice := range report.Notices {
		if !slices.Contains(warned, notice) {
			report.Explanation = append(report.Explanation, display.Escape(notice))
		}
	}
	if !logResult {
		return nil
	}
	return j.gate.Record(entryFinished, decisionAllow, resultDetail(report))
}

func resultDetail(report *Report) audit.Detail {
	detail := audit.Detail{
		audit.Int("exit_code", report.ExitCode), audit.String("backend", report.Backend),
		audit.Int("duration_ms", report.DurationMS), audit.Int("denials", len(report.Denials)),
	}
	if len(report.Notices) > 0 {
		detail = append(detail, audit.Strings("notices", report.Notices))
	}
	if report.Error != "" {
		detail = append(detail, audit.String("error", report.Error))
	}
	return detail
}
