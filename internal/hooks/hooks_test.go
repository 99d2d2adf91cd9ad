//go:build unix

package hooks

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

func bashCall(t *testing.T, event Event) Call {
	return Call{
		Input:   Input{Event: event, ToolName: "Bash", ToolInput: ToolInput{Command: "make"}},
		Aliases: []string{"shell_run"}, Dir: t.TempDir(), Env: []string{"PATH=" + os.Getenv("PATH")},
	}
}

func specific(fields string) string { return `echo '{"hookSpecificOutput":{` + fields + `}}'` }

func TestDecisions(t *testing.T) {
	allow := specific(`"hookEventName":"PreToolUse","permissionDecision":"allow"`)
	for _, test := range []struct {
		script string
		want   Decision
		reason string
	}{
		{"true", NoOpinion, ""},
		{"echo '{}'", NoOpinion, ""},
		{allow, Allow, ""},
		{`printf '\357\273\277{"decision":"approve"}\r\n'`, Allow, ""},
		{specific(`"permissionDecision":"ask","permissionDecisionReason":"odd"`), Ask, "odd"},
		{specific(`"permissionDecision":"deny","permissionDecisionReason":"no"`), Deny, "no"},
		{`echo '{"decision":"block","reason":"old","hookSpecificOutput":{"permissionDecision":"allow"}}'`, Deny, "old"},
		{`echo '{"continue":false,"stopReason":"halt"}'`, Deny, "halt"},
		{`echo '{"decision":"block","extra":1}'; exit 1`, Deny, ""},
		{allow + "; echo why >&2; exit 2", Deny, "why"},
		{allow + "; echo oops >&2; exit 1", Failed, "status 1: oops"},
		{allow + "; kill -9 $$", Failed, "killed"},
		{allow + ";" + allow, Failed, "not one JSON object"},
		{"./missing", Failed, "status 127"},
		{"echo allow", Failed, "not one JSON object"},
		{"echo null", Failed, "not one JSON object"},
		{"yes", Failed, "more than 1 MiB"},
		{`echo '{"permissionDecision":"deny"}'`, Failed, "unknown field"},
		{specific(`"permissionDecision":"maybe"`), Failed, "maybe"},
		{specific(`"permissionDecision":true`), Failed, "not one JSON object"},
		{specific(`"hookEventName":"Stop","permissionDecision":"allow"`), Failed, "Stop"},
		{specific(`"permissionDecision":"allow","updatedInput":{"command":"make -n"}`), Failed, "updatedInput"},
		{specific(`"permissionDecision":"allow","updatedInput":{"command":"make"}`), Allow, ""},
	} {
		got := Run(t.Context(), []Hook{{Command: test.script}}, bashCall(t, PreToolUse))
		if len(got) != 1 || got[0].Decision != test.want || !strings.Contains(got[0].Reason, test.reason) {
			t.Errorf("%s: got %+v, want %q with %q", test.script, got, test.want, test.reason)
		}
	}
}

func TestHooksThatCannotRun(t *testing.T) {
	got := Run(t.Context(), []Hook{
		{Type: "prompt"},
		{Matcher: "(", Command: "true"},
		{Command: "/nonexistent/hook", Args: []string{}},
		{Command: "false", BlockOnFailure: true},
	}, bashCall(t, PreToolUse))
	for i, want := range []Decision{Failed, Failed, Failed, Deny} {
		if got[i].Decision != want {
			t.Errorf("got %+v, want %s", got[i], want)
		}
	}
}

func TestAHangEndsTheHooksChildren(t *testing.T) {
	call := bashCall(t, PreToolUse)
	got := Run(t.Context(), []Hook{{Command: "sleep 600 & echo $! > pid; wait", Timeout: 2 * time.Second}}, call)
	if got[0].Decision != Failed || !strings.Contains(got[0].Reason, "did not finish") {
		t.Fatalf("got %+v", got)
	}
	text, _ := os.ReadFile(filepath.Join(call.Dir, "pid"))
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		t.Fatal(err)
	}
	alive := Hook{Command: "for i in $(seq 100); do ps -o stat= -p " + strconv.Itoa(pid) + " | grep -q '^[^Z]' || exit 0; sleep .1; done; exit 2"}
	if got := Run(t.Context(), []Hook{alive}, call); got[0].Decision != NoOpinion {
		t.Errorf("the child lives on: %+v", got)
	}
}

func TestMatchers(t *testing.T) {
	for matcher, want := range map[string]bool{
		"": true, "*": true, "Bash": true, "shell_run": true, "Edit|Bash": true, "Edit, Bash": true, "^Ba.*": true,
		"Bas": false, "bash": false, "Edit|Write": false, "mcp__.*": false,
	} {
		if got := Run(t.Context(), []Hook{{Matcher: matcher, Command: "exit 2"}}, bashCall(t, PreToolUse)); len(got) == 1 != want {
			t.Errorf("%q: got %+v", matcher, got)
		}
	}
}

func TestInputArgumentsAndEnvironment(t *testing.T) {
	t.Setenv("INHERITED", "leak")
	call := bashCall(t, PostToolUse)
	call.Env = nil
	call.Input.ToolResponse = &ToolResponse{Stdout: "built"}
	hook := Hook{Command: "/bin/sh", Args: []string{"-c", `read -r line; echo "$line$1$INHERITED." > seen; echo chatter`, "sh", "$(x)"}}
	if got := Run(t.Context(), []Hook{hook}, call); got[0].Decision != NoOpinion {
		t.Errorf("got %+v", got)
	}
	seen, _ := os.ReadFile(filepath.Join(call.Dir, "seen"))
	for _, want := range []string{`"hook_event_name":"PostToolUse"`, `"tool_input":{"command":"make"}`, `"stdout":"built"`, "}$(x).\n"} {
		if !strings.Contains(string(seen), want) {
			t.Errorf("no %s in %s", want, seen)
		}
	}
}
