package hooks

import (
	"bytes"
	"encoding/json"
	"testing"
)

func FuzzOutput(f *testing.F) {
	f.Add([]byte(`{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow","updatedInput":{}}}`), uint8(0))
	f.Add([]byte("\ufeff{\"decision\":\"approve\",\"continue\":false}"), uint8(1))
	f.Fuzz(func(t *testing.T, stdout []byte, status uint8) {
		opinion, err := interpret(ending{status: int(status), stdout: stdout}, Input{Event: PreToolUse})
		isJSON := json.Valid(bytes.TrimSpace(bytes.TrimPrefix(stdout, []byte("\ufeff"))))
		if opinion.Decision == Allow && (err != nil || status != 0 || !isJSON) {
			t.Errorf("status %d and %q allow", status, stdout)
		}
	})
}
