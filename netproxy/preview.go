package netproxy

import (
	"errors"

	"github.com/jail-sandbox/jail/profiles"
)

// Preview returns the decision about a connection to host:port, with no lookup,
// packet or question. Address is zero where only DNS knows it; a real
// connection judges that answer too.
func Preview(policy *profiles.Policy, authority string) (Connection, error) {
	to, err := parseTarget(authority, 0)
	if err != nil {
		return Connection{}, err
	}
	s := New(Config{Policy: policy})
	defer s.Close()
	r, err := s.judgeHost(s.alive, to, "")
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.Connection, nil
	} else if err != nil {
		return Connection{}, err
	}
	allowed, refused := s.judgeAddresses(r, s.fixedAddresses(to.host), true)
	if refused != nil {
		return refused.Connection, nil
	}
	record := r.record()
	if len(allowed) > 0 {
		record.Address = allowed[0]
	}
	return record, nil
}
