package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jail-sandbox/jail/internal/classifier"
	"github.com/jail-sandbox/jail/internal/credential"
	"github.com/jail-sandbox/jail/internal/secrets"
	"github.com/jail-sandbox/jail/internal/session"
	"github.com/jail-sandbox/jail/internal/verdict"
	"github.com/jail-sandbox/jail/profiles"
)

// MaxUserMessageBytes is the longest message of the user's that is kept.
const MaxUserMessageBytes = 16 << 10

var errLongMessage = errors.New("a user's message can be at most 16 KiB; send the part that says what to do and what not to")

// HearUser keeps a message that a person wrote to the agent, for the
// classifier. Never give it anything that a tool or a model produced.
func (g *Gate) HearUser(message string) error {
	if len(message) > MaxUserMessageBytes {
		return errLongMessage
	}
	return g.update(func(c *change) { c.Hear(credential.Mask(message)) })
}

func (g *Gate) newClassifier() (*classifier.Client, error) {
	settings := g.config.Policy.Settings().AutoMode
	config := classifier.Config{API: settings.API, URL: settings.URL, Model: settings.Model}
	if settings.Key != "" {
		config.Key = func(ctx context.Context) (string, error) { return secrets.Resolve(ctx, settings.Key, g.environ()) }
	}
	return classifier.New(config)
}

// isForClassifier is false if a person must look at the action anyway.
func (d *decision) isForClassifier() bool {
	return d.mode == profiles.ModeAuto && !slices.ContainsFunc(d.Reasons, func(r verdict.Reason) bool { return !anyoneMayAnswer(r) })
}

// askClassifier leaves the verdict at "ask" unless the classifier rules.
func (d *decision) askClassifier(ctx context.Context) error {
	if d.standing.autoOff {
		d.cannotClassify("it blocked too many actions, and is off until the session is resumed")
		return nil
	}
	if err := d.classify(ctx); err != nil || d.ruling == nil {
		return err
	}
	if d.ruling.Allowed {
		d.settle("classifier", anyoneMayAnswer)
	} else {
		d.answeredBy = append(d.answeredBy, "classifier")
		d.add(denial(d.action, "auto mode", "the classifier blocked it: "+d.screenText(d.ruling.Reason, d.action)))
	}
	return d.update(func(c *change) {
		if c.Auto.Observe(!d.ruling.Allowed, c.limits.Auto) {
			c.note(autoModeStopped, decisionDeny, map[string]string{
				"blocks_in_a_row": strconv.Itoa(c.Auto.InARow), "blocks": strconv.Itoa(c.Auto.Total),
			})
			d.advice = append(d.advice, "auto mode has stopped after too many blocks; from now on a person is asked")
		}
	})
}

func (d *decision) cannotClassify(why string) {
	for i := range d.Reasons {
		if d.Verdict == verdict.Ask {
			d.Reasons[i].Message += " (auto mode did not decide: " + why + ")"
		}
	}
}

// probeIfDue lets this action be the probe of a session that the breaker stopped.
func (d *decision) probeIfDue(ctx context.Context) error {
	if d.standing.stop.Cause != session.BreakerOpen || d.mode != profiles.ModeAuto {
		return nil
	}
	if err := d.classify(ctx); err != nil {
		return err
	}
	return d.readStanding()
}

// classify sets d.ruling if it can. Its error is the session's, not the model's.
func (d *decision) classify(ctx context.Context) error {
	if d.ruling != nil {
		return nil
	}
	client, unfit := d.classifier()
	question, hindrance := d.question()
	if unfit = errors.Join(unfit, hindrance); unfit != nil {
		d.cannotClassify(unfit.Error())
		return nil
	}
	wait, err := d.AdmitModelCall()
	if err != nil || wait > 0 {
		d.cannotClassify(fmt.Sprintf("the circuit breaker is open for %v more", roundUp(wait)))
		return err
	}
	ruling, failure := client.Classify(ctx, question)
	switch {
	case failure == nil:
		d.ruling = &ruling
	case ctx.Err() != nil:
		return d.update(func(c *change) { c.Breaker.Abandon() })
	default:
		d.cannotClassify(failure.Error())
	}
	return d.ReportModelCall(failure)
}

func (d *decision) question() (classifier.Question, error) {
	subject := strings.TrimSpace(d.action.Method + " " + d.action.subject())
	switch {
	case len(subject) > classifier.MaxActionBytes:
		return classifier.Question{}, errors.New("the action is over 32 KiB")
	case credential.Mask(subject) != subject:
		// Masking it could as well hide a command from the model.
		return classifier.Question{}, errors.New("the action seems to hold a credential, which is not sent to a model")
	}
	question := classifier.Question{Action: classifier.Action{
		Tool: string(d.action.Tool), Subject: subject, Dir: d.action.Dir, Workspace: d.config.Policy.Workspace(),
	}}
	for _, message := range d.standing.messages {
		question.Messages = append(question.Messages, classifier.FromUser(message))
	}
	return question, nil
}
