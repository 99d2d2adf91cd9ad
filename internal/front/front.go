// Package front joins jail's own programs (the command line, MCP, the daemon)
// to a launcher's sandbox more closely than the public interface does.
package front

import (
	"github.com/jail-sandbox/jail/internal/approval"
	"github.com/jail-sandbox/jail/internal/gate"
)

// A Link is handed to launcher.NewFront. Every input may be nil.
type Link struct {
	// Approver reaches a person.
	Approver approval.Approver
	// Reachable says whether the approver could reach one just now. If it is
	// nil, any approver can.
	Reachable func() bool
	// Events hears each entry of the log as it is written: decisions, denials,
	// connections and results. It may be called concurrently.
	Events func(gate.Event)

	// Gate is set by NewFront. Actions other than commands go through it too,
	// and so share the commands' session, approvals and log. The sandbox closes it.
	Gate *gate.Gate
}
