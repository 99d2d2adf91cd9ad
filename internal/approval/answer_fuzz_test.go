package approval

import (
	"strings"
	"testing"
)

func FuzzAnswer(f *testing.F) {
	f.Add(" 47 Always\r", uint8(Session))
	f.Fuzz(func(t *testing.T, line string, widest uint8) {
		const code = "47"
		answer, ok := parseAnswer(line, Answer(widest), code)
		if answer != Deny && (!ok || !strings.Contains(line, code) || answer > max(Answer(widest), Once)) {
			t.Errorf("%q gives %v where the widest is %d", line, answer, widest)
		}
	})
}
