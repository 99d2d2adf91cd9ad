package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jail-sandbox/jail/guard"
	"github.com/jail-sandbox/jail/internal/approval"
	"github.com/jail-sandbox/jail/internal/audit"
	"github.com/jail-sandbox/jail/internal/classifier"
	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/govpolicy"
	"github.com/jail-sandbox/jail/internal/session"
	"github.com/jail-sandbox/jail/internal/verdict"
	"github.com/jail-sandbox/jail/profiles"
)

// An Outcome is the gate's decision. A verdict that is still "ask" found
// nobody to answer, and is a refusal.
type Outcome struct {
	verdict.Result
	// Grants is what an approval opens in the sandbox, for this action alone.
	Grants profiles.Grants
	// Message says why the action is refused and how to allow it, in escaped lines.
	Message string
	// Context is text that hooks want the agent to see.
	Context string
	// Analysis is set for a command that could be parsed.
	Analysis *guard.Analysis
	// Err says that jail itself failed. The verdict is then a deny.
	Err error
}

// Allowed reports whether the action may go ahead.
func (o Outcome) Allowed() bool { return o.Verdict == verdict.Allow }

// A decision is one passage through the gate.
type decision struct {
	*Gate
	judgement
	action Action
	// standing is the session as the decision last read it.
	standing standing

	grants      profiles.Grants
	hookContext string
	// answeredBy says who settled the asks: a hook, the classifier or a person.
	answeredBy []string
	answer     approval.Answer
	// remember holds the approvals to keep for the session.
	remember []string
	// ruling is the classifier's, once it has given one.
	ruling *classifier.Ruling
	// advice holds further lines for the message of a refusal.
	advice []string
}

// standing is a copy of what a decision needs from the session, so that no lock
// is held while a hook, a model or a person takes its time.
type standing struct {
	stop     *session.Stop
	trust    float64
	autoOff  bool
	approved []string
	messages []string
}

// Decide judges an action, and logs the decision. It may wait for a hook, the
// classifier or a person; if ctx ends first, the action is refused.
func (g *Gate) Decide(ctx context.Context, action Action) Outcome {
	d := &decision{Gate: g, action: g.rules.complete(action)}
	err := d.weigh(ctx)
	if err == nil {
		err = d.conclude()
	}
	if err != nil {
		d.Result = refusal(d.action, "failure", err.Error())
		_ = d.logDecision() // It may be the log that failed, and err says so.
	}
	outcome := Outcome{Result: d.Result, Context: d.hookContext, Analysis: d.analysis, Err: err}
	if outcome.Allowed() {
		outcome.Grants = d.grants
	} else {
		outcome.Message = d.explain()
	}
	return outcome
}

func (d *decision) weigh(ctx context.Context) error {
	if err := cmp.Or(d.registerForDay(), d.readStanding()); err != nil {
		return err
	}
	d.judgement = d.rules.judge(d.action, d.standing.trust)
	if d.standing.stop != nil && d.Verdict != verdict.Deny {
		if err := d.probeIfDue(ctx); err != nil {
			return err
		}
	}
	if d.standing.stop != nil {
		return nil
	}
	if len(d.rates) > 0 {
		// Nobody should be asked about a call that a rate limit will refuse.
		if err := d.store.View(func(state *session.State) {
			if agent := state.Agents[d.rules.agent]; agent != nil {
				d.checkRates(d.action, agent, d.now())
			}
		}); err != nil {
			return err
		}
	}
	if d.Verdict != verdict.Deny {
		d.consultHooks(ctx)
	}
	if err := d.settleAsks(ctx); err != nil {
		return err
	}
	if err := context.Cause(ctx); err != nil && d.Verdict != verdict.Deny {
		d.add(denial(d.action, "cancelled", "the call was given up: "+err.Error()))
	}
	return nil
}

func (d *decision) readStanding() error {
	return d.store.View(func(state *session.State) {
		d.standing = standing{
			stop: state.Stop, trust: d.trustIn(state), autoOff: state.Auto.Off,
			approved: slices.Clone(state.Approved), messages: slices.Clone(state.UserMessages),
		}
	})
}

// conclude has the last word, under the session's lock: while this decision
// waited, another may have stopped the session or used up a rate limit.
func (d *decision) conclude() error {
	err := d.update(func(c *change) {
		agent := c.agent()
		if stop := cmp.Or(c.Stop, d.standing.stop); stop != nil {
			d.Verdict, d.Reasons = verdict.Deny, []verdict.Reason{denial(d.action, stopRule, describeStop(c.ID, stop))}
			return
		}
		if d.Verdict == verdict.Allow {
			d.checkRates(d.action, agent, c.now)
		}
		allowed := d.Verdict == verdict.Allow
		if allowed {
			for _, ruling := range d.rates {
				agent.CountCall(rateKey(ruling, d.action.Tool), ruling.Rate.Window, c.now)
			}
			for _, digest := range d.remember {
				c.Approve(digest)
			}
		}
		// These two belong to a command whose turn has been counted.
		if d.action.Tool != Connect && d.action.Tool != Unsandboxed && !d.isRelayed() {
			c.countCheck(allowed)
			c.countTurn(d.action, allowed)
		}
		if c.Stop != nil {
			d.advice = append(d.advice, describeStop(c.ID, c.Stop))
		}
	})
	if err != nil {
		return err
	}
	d.warnOfRemarks()
	return d.logDecision()
}

func (d *decision) isRelayed() bool { return d.action.Relayed && d.Verdict == verdict.Ask }

func (d *decision) warnOfRemarks() {
	for _, remark := range d.remarks {
		if remark.Effect == govpolicy.Warn && d.Verdict == verdict.Allow {
			d.warn(display.Escape(fmt.Sprintf("warning from rule %s in %s: %s", remark.Rule, remark.Source, cmp.Or(remark.Description, "it matches"))))
		}
	}
}

func (d *decision) logDecision() error {
	detail := append(d.action.detail(), audit.String("mode", string(d.config.Policy.Mode())))
	event := Event{Type: ToolAllowed, Action: string(d.action.Tool), Decision: decisionAllow}
	if d.isRelayed() {
		event = Event{Type: Recorded, Action: string(d.action.Tool), Decision: string(verdict.Ask)}
	} else if d.Verdict != verdict.Allow {
		event = Event{Type: ToolBlocked, Action: toolCallBlocked, Decision: decisionDeny}
		detail = append(detail, audit.String("verdict", string(d.Verdict)))
	}
	if len(d.Reasons) > 0 {
		first := d.Reasons[0]
		event.Rule, event.Message = first.Rule, first.Message
		detail = append(detail, audit.String("rule", first.Rule), audit.String("source", first.Source), audit.String("reason", first.Message))
	}
	if len(d.answeredBy) > 0 {
		detail = append(detail, audit.Strings("answered_by", d.answeredBy))
	}
	if d.answer != approval.Deny {
		detail = append(detail, audit.String("approval", d.answer.String()))
	}
	if granted := slices.Concat(d.grants.Read, d.grants.Write, d.grants.Hosts); len(granted) > 0 && d.Verdict == verdict.Allow {
		detail = append(detail, audit.Strings("granted", granted))
	}
	if len(d.remarks) > 0 {
		rules := make([]string, len(d.remarks))
		for i, remark := range d.remarks {
			rules[i] = remark.Rule
		}
		detail = append(detail, audit.Strings("policy_rules", rules))
	}
	return d.record(event, &d.action, detail)
}
