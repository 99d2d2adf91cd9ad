// Package front joins jail's own programs (the command line, MCP, the daemon)
// to a launcher's sandbox more closely than the public interface does.
package front

import (
	"cmp"

	"github.com/jail-sandbox/jail/internal/approval"
	"github.com/jail-sandbox/jail/internal/gate"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/netproxy"
	"github.com/jail-sandbox/jail/profiles"
)

// A Link reaches launcher.New through [Link.Join]. Every input may be nil.
type Link struct {
	// Approver reaches a person.
	Approver approval.Approver
	// Reachable says whether the approver could reach one just now. If it is
	// nil, any approver can.
	Reachable func() bool
	// Events hears each entry of the log as it is written: decisions, denials,
	// connections and results. It may be called concurrently.
	Events func(gate.Event)
	// Screening says who looks for prompt injection in a command's output.
	Screening Screening
	// Shell, if set, is the command line that runs a script in place of
	// "bash -c SCRIPT". The gate judges the script alone, so the front answers for
	// the rest. The program is not taken from where a command could plant it.
	Shell []string

	// Gate is set by the launcher. Actions other than commands go through it too,
	// and so share the commands' session, approvals and log. The sandbox closes it.
	Gate *gate.Gate
	// Proxy is set by the launcher. It makes a proxy for the front's own requests,
	// which logs as a command's does. The caller closes it.
	Proxy func(*profiles.Policy) *netproxy.Server
	// Denied is set by the launcher. It logs a refusal that the front made in the
	// sandbox's place.
	Denied func(sandbox.Denial) error
}

// A Socket takes a link. The launcher's Config embeds one, which no program
// outside this module can reach.
type Socket struct{ link *Link }

func (s *Socket) socket() *Socket { return s }

// Join puts the link into a launcher's Config.
func (l *Link) Join(config interface{ socket() *Socket }) { config.socket().link = l }

// LinkIn returns the link that was joined, or else an empty one.
func LinkIn(s Socket) *Link { return cmp.Or(s.link, &Link{}) }

// Screening says when the launcher screens a command's output.
type Screening uint8

// The choices. Output that goes to a terminal is never screened.
const (
	ScreenForAgents Screening = iota
	ScreenAlways
	// ScreenedByFront leaves it to the front, which uses [gate.Gate.Screen].
	ScreenedByFront
)
