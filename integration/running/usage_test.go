//go:build unix

package running

import (
	"strings"
	"testing"
)

func TestHelp(t *testing.T) {
	f := newFixture(t)
	help := f.Jail("--help").Run().WantExit(0).WantQuiet().WantStdout("jail -- make test", "--allow-domain", "Exit status")
	f.Jail("-h").Run().WantExactStdout(help.Stdout)
	f.Jail("help").Run().WantExactStdout(help.Stdout)
	f.Jail("--version").Run().WantExit(0).WantStdout("jail ")

	_, list, _ := strings.Cut(help.Stdout, "Subcommands:\n")
	list, _, _ = strings.Cut(list, "\n\n")
	if !strings.Contains(list, "doctor") {
		t.Fatalf("no subcommands in %v", help)
	}
	for line := range strings.Lines(list) {
		if name := strings.Fields(line)[0]; name != "help" {
			f.Jail(name, "--help").Run().WantExit(0).WantQuiet().WantStdout("Usage:", "jail "+name)
		}
	}
}

func TestBadUsageNeverStartsTheCommand(t *testing.T) {
	f := newFixture(t)
	f.Write("broken.json", "{\n\"sandbox\": {\"enabled\": \"yes\"}}")
	f.Write("file", "")
	for says, flags := range map[string][]string{
		"did you mean --allow-domain?": {"--alow-domain", "a.test"},
		"--timeout":                    {"--timeout", "soon"},
		"--max-memory":                 {"--max-memory", "lots"},
		"--max-procs":                  {"--max-procs", "-1"},
		"from 0 to 1":                  {"--trust", "NaN"},
		"1 to 65535":                   {"--publish", "70000"},
		"NAME=VALUE":                   {"--env", "NAME"},
		"strict":                       {"--mode", "lax"},
		"bwrap":                        {"--backend", "chroot"},
		"needs namespaces":             {"--backend", "bwrap", "--no-namespaces"},
		"python":                       {"-p", "cobol"},
		"missing.json":                 {"--settings", "missing.json"},
		"broken.json:2":                {"--settings", "broken.json"},
		"nowhere":                      {"--workspace", "nowhere"},
		"cannot write the report":      {"--report", "file/report.json"},
		"session":                      {"--session", "../escape"},
		"give one script":              {"-c", "true", "-c", "true"},
	} {
		result := f.Jail(append(flags, "--", "touch", "ran")...).Run().WantExit(125).WantExactStdout("").WantStderr(says)
		for line := range strings.Lines(result.Stderr) {
			if !strings.HasPrefix(line, "jail: ") {
				t.Errorf("a line without the prefix: %v", result)
			}
		}
		if f.Exists("ran") {
			t.Fatalf("the command ran: %v", result)
		}
	}
	f.Jail().Run().WantExit(125).WantStderr("jail --help")
	f.Jail("--").Run().WantExit(125).WantStderr("no command")
	f.Jail("make", "test").Run().WantExit(125).WantStderr("jail -- make test")
	f.Jail("-q", "make", "test").Run().WantExit(125).WantStderr("-- make test")
	f.Jail("docter").Run().WantExit(125).WantStderr("jail doctor")
	f.Jail("-c", "touch ran\necho 'open").Run().WantExit(126).WantStderr("line 2, column 6")
	if f.Exists("ran") {
		t.Error("the start of a script that does not parse ran")
	}
}
