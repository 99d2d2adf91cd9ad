package netproxy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/jail-sandbox/jail/internal/ipscope"
	"github.com/jail-sandbox/jail/profiles"
)

// judgeAddresses returns the addresses that may be dialled, or a refusal if
// there are none. An upstream proxy picks for itself, so there all must pass.
// fixed says that the user chose the addresses, not a name's owner.
func (s *Server) judgeAddresses(r *route, addresses []netip.Addr, fixed bool) ([]netip.Addr, *refusal) {
	var allowed []netip.Addr
	var first *refusal
	for _, address := range addresses {
		address = address.WithZone("").Unmap()
		if refused := s.judgeAddress(r, address, fixed); refused != nil {
			refused.Address = address
			first = cmp.Or(first, refused)
		} else {
			allowed = append(allowed, address)
		}
	}
	if first != nil && (allowed == nil || r.proxy != nil) {
		return nil, first
	}
	return allowed, nil
}

func (s *Server) judgeAddress(r *route, address netip.Addr, fixed bool) *refusal {
	forms := ipscope.Forms(address)
	if address.IsUnspecified() {
		// Dialling it reaches loopback.
		forms = append(forms, s.fixedAddresses(localhost)...)
	}
	listed := false
	for i, form := range forms {
		decision := s.config.Policy.Connect(form.String(), r.port)
		if !decision.Allowed && decision.Ground != profiles.Unlisted {
			refused := refuseByList(r.target, r.via, decision)
			refused.why = fmt.Sprintf("leads to %s, which %s", form, refused.why)
			return refused
		}
		listed = listed || i == 0 && decision.Allowed && decision.Exact
	}
	reach := scope(address, s.machine)
	if reach == ipscope.Local {
		if refused := s.guardDaemon(r); refused != nil {
			return refused
		}
	}
	rule, fix := "a private address needs an exact entry", allowFlag(r.target)
	switch {
	case reach == ipscope.Public || listed:
		return nil
	case reach == ipscope.LinkLocal:
		rule, fix = "a link-local address needs an entry of its own", allowFlag(target{address.String(), r.port})
	case r.exact || r.approved && fixed:
		return nil
	}
	return refuse(r.target, r.via, PrivateAddress, rule, fix, fmt.Sprintf("leads to the %s address %s, and %s", reach, address, rule))
}

// guardDaemon refuses the port of jail's daemon, which runs commands with a
// policy of the caller's choice. The daemon may start at any time.
func (s *Server) guardDaemon(r *route) *refusal {
	const rule = "jail's daemon is never reachable"
	path := filepath.Join(s.config.Policy.DataDir(), "daemon.json")
	switch port, err := daemonPort(path); {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return nil
	case err != nil:
		return refuse(r.target, r.via, Denied, rule, "restart jail serve, or delete "+path, "may be jail's daemon, whose port cannot be read")
	case port == r.port:
		return refuse(r.target, r.via, Denied, rule, "", "is jail's daemon")
	}
	return nil
}

func daemonPort(path string) (uint16, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	var daemon struct {
		URL string `json:"url"`
	}
	if err := json.Unmarshal(content, &daemon); err != nil {
		return 0, err
	}
	address, err := url.Parse(daemon.URL)
	if err != nil {
		return 0, err
	}
	port, err := strconv.ParseUint(address.Port(), 10, 16)
	return uint16(port), err
}
