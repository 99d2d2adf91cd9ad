package serve

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/jail-sandbox/jail/internal/approval"
)

const (
	// maxPrompts bounds questions and held messages, each apart.
	maxPrompts = 256
	promptLife = 10 * time.Minute
	// reloadGrace keeps prompts while the only console reloads.
	reloadGrace = 15 * time.Second
)

// A prompt is a question that waits for a person.
type prompt struct {
	ID    string    `json:"id"`
	Asked time.Time `json:"asked"`
	approval.Request

	// isMessage marks a held message, on which no process waits.
	isMessage bool
	settle    func(approval.Answer)
}

// A desk holds prompts. It is the daemon's [approval.Approver].
type desk struct {
	mu       sync.Mutex
	prompts  []*prompt
	revision uint64

	consoles int
	// deserted closes when the last console has been gone for reloadGrace.
	deserted chan struct{}
	leaving  *time.Timer
}

// attend counts a console in, until leave is called.
func (d *desk) attend() (leave func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.consoles++; d.consoles == 1 && (d.leaving == nil || !d.leaving.Stop()) {
		d.deserted = make(chan struct{})
	}
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.consoles--; d.consoles == 0 {
			deserted := d.deserted
			d.leaving = time.AfterFunc(reloadGrace, func() { close(deserted) })
		}
	}
}

func (d *desk) isAttended() bool {
	_, attended := d.attendance()
	return attended
}

func (d *desk) attendance() (deserted <-chan struct{}, attended bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.deserted, d.consoles > 0
}

// Approve waits for an answer for as long as a console is there to give one.
func (d *desk) Approve(ctx context.Context, request approval.Request) (approval.Answer, error) {
	deserted, attended := d.attendance()
	if !attended {
		return approval.Deny, approval.ErrNobody
	}
	answered := make(chan approval.Answer, 1)
	p := &prompt{Request: request, settle: func(answer approval.Answer) { answered <- answer }}
	if err := d.hold(p); err != nil {
		return approval.Deny, err
	}
	var why error
	select {
	case answer := <-answered:
		return answer, nil
	case <-ctx.Done():
		why = context.Cause(ctx)
	case <-deserted:
		why = approval.ErrNobody
	case <-time.After(promptLife):
		why = fmt.Errorf("nobody answered in the console within %v", promptLife)
	}
	// Whoever took the prompt first has been told that the answer counts.
	if !d.take(p) {
		return <-answered, nil
	}
	return approval.Deny, why
}

func (d *desk) hold(p *prompt) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	alike := 0
	for _, other := range d.prompts {
		if other.isMessage == p.isMessage {
			alike++
		}
	}
	if alike >= maxPrompts {
		return tooMany("%d prompts are waiting already; answer some in the console", maxPrompts)
	}
	p.ID, p.Asked = newID(), time.Now().UTC()
	p.Widest = max(p.Widest, approval.Once)
	p.Parts = append([]approval.Part{}, p.Parts...)
	d.prompts = append(d.prompts, p)
	d.revision++
	return nil
}

// take removes a prompt. It succeeds for one caller only.
func (d *desk) take(p *prompt) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	i := slices.Index(d.prompts, p)
	if i >= 0 {
		d.prompts = slices.Delete(d.prompts, i, i+1)
		d.revision++
	}
	return i >= 0
}

// waiting lists the prompts, oldest first, with a number that changes when they do.
func (d *desk) waiting() ([]*prompt, uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return append([]*prompt{}, d.prompts...), d.revision
}
