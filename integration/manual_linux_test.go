package integration

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

// A manualPage is a page of docs/, and a project in which to follow it.
type manualPage struct {
	*harness.Fixture
	t      *testing.T
	blocks []string
}

func openManual(t *testing.T, name string) manualPage {
	text, err := os.ReadFile(filepath.Join("../docs", name))
	if err != nil {
		t.Fatal(err)
	}
	p := manualPage{t: t, Fixture: harness.New(t, harness.As(harness.Unprivileged()))}
	for _, block := range regexp.MustCompile("(?s)```(?:sh|console)\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		p.blocks = append(p.blocks, block[1])
	}
	return p
}

func (p manualPage) jailCommands() (commands []string) {
	for _, line := range regexp.MustCompile(`(?m)^(?:\$ )?(jail .*)`).FindAllStringSubmatch(strings.Join(p.blocks, ""), -1) {
		commands = append(commands, line[1])
	}
	return commands
}

// standIn keeps the examples off the network.
func (p manualPage) standIn(programs ...string) {
	for _, program := range programs {
		p.WriteExecutable(p.InOutside("bin/"+program), "#!/bin/sh\n")
	}
}

func (p manualPage) shell(script string) *harness.Cmd {
	return p.Control("bash", "-c", "PATH="+p.InOutside("bin")+":"+filepath.Dir(harness.Binary(p.t))+":$PATH\n"+script)
}

// collector writes what it is sent to a file, as a collector's file exporter does.
func (p manualPage) collector(file string) (url string) {
	received := ""
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received += string(body) + "\n"
		p.Write(file, received)
	}))
	p.t.Cleanup(server.Close)
	return server.URL
}

func TestTheManualsCommandsRun(t *testing.T) {
	pages, _ := filepath.Glob("../docs/*.md")
	for _, path := range pages {
		name := filepath.Base(path)
		if name == "daemon.md" {
			continue // It has the next test to itself.
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := openManual(t, name)
			p.standIn("make", "npm", "curl", "git")
			p.WriteExecutable("build.sh", "#!/bin/sh\n")
			p.WriteExecutable("app", "#!/bin/sh\n")
			p.Write("README.md", "An app.\n")
			p.Mkdir("docs")
			p.Jail("--session", "fix-build", "-c", `mkdir -p "$npm_config_cache"`).Run().WantExit(0)
			for _, command := range p.jailCommands() {
				status, input := 0, ""
				switch {
				case strings.HasPrefix(command, "jail check --deny"), strings.HasPrefix(command, "jail why connect"):
					status = 1
				case strings.HasPrefix(command, "jail log export"):
					command = regexp.MustCompile(`http://\S+`).ReplaceAllString(command, p.collector("received.jsonl"))
				case strings.HasPrefix(command, "jail secret set"):
					p.StartKeyring()
					input = harness.Secret
				}
				p.shell(command).WithInput(input).Run().WantExit(status)
			}
		})
	}
}

func TestTheManualsDaemonExampleRuns(t *testing.T) {
	t.Parallel()
	p := openManual(t, "daemon.md")
	p.Tool("jq")
	p.Tool("curl")
	p.standIn("make")
	p.Setenv("BROWSER", p.WriteExecutable(p.InOutside("browser"), "#!/bin/sh\ntouch "+p.Path("opened")+"\n"))
	if len(p.blocks) != 2 {
		t.Fatalf("this knows the daemon's start and one client, and the page has %d examples", len(p.blocks))
	}
	daemon := p.shell("exec " + p.jailCommands()[0]).Start()
	harness.Eventually(t, "the browser", func() bool { return p.Exists("opened") })
	client := p.shell(p.blocks[1]).Start()
	client.Await(`"exit_code":0`)
	// The last request streams events until the daemon stops.
	harness.Eventually(t, "an event", func() bool {
		p.Jail("--", "true").Run().WantExit(0)
		return strings.Contains(client.Await(""), "event: tool_allowed")
	})
	daemon.Signal(syscall.SIGINT)
	daemon.Wait().WantExit(0).WantStderr("jail: serving at http://127.0.0.1:")
	client.Wait()
}
