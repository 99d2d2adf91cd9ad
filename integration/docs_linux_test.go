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

// commandsIn lists the lines of a page's shell blocks that start jail.
func commandsIn(page string) (commands []string) {
	for _, block := range regexp.MustCompile("(?s)```(?:sh|console)\n(.*?)```").FindAllStringSubmatch(page, -1) {
		for _, line := range regexp.MustCompile(`(?m)^(?:\$ )?(jail .*)`).FindAllStringSubmatch(block[1], -1) {
			commands = append(commands, line[1])
		}
	}
	return commands
}

func TestTheManualsCommandsRun(t *testing.T) {
	statuses := map[string]int{"jail check --deny": 1, "jail why connect": 1}
	// These need a browser, a collector or a keychain, and have tests of their own. Here only their flags are checked.
	needMore := regexp.MustCompile(`^jail (serve|log export|secret set|log --verify --tips received)`)
	pages, _ := filepath.Glob("../docs/*.md")
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		commands := commandsIn(string(text))
		if len(commands) == 0 {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			f := harness.New(t)
			// Stand-ins keep the examples off the network.
			for _, program := range []string{"bin/make", "bin/npm", "bin/curl", "bin/git"} {
				f.WriteExecutable(f.InOutside(program), "#!/bin/sh\n")
			}
			f.WriteExecutable("build.sh", "#!/bin/sh\n")
			f.WriteExecutable("app", "#!/bin/sh\n")
			f.Write("README.md", "An app.\n")
			f.Mkdir("docs")
			f.Jail("--session", "fix-build", "-c", `mkdir -p "$npm_config_cache"`).Run().WantExit(0)
			for _, command := range commands {
				status := 0
				for prefix, other := range statuses {
					if strings.HasPrefix(command, prefix) {
						status = other
					}
				}
				if needMore.MatchString(command) {
					command, _, _ = strings.Cut(command, "#")
					command += " --help"
				}
				f.ControlScript("PATH=" + f.InOutside("bin") + ":" + filepath.Dir(harness.Binary(t)) + ":$PATH; " + command).Run().WantExit(status)
			}
		})
	}
}
