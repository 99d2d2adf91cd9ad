package runtimes

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/jail-sandbox/jail/internal/daemon"
	"github.com/jail-sandbox/jail/internal/front"
	"github.com/jail-sandbox/jail/internal/gate"
	"github.com/jail-sandbox/jail/internal/jsonc"
	"github.com/jail-sandbox/jail/launcher"
	"github.com/jail-sandbox/jail/profiles"
)

const (
	// HookTimeout is how long a runtime is told to wait. Most go ahead after
	// that, so the hook gives up first.
	HookTimeout = 10 * time.Minute
	patience    = HookTimeout - time.Minute

	maxEvent = 64 << 20
)

// An event is what a runtime tells its hook.
type event struct {
	Name         string          `json:"hook_event_name"`
	Conversation string          `json:"session_id"`
	Dir          string          `json:"cwd"`
	Mode         string          `json:"permission_mode"`
	Tool         string          `json:"tool_name"`
	Input        arguments       `json:"tool_input"`
	Response     json.RawMessage `json:"tool_response"`
	// Shell is OpenCode's shell setting, which our plugin adds.
	Shell string `json:"shell"`
}

// A call is one event, and what it is judged by.
type call struct {
	event
	runtime Runtime
	session string
	agent   string
	policy  *profiles.Policy
	gate    *gate.Gate
}

// Hook reads one event and writes the answer. On an error the caller must exit
// with status 2, which every runtime takes for a refusal.
func (r Runtime) Hook(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errors.New("the hook ran out of time"))
	defer cancel()
	e, err := readEvent(in)
	if err != nil {
		return err
	}
	before, after := r.Events()
	switch {
	case e.Tool == "" && e.Name != before && e.Name != after, e.Name == "PostToolUseFailure":
		return nil
	case e.Tool == "" || e.Name != before && e.Name != after:
		return fmt.Errorf("want a tool_name and the event %s or %s; is this really %s?", before, after, r)
	}
	c := &call{event: e, runtime: r, agent: cmp.Or(os.Getenv("JAIL_AGENT"), string(r))}
	box, err := c.open()
	if err != nil {
		return err
	}
	defer box.Close()
	if e.Name == after {
		return c.after(ctx, out)
	}
	return c.answer(out, c.before(ctx))
}

func readEvent(in io.Reader) (event, error) {
	var e event
	data, err := io.ReadAll(io.LimitReader(in, maxEvent+1))
	if err != nil {
		return e, err
	}
	if len(data) > maxEvent {
		return e, fmt.Errorf("the hook's input is over %d MiB", maxEvent>>20)
	}
	if err := json.Unmarshal(jsonc.Text(data), &e); err != nil {
		return e, fmt.Errorf("the hook's input is not the JSON of a tool call: %w", err)
	}
	if e.Name == "" {
		return e, errors.New("the hook's input has no hook_event_name")
	}
	return e, nil
}

func (c *call) open() (*launcher.Sandbox, error) {
	own, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	if !filepath.IsAbs(c.Dir) {
		c.Dir = own
	}
	project := c.projectDir(own)
	c.session = cmp.Or(os.Getenv("JAIL_SESSION"), c.runtime.Session(cmp.Or(c.Conversation, project)))
	if c.policy, err = front.LoadPolicy(profiles.Options{Dir: project}, c.session); err != nil {
		return nil, err
	}
	c.policy = c.policy.WithGrants(profiles.Grants{Write: c.runtime.planFolders()})
	link := &front.Link{Approver: daemon.Person(c.policy.DataDir())}
	config := launcher.Config{Policy: c.policy, Session: c.session, Agent: c.agent}
	link.Join(&config)
	box, err := launcher.New(config)
	c.gate = link.Gate
	return box, err
}

// projectDir is where the runtime was started. An event's cwd can be the model's choice.
func (c *call) projectDir(own string) string {
	switch c.runtime {
	case Claude:
		return cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), c.Dir)
	case Gemini:
		return cmp.Or(os.Getenv("GEMINI_PROJECT_DIR"), c.Dir)
	case OpenCode:
		return c.Dir
	default:
		return own
	}
}
