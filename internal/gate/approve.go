package gate

import (
	"context"
	"errors"
	"slices"

	"github.com/jail-sandbox/jail/internal/approval"
	"github.com/jail-sandbox/jail/internal/credential"
	"github.com/jail-sandbox/jail/internal/settingsedit"
	"github.com/jail-sandbox/jail/internal/verdict"
)

// settleAsks puts what is still open to an earlier approval, then to the
// classifier, then to a person.
func (d *decision) settleAsks(ctx context.Context) error {
	d.settle("session", func(reason verdict.Reason) bool {
		return d.widestAnswer(reason) >= approval.Session && slices.Contains(d.standing.approved, d.approvalDigest(reason))
	})
	if d.Verdict == verdict.Ask && d.isForClassifier() {
		if err := d.askClassifier(ctx); err != nil {
			return err
		}
	}
	if d.Verdict == verdict.Ask && d.config.Approver != nil {
		d.askPerson(ctx)
	}
	return nil
}

// settle allows the asks that answers accepts. It is the only place where a
// verdict becomes more lenient, and it never touches a deny.
func (d *decision) settle(by string, answers func(verdict.Reason) bool) {
	if d.Verdict != verdict.Ask {
		return
	}
	var open, settled []verdict.Reason
	for _, reason := range d.Reasons {
		if !answers(reason) {
			open = append(open, reason)
			continue
		}
		reason.Verdict = verdict.Allow
		settled = append(settled, reason)
		d.grants.Read = append(d.grants.Read, reason.Grants.Read...)
		d.grants.Write = append(d.grants.Write, reason.Grants.Write...)
		d.grants.Hosts = append(d.grants.Hosts, reason.Grants.Hosts...)
	}
	if len(settled) == 0 {
		return
	}
	d.answeredBy = append(d.answeredBy, by)
	if d.Reasons = open; len(open) == 0 {
		d.Verdict, d.Reasons = verdict.Allow, settled
	}
}

// anyoneMayAnswer is false for ask rules, and for whatever opens the sandbox.
func anyoneMayAnswer(reason verdict.Reason) bool {
	grants := reason.Grants
	return reason.Needs == verdict.Anyone && len(grants.Read)+len(grants.Write)+len(grants.Hosts) == 0
}

// reachesOutside reports whether an approval could lead to jail's own files.
func (d *decision) reachesOutside(reason verdict.Reason) bool {
	return d.action.Tool == Unsandboxed || len(reason.Grants.Read)+len(reason.Grants.Write) > 0
}

func (d *decision) widestAnswer(reason verdict.Reason) approval.Answer {
	switch {
	case d.reachesOutside(reason), reason.Needs == verdict.PersonAlways && len(reason.Grants.Hosts) == 0:
		return approval.Once
	case reason.Suggest == "", reason.Needs == verdict.Person, d.config.Nested, d.config.Policy.UserSettingsFile() == "",
		credential.Mask(reason.Suggest) != reason.Suggest:
		return approval.Session
	}
	return approval.Always
}

// approvalDigest names what an approval for the session covers: what its allow
// rule would, in the same folder, or with no such rule this very action.
func (d *decision) approvalDigest(reason verdict.Reason) string {
	if reason.Suggest == "" {
		return digestOf("action", reason.Source, reason.Rule, reason.Command, d.action.digest())
	}
	return digestOf("rule", reason.Source, reason.Rule, reason.Suggest, string(d.action.Tool), d.action.Dir)
}

func (d *decision) request() approval.Request {
	request := approval.Request{
		Agent: d.Identity(), Tool: string(d.action.Tool), Subject: d.action.subject(), Dir: d.action.Dir,
		Widest: approval.Always, Running: d.action.Tool == Connect,
	}
	for _, reason := range d.Reasons {
		why := because(reason)
		for _, flag := range flagsFor(verdict.Reason{Grants: reason.Grants}) {
			why += "; as with " + flag
		}
		request.Parts = append(request.Parts, approval.Part{Text: reason.Command, Why: why})
		request.Widest = min(request.Widest, d.widestAnswer(reason))
		request.Outside = request.Outside || d.reachesOutside(reason)
		request.Rules = append(request.Rules, reason.Suggest)
	}
	if request.Widest < approval.Always {
		request.Rules = nil
	}
	return request
}

func (d *decision) askPerson(ctx context.Context) {
	request := d.request()
	answer, err := d.config.Approver.Approve(ctx, request)
	if err != nil {
		if !errors.Is(err, approval.ErrNobody) {
			d.advice = append(d.advice, "the question got no answer: "+err.Error())
		}
		return
	}
	if answer == approval.Deny || answer > approval.Always {
		d.Verdict, d.answeredBy = verdict.Deny, append(d.answeredBy, "person")
		for i := range d.Reasons {
			d.Reasons[i].Verdict = verdict.Deny
			d.Reasons[i].Message += "; a person said no"
		}
		return
	}
	d.answer = min(answer, request.Widest)
	if d.answer >= approval.Session {
		for _, reason := range d.Reasons {
			d.remember = append(d.remember, d.approvalDigest(reason))
		}
	}
	if d.answer == approval.Always {
		d.saveForGood(request.Rules)
	}
	d.settle("person", func(verdict.Reason) bool { return true })
}

func (d *decision) saveForGood(rules []string) {
	key, policy := "permissions.allow", d.config.Policy
	if d.action.Tool == Connect {
		key = "sandbox.network.allowedDomains"
	}
	if err := settingsedit.User(policy).Add(key, rules); err != nil {
		d.answer = approval.Session
		d.warn("the approval holds for this session only, since it could not be saved: " + err.Error())
	}
}
