package machine

import (
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/internal/hostname"
)

func FuzzHostsAndResolver(f *testing.F) {
	f.Add("\ufeff::ffff:10.0.0.1%eth0 A.test. b # c\r\n0.0.0.0 x\nsearch a.test .\noptions ndots:5\n")
	f.Fuzz(func(t *testing.T, text string) {
		var n Network
		n.readHosts(strings.NewReader(text))
		n.readResolver(strings.NewReader(text))
		names := n.Search
		for _, host := range n.Hosts {
			if names = append(names, host.Name); !host.Address.IsValid() || host.Address.Is4In6() || host.Address.Zone() != "" {
				t.Errorf("%q gives %v", text, host)
			}
		}
		for _, name := range names {
			if normal, err := hostname.Normalize(name); err != nil || normal != name {
				t.Errorf("%q gives the name %q", text, name)
			}
		}
	})
}
