package supervisor

import (
	"bytes"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func FuzzSockaddr(f *testing.F) {
	f.Add([]byte{unix.AF_INET, 0, 1, 187, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0})
	f.Add(append([]byte{unix.AF_INET6, 0}, make([]byte, 22)...))
	f.Add([]byte("\x01\x00/run/a\x00b"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		if len(raw) < 2 {
			return // readSockaddr refuses it.
		}
		if to, err := sockaddr(raw).destination(); err == nil && (!to.IsValid() || to.Addr().IsUnspecified() || to.Addr().Is4In6()) {
			t.Errorf("%x would be judged as %v", raw, to)
		}
		if path := sockaddr(raw).unixPath(); !bytes.HasPrefix(raw[2:], []byte(path)) || strings.Contains(path, "\x00") {
			t.Errorf("%x names %q", raw, path)
		}
	})
}
