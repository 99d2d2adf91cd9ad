//go:build unix

package explain

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/profiles"
)

func TestLearnWrites(t *testing.T) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	policy, err := profiles.Load(profiles.Options{Workspace: t.TempDir(), Environ: []string{"HOME=" + home}, ManagedFile: home + "/none"})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ refused, want, warning string }{
		{"out/a out/b out/a", "~/out/a ~/out/b", ""},
		{"out/deep/a out out2", "~/out ~/out2", ""},
		{"out/MyGreatBigFile.txt out/x86_64 out/python3.11", "~/out/MyGreatBigFile.txt ~/out/python3.11 ~/out/x86_64", ""},
		{"out/tmp.abcdef", "~/out", "whole folder"},
		{"out/.report.g9Zm4h", "~/out", "whole folder"},
		{"out/1 out/2 out/3 out/4 out/5 out/6 out/7 out/8", "~/out", "whole folder"},
		{"notes.tmp", "~/notes.tmp", "too much"},
		{".config/x.tmp", "~/.config/x.tmp", "too much"},
		{".config", "~/.config", "warning"},
		{".bashrc", "", "protected path"},
		{".ssh/authorized_keys", "", "secret store"},
		{"lib/__pycache__", "", ""},
	} {
		var denials []sandbox.Denial
		for name := range strings.FieldsSeq(c.refused) {
			path := filepath.Join(home, name)
			decision := policy.Write(path)
			denials = append(denials, sandbox.Denial{Kind: sandbox.KindWrite, Target: path, Rule: decision.Rule, Fix: decision.Fix})
		}
		settings, warnings := Learn(policy, denials)
		got, said := strings.Join(settings.Sandbox.Filesystem.AllowWrite, " "), strings.Join(warnings, "\n")
		if got != c.want || !strings.Contains(said, c.warning) || c.warning == "" && said != "" {
			t.Errorf("%s: got %q and %q, want %q and %q", c.refused, got, said, c.want, c.warning)
		}
	}

	settings, warnings := Learn(policy, []sandbox.Denial{
		{Kind: sandbox.KindConnect, Target: "/run/docker.sock", Fix: "--allow-unix-socket /run/docker.sock"},
		{Kind: sandbox.KindConnect, Target: "/run/db.sock", Fix: "--allow-unix-socket /run/db.sock"},
		{Kind: sandbox.KindConnect, Target: "127.0.0.1:5432", Fix: "--allow-local-port 5432"},
	})
	if network := settings.Sandbox.Network; fmt.Sprint(network.AllowUnixSockets, network.AllowLocalPorts) != "[/run/db.sock] [5432]" || len(warnings) != 1 {
		t.Errorf("got %+v and %q", network, warnings)
	}
}

func FuzzSplitFix(f *testing.F) {
	for _, value := range []string{"/plain", "it's", `a\*b`, "$(id) `id`", "é #x", "~", "a\nb", `\'`} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, want string) {
		flag, got := splitFix(display.ShellQuote("--allow-write", want))
		if printable := display.Escape(want) == want; printable && (flag != "--allow-write" || got != want) || !printable && flag != "" {
			t.Errorf("%q came back as %q %q", want, flag, got)
		}
	})
}

func TestAFloodHidesNoOtherKind(t *testing.T) {
	var c Collector
	for i := range 10 * maxPerKind {
		path := fmt.Sprint("/", strings.Repeat("long", 1000), i)
		c.Deny(sandbox.Denial{Kind: sandbox.KindWrite, Target: path, Rule: "rule", Fix: "--allow-write " + path})
	}
	c.Deny(sandbox.Denial{Kind: sandbox.KindConnect, Target: "a.test:443", Rule: "rule", Fix: "--allow-domain a.test:443"})
	found := c.Findings()
	lines := Lines(found.Denials, found.Dropped)
	if !slices.Contains(lines, "blocked connection to a.test:443 (rule); allow it with --allow-domain a.test:443") {
		t.Error("the connection has no line")
	}
	if last := lines[len(lines)-1]; !strings.HasPrefix(last, fmt.Sprintf("blocked %d more", 10*maxPerKind-maxLines)) {
		t.Errorf("the last line is %q", last)
	}
	if size := len(strings.Join(lines, "\n")); size > 10_000 {
		t.Errorf("%d bytes of explanation", size)
	}
}
