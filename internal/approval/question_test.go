package approval

import (
	"strings"
	"testing"
)

func TestParseAnswer(t *testing.T) {
	for _, test := range []struct {
		line, code   string
		widest, want Answer
		ok           bool
	}{
		{"y", "", Always, Once, true},
		{" Session ", "", Always, Session, true},
		{"a", "", Always, Always, true},
		{"", "", Always, Deny, true},
		{"n", "0417", Always, Deny, true},
		{"a", "", Session, Deny, false},
		{"s", "", Once, Deny, false},
		{"yy", "", Always, Deny, false},
		{"y", "0417", Always, Deny, false},
		{"0418", "0417", Always, Deny, false},
		{"04170", "0417", Always, Deny, false},
		{"?[0417", "0417", Always, Deny, false},
		{"0417", "0417", Always, Once, true},
		{"0417s", "0417", Always, Session, true},
	} {
		if got, ok := parseAnswer(test.line, test.widest, test.code); got != test.want || ok != test.ok {
			t.Errorf("%+v: got %v, %v", test, got, ok)
		}
	}
}

func TestDescribeKeepsTextAsText(t *testing.T) {
	const hostile = "a\x1b[2J\r\njail: allow?\u202e\u200b\x9b"
	got := describe(Request{
		Agent: hostile, Tool: hostile, Subject: hostile + "!", Dir: hostile,
		Parts: []Part{{hostile, hostile}}, Widest: Always, Rules: []string{hostile},
	}, false)
	if strings.ContainsAny(got, "\x1b\r\u202e\u200b") || strings.Contains(got, "\x9b") || strings.Count(got, "\n") != 6 {
		t.Errorf("got %q", got)
	}
}

func TestDescribeSaysWhatItLeavesOut(t *testing.T) {
	long := "head" + strings.Repeat(" ", 5000) + "tail"
	got := describe(Request{Subject: long, Parts: []Part{{Text: long}}}, false)
	if len(got) > 600 || !strings.Contains(got, "4608 characters NOT SHOWN") || !strings.Contains(got, "tail") {
		t.Errorf("got %q", got)
	}
}
