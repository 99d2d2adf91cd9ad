package protect

import (
	"strings"
	"testing"
)

func FuzzPointer(f *testing.F) {
	f.Add([]byte("gitdir: ../.git/modules/a\r\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		target, ok := parsePointer(content)
		rest, whole := strings.CutPrefix(string(content), "gitdir: "+target)
		if ok && (!whole || strings.Trim(rest, "\r\n") != "" || strings.Contains(target, "\x00")) {
			t.Errorf("%q is taken to lead to %q", content, target)
		}
	})
}
