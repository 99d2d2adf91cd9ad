package daemon

import (
	"cmp"
	"context"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/jail-sandbox/jail/internal/statefile"
)

// openerPatience is how long a failure is waited for. An opener that runs on is
// the browser itself.
const openerPatience = 2 * time.Second

// OpenConsole signs a browser in to the running daemon's console. The link goes
// by way of a private file, since every user can read a command line.
func OpenConsole(ctx context.Context, dataDir string) error {
	link, err := ConsoleLink(ctx, dataDir)
	if err != nil {
		return err
	}
	page := `<!doctype html><meta charset="utf-8"><title>jail</title><meta http-equiv="refresh" content="0;url=` + html.EscapeString(link.URL) + `">`
	if err := statefile.Write(doorPath(dataDir), []byte(page)); err != nil {
		return err
	}
	opener := exec.Command(cmp.Or(os.Getenv("BROWSER"), systemOpener()), doorPath(dataDir))
	opener.SysProcAttr = apart()
	if err := opener.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- opener.Wait() }()
	select {
	case err = <-ended:
	case <-time.After(openerPatience):
	}
	return err
}

func doorPath(dataDir string) string { return filepath.Join(dataDir, "console.html") }

func systemOpener() string {
	switch runtime.GOOS {
	case "darwin":
		return "open"
	case "windows":
		return "explorer"
	}
	return "xdg-open"
}
