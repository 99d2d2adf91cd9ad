//go:build linux

package everyday

import (
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

// shipped is a project with editor and agent files, as a repository and archives.
const shipped = commit + `(cd ../outside; git init -q app; cd app
	commit .vscode/tasks.json; commit .claude/settings.json; commit sub/.envrc; commit src
	git archive --prefix=app/ -o ../app.tar HEAD; git archive --prefix=app/ -o ../app.zip HEAD)
`

func TestAProjectThatShipsToolingArrivesAndIsDeletedLater(t *testing.T) {
	for name, arrive := range map[string]string{
		"clone":     `git clone -q ../outside/app`,
		"tar":       `tar xf ../outside/app.tar`,
		"zip":       `python3 -m zipfile -e ../outside/app.zip .`,
		"copy":      `cp -a ../outside/app .`,
		"from temp": `t=$(mktemp -d); git clone -q ../outside/app "$t/app"; mv "$t/app" .; rmdir "$t"`,
	} {
		t.Run(name, job{prepare: needs("python3"), setUp: shipped, script: arrive + "; cat app/.vscode/tasks.json",
			want: ".vscode/tasks.json\n", notice: "app/.vscode",
			check: func(_ *testing.T, f *harness.Fixture) {
				f.Script("mv app moved; rm -r moved </dev/null; ls -A").Run().WantExit(0).WantExactStdout("").WantQuiet()
			},
		}.run)
	}
}

func TestAProjectThatShipsToolingIsUnpackedAgainOrMovedAway(t *testing.T) {
	job{setUp: shipped + `tar xf ../outside/app.tar; git clone -q ../outside/app clone`, script: `
		rm -r app; tar xf ../outside/app.tar; cat app/sub/.envrc
		mkdir vendor; mv app vendor; t=$(mktemp -d); mv clone "$t"; ls -A . "$t/clone/.claude" | grep -v :; rm -rf "$t"`,
		want: "sub/.envrc\nvendor\n\nsettings.json\n",
	}.run(t)
}
