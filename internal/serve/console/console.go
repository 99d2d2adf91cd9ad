// Package console bundles the page in which a person follows the daemon.
package console

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"strings"
	"sync"
)

//go:embed page.html style.css *.js
var files embed.FS

// Lockdown is a content security policy that allows nothing.
const Lockdown = "default-src 'none'; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// A Page is the console as one document.
type Page struct {
	HTML []byte
	// Policy allows the page's own script and style, and requests to the daemon.
	// It also makes the browser refuse any string that is assigned as markup.
	Policy string
}

// Bundle returns the page.
var Bundle = sync.OnceValue(func() Page {
	// The scripts share one module, in this order.
	script := read("text.js", "api.js", "prompts.js", "activity.js", "chart.js", "health.js", "main.js")
	style := read("style.css")
	html := strings.NewReplacer("/*style*/", style, "/*script*/", script).Replace(read("page.html"))
	return Page{
		HTML: []byte(html),
		Policy: Lockdown + "; script-src " + hashOf(script) + "; style-src " + hashOf(style) +
			"; connect-src 'self'; img-src data:; require-trusted-types-for 'script'; trusted-types 'none'",
	}
})

func read(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		content, err := files.ReadFile(name)
		if err != nil {
			panic(err)
		}
		text.Write(content)
	}
	// A browser hashes the text with its line endings made plain.
	return strings.ReplaceAll(text.String(), "\r\n", "\n")
}

func hashOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
