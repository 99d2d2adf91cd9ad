package netproxy

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/socks5"
	"github.com/jail-sandbox/jail/profiles"
)

// A refusal is the policy's no.
type refusal struct {
	Connection
	// why completes a sentence that starts with the target.
	why string
}

func (r *refusal) Error() string {
	advice := "No flag overrules this."
	if strings.HasPrefix(r.Fix, "--") {
		advice = "To allow it, run jail with " + r.Fix
	} else if r.Fix != "" {
		advice = "To allow it, " + r.Fix + "."
	}
	return fmt.Sprintf("Blocked by jail network policy: %s %s.\n%s", r.Target(), r.why, advice)
}

func refuse(to target, via Via, reason Reason, rule, fix, why string) *refusal {
	return &refusal{Connection{Host: to.host, Port: to.port, Via: via, Blocked: reason, Rule: rule, Fix: fix}, why}
}

// refuseByList explains a no from the policy's lists.
func refuseByList(to target, via Via, decision profiles.Decision) *refusal {
	if decision.Ground == profiles.Unlisted {
		return refuse(to, via, NotAllowed, decision.Rule, cmp.Or(decision.Fix, allowFlag(to)), "is not on the allowlist")
	}
	fix := cmp.Or(decision.Fix, fmt.Sprintf("change %s in %s", decision.Rule, decision.Source))
	return refuse(to, via, Denied, decision.Rule, fix, "is denied by "+decision.Rule)
}

func allowFlag(to target) string { return "--allow-domain " + display.ShellQuote(to.String()) }

// report tells the observer of a refusal, and returns it.
func (s *Server) report(r *refusal) error {
	s.observe(r.Connection)
	return r
}

// A badRequestError is something that the client got wrong.
type badRequestError struct{ error }

// ErrSetup is in the chain of a [Connection]'s error when the user has
// something to fix, as opposed to a server that is down.
var ErrSetup = errors.New("the network settings need attention")

type setupError struct{ error }

func (e setupError) Is(target error) bool { return target == ErrSetup }
func (e setupError) Unwrap() error        { return e.error }

func asSetupError(err error) error {
	if err == nil {
		return nil
	}
	return setupError{err}
}

// errorResponse tells an HTTP client of a refusal or a failure.
func errorResponse(request *http.Request, err error) *http.Response {
	header := http.Header{"Content-Type": {"text/plain; charset=utf-8"}, "X-Content-Type-Options": {"nosniff"}}
	status, text := http.StatusBadGateway, "jail: "+err.Error()
	if refused, ok := errors.AsType[*refusal](err); ok {
		status, text = http.StatusForbidden, refused.Error()
		header.Set("X-Jail-Blocked", string(refused.Blocked))
	} else if _, ok := errors.AsType[badRequestError](err); ok {
		status = http.StatusBadRequest
	} else if errors.Is(err, errNoToken) {
		status = http.StatusProxyAuthRequired
		header.Set("Proxy-Authenticate", `Basic realm="jail"`)
	}
	text += "\n"
	return &http.Response{
		StatusCode: status, ProtoMajor: 1, ProtoMinor: 1, Header: header, Request: request, Close: true,
		Body: io.NopCloser(strings.NewReader(text)), ContentLength: int64(len(text)),
	}
}

// socksStatus tells a SOCKS5 client of a refusal or a failure.
func socksStatus(err error) socks5.Status {
	if _, ok := errors.AsType[*refusal](err); ok {
		return socks5.NotAllowed
	}
	if errors.Is(err, syscall.ECONNREFUSED) {
		return socks5.ConnectionRefused
	}
	return socks5.HostUnreachable
}
