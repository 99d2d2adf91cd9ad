//go:build unix

package serve

import (
	"strings"
	"syscall"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

func TestThePagesPolicyIsStrict(t *testing.T) {
	c := startPlain(t)
	policy := c.as("").get("/").want(200).without(c.Token).Header.Get("Content-Security-Policy")
	for _, directive := range []string{"default-src", "object-src", "base-uri", "form-action", "frame-ancestors"} {
		if !strings.Contains(policy, directive+" 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s is not 'none' in %s", directive, policy)
		}
	}
}

// The steps share one browser, which is slow to start.
func TestTheConsole(t *testing.T) {
	t.Parallel()
	c := start(t, harness.New(t, harness.WorkspaceAt("shop")))
	b := openBrowser(t, c.f)
	b.prefer("light")
	for _, step := range []func(client, *browser){signIn, answerPrompts, followASession, showTextAsText, lookRight, stayAtHome, useAScopedToken} {
		step(c, b)
	}
}

func signIn(c client, b *browser) {
	b.visit(c.URL)
	b.see("#gate", "jail serve --open")
	b.picture("sign-in")
	spent := c.ticket()
	spent.post("/v1/console/sign-in", nil).want(201)
	b.visit(c.URL + "/#ticket=" + spent.Token)
	b.see("#gate-why", "has been used")

	c.f.Jail("serve", "--open").WithEnv("BROWSER=true").Run().WantExit(0)
	b.visit("file://" + c.f.DataDir() + "/console.html")
	b.see("#link", "live")
	b.see("#empty", "Nothing has run yet")
	b.see("#chain", "Verified")
	b.picture("empty")
	history := call[struct{ Entries []struct{ URL string } }](b, "Page.getNavigationHistory", nil).Entries
	for _, entry := range history {
		if strings.Contains(entry.URL, "jaild_") {
			c.t.Errorf("the history holds %s", entry.URL)
		}
	}
	c.as(b.value("sessionStorage.token")).exec(object{"command": "true"}).want(403, "console")
}

const armed = ".prompt [data-allows]:not(:disabled)"

func answerPrompts(c client, b *browser) {
	first := c.f.Jail("--mode", "strict", "-c", "ls && touch first").Start()
	b.see(".prompt .part", "touch first")
	second := c.f.Jail("--mode", "strict", "--", "touch", "second").Start()
	b.await(`document.title === "(2) jail"`)
	b.reload()
	b.see("#waiting", "2 waiting", "ls && touch first", "Bash(touch second)")
	b.see(armed)

	// With none selected, a key answers nothing.
	b.press("yjjn")
	second.Wait().WantExit(126).WantStderr("a person said no")
	c.get("/v1/prompts").want(200, "touch first")
	b.await(`document.title === "(1) jail"`)
	b.press("jy")
	first.Wait().WantExit(0)
	b.await(`document.title === "jail"`)

	b.value(`new MutationObserver((_, observer) => { observer.disconnect(); window.bornDisabled = ` + find("[data-allows]") + `.disabled }).observe(` + find("#prompts") + `, {childList: true})`)
	third := c.f.Jail("--mode", "strict", "--", "touch", "third").Start()
	b.await("window.bornDisabled")
	b.click("[data-allows=always]")
	third.Wait().WantExit(0)
	c.f.Jail("--mode", "dontAsk", "--", "touch", "third").Run().WantExit(0)
}

func followASession(c client, b *browser) {
	c.exec(object{"command": "echo hello from the daemon", "session": "review", "agent": "dev"}).wantExit(0)
	for range 3 {
		c.f.Jail("--session", "review", "--agent", "dev", "--deny", "Bash(date)", "--", "date").Run().WantExit(126)
	}
	b.see("#sessions", "review", "stopped")
	b.press("]")
	b.see("#stop", "repeated bad turns", "date")
	b.see("#slo", "25%", "of 4 checks")
	b.await(find(".chart") + `.ariaLabel.includes("4 checks in the last 1 h, of which 3 failed")`)
	b.see("#agents", "dev", "ring 2", "3 bad turns")
	b.see("#chain", "Intact")
	b.press("2")
	b.see("#feed", "Bash(date)")
	b.await("!" + find("#feed") + `.textContent.includes("hello")`)
	b.click("#feed summary")
	b.see("#feed dl", "ToolCallBlocked")
	b.picture("stopped")
	b.press("3")
	b.see("#feed pre", "hello from the daemon")
	b.picture("output")

	b.press("r\r")
	b.see("#badges", "active")
	c.f.Jail("--session", "review", "--", "echo", "going on").Run().WantExit(0)
	b.press("1/going")
	b.await(find("#feed") + ".children.length === 1")
	b.see("#feed", "echo 'going on'")
	b.value(find("#filter") + ".value = ''")
	b.click("#title")

	log := into[struct{ Log string }](c.get("/v1/sessions/review")).Log
	intact := c.f.Read(log)
	c.f.Write(log, strings.Replace(intact, "hello", "jello", 1))
	b.press("v")
	b.see("#chain", "Broken", "line 3")
	b.picture("broken")
	c.f.Write(log, intact)
	b.press("v[")
	b.see("#title", "All activity")
}

func showTextAsText(c client, b *browser) {
	const markup = `<img src=x onerror="window.ran=1"><script>window.ran=1</script>`
	command := "touch 'a\u202eb\u200b' && echo '" + markup + "\x1b[2J'" + strings.Repeat(" ", 300) + "# end"
	running := c.execLater(object{"command": command, "mode": "strict", "dir": c.f.Mkdir("<b>bold")})
	b.see(".prompt", markup, "U+202E", "U+200B", "U+001B", "300 blanks", "<b>bold")
	b.picture("hostile")
	b.click("[data-allows=once]")
	(<-running).wantExit(0)
	for _, tab := range "13" {
		b.press(string(tab))
		b.see("#feed", markup, "U+202E")
		b.await(`!window.ran && !` + find("#app img, #app script, #app b") + ` && !/[\u202e\u200b\x1b]/.test(` + find("#app") + `.textContent)`)
	}
	b.press("1")
}

func lookRight(_ client, b *browser) {
	const isLight = `+getComputedStyle(document.documentElement).backgroundColor.match(/\d+/)[0] > 128`
	b.await(isLight)
	b.prefer("dark")
	b.await("!(" + isLight + ")")
	b.press("?")
	b.see("#keys", "Deny it")
	b.picture("keys")
	b.click("#keys")
	b.press("t")
	b.await(isLight)
	b.resize(390, 800)
	b.await("innerWidth === 390 && document.documentElement.scrollWidth <= 390")
	b.picture("phone")
	b.resize(1320, 900)
}

func stayAtHome(c client, b *browser) {
	fetchedEvents := false
	for _, url := range b.requests {
		fetchedEvents = fetchedEvents || strings.HasPrefix(url, c.URL+"/v1/events")
		if !strings.HasPrefix(url, c.URL) && !strings.HasPrefix(url, "data:") && !strings.HasPrefix(url, "file:") || strings.Contains(url, "jaild_") {
			c.t.Errorf("the page fetched %s", url)
		}
	}
	if !fetchedEvents || len(b.complaints) > 0 {
		c.t.Errorf("the page fetched %q, and the browser says %q", b.requests, b.complaints)
	}
	b.await(`(() => { try { document.createElement("p").innerHTML = "<b>" } catch { return true } })()`)
}

func useAScopedToken(c client, b *browser) {
	b.value("sessionStorage.clear()")
	b.reload()
	b.see("#token:focus")
	b.press("jaild_wrong\r")
	b.see("#gate-why", "not valid")
	b.do("Input.insertText", object{"text": c.scoped().Token})
	b.press("\r")
	b.see("#link", "live")
	asker := c.f.Jail("-c", "cat ~/.netrc").Start()
	b.see(".prompt", "Only the owner")
	b.await("!" + find("[data-allows]"))

	c.process.Signal(syscall.SIGTERM)
	asker.Wait().WantExit(126)
	b.see("#link", "disconnected")
	b.await(find("#waiting") + ".hidden")
}
