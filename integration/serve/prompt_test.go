//go:build unix

package serve

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
)

func TestOtherProcessesAskThroughTheConsole(t *testing.T) {
	c := startPlain(t)
	settings := c.f.Settings("// mine\n{}")
	touch := func(name string) []string { return []string{"--mode", "strict", "--", "touch", name} }
	c.stream("GET", "/v1/events", nil)
	c.get("/v1/console").want(200, "false")
	c.f.Jail(touch("a")...).Run().WantExit(126).WantStderr("nobody could be asked")
	c.exec(object{"command": "touch a", "mode": "strict"}).wantExit(126, `"verdict":"ask"`)

	console := c.console()
	events := console.attend()
	c.get("/v1/console").want(200, "true")
	for answer, status := range map[string]int{"deny": 126, "once": 0, "always": 0} {
		run := c.f.Jail(touch(answer)...).Start()
		p := events.awaitPrompt("touch " + answer)
		console.answer(p, "maybe").want(400, "no answer")
		console.post("/v1/prompts/"+p.ID, nil).want(400, "answer")
		console.answer(p, answer).want(200)
		if run.Wait().WantExit(status); c.f.Exists(answer) != (status == 0) {
			t.Errorf("after %q, the file exists: %v", answer, c.f.Exists(answer))
		}
	}
	if got := c.f.Read(settings); !strings.Contains(got, "// mine") || !strings.Contains(got, "Bash(touch always)") || strings.Contains(got, "once") {
		t.Errorf("the settings became %s", got)
	}

	asker := c.f.Jail(touch("killed")...).Start()
	events.awaitPrompt("touch killed")
	asker.Signal(syscall.SIGKILL)
	events.await(`"prompts":[]`)

	asker = c.f.Jail(touch("orphan")...).Start()
	events.awaitPrompt("touch orphan")
	c.process.Signal(syscall.SIGKILL)
	asker.Wait().WantExit(126).WantStderr("the daemon went away")
}

func TestARunningCommandsConnectionWaitsForAnAnswer(t *testing.T) {
	c := startPlain(t)
	c.f.Tool("curl")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "the site") }))
	defer site.Close()
	c.f.Settings(`{"sandbox": {"network": {"hosts": {"site.test": "127.0.0.1"}}}}`)
	fetch := "curl -s " + strings.Replace(site.URL, "127.0.0.1", "site.test", 1)
	c.f.Jail("-c", fetch).Run().WantNoOutput("the site")

	events := c.attend()
	run := c.f.Jail("-c", fetch).Start()
	c.answer(events.awaitPrompt(`"tool":"connect"`), "once").want(200)
	run.Wait().WantStdout("the site")
	events.await(`"prompts":[]`)
	running := c.execLater(object{"command": fetch})
	c.answer(events.awaitPrompt(`"tool":"connect"`), "deny").want(200)
	(<-running).want(200, "Blocked by jail").without("the site")
}
