//go:build unix

package serve

import (
	"strings"
	"syscall"
	"testing"
)

func TestAScopedTokenCannotWiden(t *testing.T) {
	c := startPlain(t, "--timeout", "10m")
	scoped := c.scoped()
	c.f.Symlink(c.f.Outside, "link")
	for want, body := range map[string]object{
		"cannot switch to bypassPermissions": {"mode": "bypassPermissions"},
		"cannot switch to auto":              {"mode": "auto"},
		"rules or settings":                  {"flags": object{"allow_write": []string{c.f.Outside}}},
		"cannot raise the timeout":           {"timeout": 601},
		"workspace \\\"" + c.f.Home:          {"workspace": c.f.Home},
		"workspace \\\"" + c.f.Path("link"):  {"workspace": c.f.Path("link")},
		"workspace \\\"" + c.f.Path("sub"):   {"workspace": c.f.Mkdir("sub")},
	} {
		if body["flags"] == nil && body["timeout"] == nil {
			scoped.post("/v1/sessions", body).want(403, want)
		}
		body["command"] = "true"
		c.exec(body).wantExit(0)
		scoped.exec(body).want(403, want)
		scoped.post("/v1/exec/stream", body).want(403, want)
	}
	scoped.exec(object{"command": "true", "mode": "strict", "timeout": 600, "workspace": c.f.Workspace}).wantExit(0)
	c.scoped(c.f.Outside).exec(object{"command": "touch listed", "workspace": c.f.Outside}).wantExit(0)

	c.f.Settings(`{"permissions": {"defaultMode": "plan"}}`)
	c.exec(object{"command": "touch made", "mode": "default"}).wantExit(0)
	scoped.exec(object{"command": "touch made", "mode": "acceptEdits"}).want(403, "looser")
}

func TestAScopedTokenDoesNotMakeHomeWritable(t *testing.T) {
	c := startPlain(t)
	c.f.Workspace = c.f.Home
	c.process.Signal(syscall.SIGTERM)
	c.process.Wait()
	c = start(t, c.f)
	body := object{"command": "touch made", "workspace": c.f.Home, "session": "s"}
	c.scoped().exec(body).wantExit(1)
	c.scoped().exec(body).wantExit(1)
	c.exec(body).wantExit(0)
}

func TestWhatAScopedTokenMayAnswer(t *testing.T) {
	c := startPlain(t, "--mode", "strict")
	settings := c.f.Settings("// mine\n{}")
	scoped := c.scoped()
	events := scoped.attend()

	running := scoped.execLater(object{"command": "touch a", "session": "s"})
	p := events.awaitPrompt("touch a")
	c.get("/v1/prompts").want(200, `"widest":"always"`)
	scoped.answer(p, "always").want(403, "cannot save")
	scoped.answer(p, p.Widest).want(200, "session")
	(<-running).wantExit(0)
	scoped.answer(p, "once").want(404)
	scoped.exec(object{"command": "touch a", "session": "s"}).wantExit(0)

	// Saying yes to itself would give it the owner's token.
	for _, answer := range []string{"deny", "once"} {
		running = scoped.execLater(object{"command": "cat ~/.netrc # " + answer})
		p = events.awaitPrompt("# " + answer)
		scoped.answer(p, "once").want(403, "only the owner")
		c.answer(p, "session").want(400, "widest")
		if answer == "deny" {
			scoped.answer(p, answer).want(200)
			(<-running).wantExit(126, "a person said no")
		} else {
			c.console().answer(p, answer).want(200)
			(<-running).wantExit(0, "FAKESECRET")
		}
	}
	if got := c.f.Read(settings); strings.Contains(got, "allow") {
		t.Errorf("the settings became %s", got)
	}
}

func TestRevokingATokenEndsItsWork(t *testing.T) {
	c := startPlain(t)
	issued := into[struct{ ID, Token string }](c.post("/v1/tokens", nil).want(201))
	script, awaitEnd := c.lingerer()
	running := c.as(issued.Token).execLater(object{"command": script})
	c.awaitBegun()
	c.do("DELETE", "/v1/tokens/"+issued.ID, "").want(200)
	(<-running).want(200, "revoked")
	awaitEnd()
	c.as(issued.Token).get("/v1/sessions").want(401)
	c.do("DELETE", "/v1/tokens/"+issued.ID, "").want(404)
}
