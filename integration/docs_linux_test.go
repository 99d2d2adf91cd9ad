package integration

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

func TestTheReadmeTranscriptIsReal(t *testing.T) {
	readme, err := os.ReadFile("../README.md")
	if err != nil {
		t.Fatal(err)
	}
	_, transcript, _ := strings.Cut(string(readme), "```console\n$ ")
	transcript, _, _ = strings.Cut(transcript, "```")
	f := harness.New(t, harness.WorkspaceAt("home/app"))
	for _, tool := range []string{"make", "cc", "curl"} {
		f.Tool(tool)
	}
	f.Write("Makefile", "hello: hello.c\n\tcc -o hello hello.c\n")
	f.Write("hello.c", "int main(void) { return 0; }\n")
	f.Write("postinstall.sh", "cat ~/.ssh/id_ed25519\ncp hello .git/hooks/pre-commit\ncurl -sS https://example.test\n")
	f.Control("git", "init", "-q").Run().WantExit(0)
	// Each version of curl words this in its own way.
	curlError := regexp.MustCompile(`curl: \(\d+\) .*403.*`)
	for step := range strings.SplitSeq(transcript, "$ ") {
		command, want, _ := strings.Cut(step, "\n")
		script := "PATH=" + filepath.Dir(harness.Binary(t)) + ":$PATH; exec 2>&1; " + command
		got := strings.ReplaceAll(f.ControlScript(script).Run().Stdout, f.Home, "/home/me")
		if curlError.ReplaceAllString(got, "") != curlError.ReplaceAllString(want, "") {
			t.Errorf("$ %s\nthe README shows:\n%sbut it prints:\n%s", command, want, got)
		}
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	top, _ := filepath.Glob("../*.md")
	pages, _ := filepath.Glob("../docs/*.md")
	link := regexp.MustCompile(`\]\(([^):#]+)[)#]`)
	for _, page := range append(top, pages...) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range link.FindAllSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), string(match[1]))); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
