//go:build unix

package serve

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

var screenshots = flag.String("screenshots", "", "a folder for pictures of the console")

// A browser is one tab of headless Chromium, driven over the DevTools pipe.
type browser struct {
	t        *testing.T
	commands *os.File
	pipe     *os.File
	replies  *bufio.Reader
	session  string
	lastID   int
	// requests holds each URL fetched, and complaints each exception or breach of policy.
	requests, complaints []string
}

func openBrowser(t *testing.T, f *harness.Fixture) *browser {
	t.Helper()
	b := &browser{t: t}
	theirCommands, commands, err := os.Pipe()
	b.must(err)
	replies, theirReplies, err := os.Pipe()
	b.must(err)
	b.commands, b.pipe, b.replies = commands, replies, bufio.NewReader(replies)
	args := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + f.Mkdir(f.InOutside("browser")), "--no-first-run", "--disable-gpu",
		"--disable-dev-shm-usage", "--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--hide-scrollbars", "--lang=en-GB",
	}
	if f.User.UID == 0 {
		args = append(args, "--no-sandbox")
	}
	chromium := f.Control("chromium", args...)
	chromium.ExtraFiles = []*os.File{theirCommands, theirReplies}
	chromium.Start()
	b.must(theirCommands.Close())
	b.must(theirReplies.Close())
	t.Cleanup(func() {
		_ = commands.Close() // Chromium leaves when its pipe closes.
		chromium.Wait()
		_ = replies.Close()
	})
	target := call[struct{ TargetID string }](b, "Target.createTarget", object{"url": "about:blank"})
	b.session = call[struct{ SessionID string }](b, "Target.attachToTarget", object{"targetId": target.TargetID, "flatten": true}).SessionID
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		b.do(domain+".enable", nil)
	}
	b.do("Emulation.setFocusEmulationEnabled", object{"enabled": true})
	b.resize(1320, 900)
	return b
}

func (b *browser) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func call[Result any](b *browser, method string, params object) (result Result) {
	b.t.Helper()
	b.lastID++
	command := object{"id": b.lastID, "method": method}
	if params != nil {
		command["params"] = params
	}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	_, err := b.commands.WriteString(encode(command) + "\x00")
	b.must(err)
	b.must(b.pipe.SetReadDeadline(time.Now().Add(patience)))
	for {
		text, err := b.replies.ReadString(0)
		b.must(err)
		var message struct {
			ID     int
			Method string
			Params struct {
				Request struct{ URL string }
				Entry   struct{ Source string }
			}
			Result json.RawMessage
		}
		b.must(json.Unmarshal([]byte(strings.TrimSuffix(text, "\x00")), &message))
		switch {
		case message.ID == b.lastID:
			// A page that is being replaced answers with an error, and so the zero result.
			_ = json.Unmarshal(message.Result, &result)
			return result
		case message.Method == "Network.requestWillBeSent":
			b.requests = append(b.requests, message.Params.Request.URL)
		case message.Method == "Runtime.exceptionThrown", message.Method == "Log.entryAdded" && message.Params.Entry.Source == "security":
			b.complaints = append(b.complaints, text)
		}
	}
}

func (b *browser) do(method string, params object) { b.t.Helper(); call[struct{}](b, method, params) }

func (b *browser) visit(url string) { b.do("Page.navigate", object{"url": url}) }

func (b *browser) reload() {
	b.t.Helper()
	b.value("window.beforeReload = true")
	b.do("Page.reload", nil)
	b.await("!window.beforeReload")
}

func (b *browser) resize(width, height int) {
	b.do("Emulation.setDeviceMetricsOverride", object{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

func (b *browser) prefer(scheme string) {
	b.do("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": scheme}}})
}

// value gives an expression's value as text, or nothing if it throws.
func (b *browser) value(expression string) string {
	b.t.Helper()
	return call[struct{ Result struct{ Value string } }](b, "Runtime.evaluate", object{
		"expression": "(async () => String(await (" + expression + ")))().catch(() => '')", "awaitPromise": true,
	}).Result.Value
}

func (b *browser) await(condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(patience / 2); b.value("!!("+condition+")") != "true"; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("never true: %s\nthe page shows:\n%s\n%q", condition, b.value("document.body.innerText"), b.complaints)
		}
	}
}

func find(selector string) string { return fmt.Sprintf("document.querySelector(%q)", selector) }

// see waits until an element is on show, with every text in it.
func (b *browser) see(selector string, texts ...string) {
	b.t.Helper()
	list, _ := json.Marshal(append([]string{}, texts...))
	b.await(fmt.Sprintf("%[1]s.checkVisibility() && %[2]s.every(text => %[1]s.textContent.includes(text))", find(selector), list))
}

// press types characters, or with "\r" presses Enter.
func (b *browser) press(keys string) {
	for _, key := range strings.Split(keys, "") {
		event := object{"type": "keyDown", "key": key, "text": key}
		if key == "\r" {
			event["key"], event["windowsVirtualKeyCode"] = "Enter", 13
		}
		b.do("Input.dispatchKeyEvent", event)
		b.do("Input.dispatchKeyEvent", object{"type": "keyUp", "key": event["key"]})
	}
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.see(selector + ":not(:disabled)")
	var x, y float64
	_, err := fmt.Sscan(b.value("(node => { node.scrollIntoView({block: 'nearest'}); const box = node.getBoundingClientRect(); "+
		"return `${box.x + box.width/2} ${box.y + box.height/2}` })("+find(selector)+")"), &x, &y)
	b.must(err)
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.do("Input.dispatchMouseEvent", object{"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1})
	}
}

func (b *browser) picture(name string) {
	if *screenshots != "" {
		image := call[struct{ Data []byte }](b, "Page.captureScreenshot", nil).Data
		b.must(os.WriteFile(filepath.Join(*screenshots, name+".png"), image, 0o644))
	}
}
