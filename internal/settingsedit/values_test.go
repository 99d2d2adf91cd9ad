package settingsedit

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestSettingAValueAndRemovingItLeavesTheRest(t *testing.T) {
	isOurs := func(element json.RawMessage) bool { return strings.Contains(string(element), "ours") }
	squeeze := func(text []byte) string { return strings.Join(strings.Fields(string(text)), "") }
	for _, original := range []string{
		`{}`, "{\n}\n", `{"x": 1 }`, `{"a": {"x": 1}, "y": 2}`, "{\r\n\t\"a\": {\"list\": [1 ] } // why\r\n}\r\n",
		"{\n  \"a\": {\n    \"list\": [\n      1 /* one */\n      // more\n    ]\n  }\n}",
	} {
		text := []byte(original)
		for _, step := range [][2]json.RawMessage{{[]byte(`"old"`), []byte(`{"ours":1}`)}, {[]byte(`"new"`), []byte(`{"ours":[2]}`)}, {nil, nil}} {
			var err error
			if text, err = Set(text, "a.b.c", step[0]); err == nil {
				text, err = SetElement(text, "a.list", isOurs, step[1])
			}
			list := string(Get(text, "a.list"))
			if err != nil || string(Get(text, "a.b.c")) != string(step[0]) || !strings.Contains(list, string(step[1])) || strings.Count(list, "ours") > 1 {
				t.Fatalf("%q became %q, %v", original, text, err)
			}
			if json.Valid([]byte(original)) != json.Valid(text) || strings.Contains(original, "\r") && strings.Count(string(text), "\n") != strings.Count(string(text), "\r\n") {
				t.Fatalf("%q became %q", original, text)
			}
		}
		if squeeze(text) != squeeze([]byte(original)) {
			t.Errorf("%q became %q", original, text)
		}
	}
}
