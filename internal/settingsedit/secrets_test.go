package settingsedit

import (
	"testing"

	"github.com/jail-sandbox/jail/profiles"
)

func TestSecretEditsKeepTheRestOfTheFile(t *testing.T) {
	const entry = `{"name": "A", "from": "file:/a \"b\"", "hosts": ["a.test", "*.b.test"]}`
	set, remove := settingSecret(profiles.Secret{Name: "A", From: `file:/a "b"`, Hosts: []string{"a.test", "*.b.test"}}), removingSecret("A")
	for _, test := range []struct {
		name          string
		change        listEdit
		before, after string
	}{
		{"first", set, "", "{\n  \"secrets\": [" + entry + "]\n}\n"},
		{"further", set, "\ufeff{\"secrets\": [\r\n\t{\"name\": \"B\"} // b\r\n]}", "\ufeff{\"secrets\": [\r\n\t{\"name\": \"B\"}, // b\r\n\t" + entry + "\r\n]}"},
		{"replaced", set, `{"secrets": [/* a */ {"name": "A"}, {"name": "B"}]}`, `{"secrets": [/* a */ ` + entry + `, {"name": "B"}]}`},
		{"only one", remove, `{"secrets": [{"name": "A"},]}`, `{"secrets": []}`},
		{"twice", remove, "{\"secrets\": [\n {\"name\": \"A\"},\n {\"name\": \"B\"},\n {\"name\": \"A\"}\n]}", "{\"secrets\": [\n {\"name\": \"B\"}\n]}"},
		{"after a comment", remove, "{\"secrets\": [{\"name\": \"B\"}, // b\n{\"name\": \"A\"}]}", "{\"secrets\": [{\"name\": \"B\"} // b\n]}"},
	} {
		if got, err := edited([]byte(test.before), []string{secretsKey}, test.change); err != nil || string(got) != test.after {
			t.Errorf("%s: got %q (%v), want %q", test.name, got, err, test.after)
		}
	}
}
