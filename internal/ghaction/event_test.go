package ghaction

import "testing"

func TestOnlyTheAuthorsOwnWordsMention(t *testing.T) {
	for text, want := range map[string]bool{
		"@agent":                        true,
		"Danke, @AGENT: los":            true,
		"```\nlog\n```\r\n`x` (@agent)": true,
		"@agents":                       false,
		"@agent-two":                    false,
		"@agent/team":                   false,
		"me@agent":                      false,
		"  > @agent":                    false,
		"~~~sh\n@agent\n~~~":            false,
		"type `@agent fix` to start":    false,
		"<!-- @agent -->":               false,
		"<!--\n@agent":                  false,
		"<!-- a --> @agent <!-- b -->":  true,
	} {
		if got := mentions(text, "@agent"); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}

func TestCodeOfUnknownOriginIsForeign(t *testing.T) {
	for name, want := range map[string]bool{
		"push": false, "schedule": false, "issues": false, "check_run": true, "check_suite": true, "pull_request": true, "workflow_run": true,
	} {
		if got := (&event{name: name}).isForeign("example/app"); got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
