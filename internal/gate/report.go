package gate

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// A Report is one thing that only an agent's runtime can see.
type Report struct {
	// Violation is the type of a bad turn.
	Violation string `json:"violation"`
	GoodTurn  bool   `json:"good_turn"`
	// ModelCall is "begin", "success" or "failure".
	ModelCall   string `json:"model_call"`
	UserMessage string `json:"user_message"`
	// Reason goes with a violation or a failure.
	Reason string `json:"reason"`
}

// Check says what is wrong with a report, before any session is touched.
func (r Report) Check() error {
	given := 0
	for _, isSet := range []bool{r.Violation != "", r.GoodTurn, r.ModelCall != "", r.UserMessage != ""} {
		if isSet {
			given++
		}
	}
	switch {
	case given == 0:
		return errors.New("the report is empty; give a violation, a good turn, a model call or a user's message")
	case given > 1:
		return errors.New("a report tells of one thing; send the others apart")
	case len(r.UserMessage) > MaxUserMessageBytes:
		return errLongMessage
	}
	switch r.ModelCall {
	case "", "begin", "success", "failure":
		return nil
	}
	return fmt.Errorf("%.40q is no stage of a model call: use begin, success or failure", r.ModelCall)
}

// Report tells the session. For the beginning of a model call that the breaker
// refuses, it gives the time to wait, in whole seconds.
func (g *Gate) Report(r Report) (wait time.Duration, err error) {
	switch err := r.Check(); {
	case err != nil:
		return 0, err
	case r.Violation != "":
		return 0, g.ReportViolation(Violation{Type: r.Violation, Reason: r.Reason})
	case r.GoodTurn:
		return 0, g.ReportGoodTurn()
	case r.UserMessage != "":
		return 0, g.HearUser(r.UserMessage)
	case r.ModelCall == "success":
		return 0, g.ReportModelCall(nil)
	case r.ModelCall == "failure":
		return 0, g.ReportModelCall(errors.New(cmp.Or(r.Reason, "no reason given")))
	}
	wait, err = g.AdmitModelCall()
	return roundUp(wait), err
}
