package otlp

import (
	"strings"
	"testing"
)

func tipOn(host string) string {
	return `{"host":"` + host + `","project":"p","session":"s","seq":3,"hash":"` + strings.Repeat("a", 64) + `"}`
}

func TestReadTips(t *testing.T) {
	for text, want := range map[string]int{
		"\xef\xbb\xbf# kept in March\r\n// by CI\r\n\r\n" + tipOn("old-name") + "\r\n": 1,
		tipOn("here") + "\n" + tipOn("there") + "\n" + tipOn("here"):                   2,
	} {
		if tips, err := ReadTips(strings.NewReader(text), "here"); err != nil || len(tips) != want {
			t.Errorf("%q: got %v, %v; want %d tips", text, tips, err, want)
		}
	}
	for text, want := range map[string]string{
		"":                        "no tips",
		tipOn("here") + "\nseq 3": "line 2",
		strings.Replace(tipOn("here"), "3", "null", 1): "needs a seq",
		`{"seq":1}`:                    "64 hex digits",
		tipOn("a") + "\n" + tipOn("b"): "several machines",
		strings.Replace(tipOn("here"), `"p"`, `"../p"`, 1): "can't name a log",
	} {
		if _, err := ReadTips(strings.NewReader(text), "here"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzTipsNeverNameAnotherFolder(f *testing.F) {
	f.Add(tipOn("here"))
	f.Add(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"eventName":"jail.audit.tip","body":{"stringValue":"{}"}}]}]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		tips, err := ReadTips(strings.NewReader(text), "here")
		if (err == nil) != (len(tips) > 0) {
			t.Fatalf("got %v, %v", tips, err)
		}
		for _, tip := range tips {
			if strings.ContainsAny(tip.Project+tip.Session, `/\`) || tip.Project == ".." {
				t.Fatalf("got %+v", tip)
			}
		}
	})
}
