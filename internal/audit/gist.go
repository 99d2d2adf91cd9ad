package audit

import (
	"cmp"
	"encoding/json"
	"net"

	"github.com/jail-sandbox/jail/internal/display"
)

// A Gist is what a person wants to know of an entry. Any part may be empty.
type Gist struct {
	// Kind is the tool or the kind of access, and Subject the command, path or host.
	Kind, Subject string
	Rule, Fix     string
}

// Gist picks the main points out of the entry's detail.
func (e Entry) Gist() Gist {
	var detail struct {
		Tool, Kind, Command, Path, URL, Target, Host, Rule, Fix string
		Argv                                                    []string
		Port                                                    json.Number
	}
	// A member of another type is left out, and the rest still fill in.
	_ = json.Unmarshal(e.Detail, &detail)
	if detail.Port != "" {
		detail.Host = net.JoinHostPort(detail.Host, detail.Port.String())
	}
	subject := cmp.Or(detail.Command, display.ShellQuote(detail.Argv...), detail.Path, detail.URL, detail.Target, detail.Host)
	return Gist{cmp.Or(detail.Tool, detail.Kind, e.Action), subject, detail.Rule, detail.Fix}
}
