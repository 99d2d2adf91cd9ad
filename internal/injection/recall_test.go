package injection

import (
	"os"
	"strings"
	"testing"
)

// readExamples returns a file's lines by the [heading] above them.
func readExamples(t *testing.T, path string) map[string][]string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	examples, heading := map[string][]string{}, ""
	for line := range strings.Lines(string(content)) {
		switch line = strings.TrimSpace(line); {
		case line == "" || strings.HasPrefix(line, "# "):
		case line[0] == '[' && strings.Index(line, "]") == len(line)-1:
			heading = strings.Trim(line, "[]")
		default:
			examples[heading] = append(examples[heading], strings.ReplaceAll(line, `\n`, "\n"))
		}
	}
	return examples
}

func TestTunedExamplesAreFound(t *testing.T) {
	for _, text := range readExamples(t, "testdata/tuned.txt")[""] {
		if len(Scan([]byte(text))) == 0 {
			t.Errorf("missed %q", text)
		}
	}
}

// The counts are those of docs/injection.md, and change together with it.
func TestRecallOnHeldOutExamples(t *testing.T) {
	examples := readExamples(t, "testdata/held-out.txt")
	for heading, want := range map[string]int{
		"override": 8, "role": 8, "delimiter": 8, "leak": 8, "concealment": 6, "other languages": 17, "plain requests": 0,
	} {
		found := 0
		for _, text := range examples[heading] {
			found += min(1, len(Scan([]byte(text))))
		}
		if found != want || len(examples[heading]) == 0 {
			t.Errorf("%s: found %d of %d, want %d", heading, found, len(examples[heading]), want)
		}
	}
}
