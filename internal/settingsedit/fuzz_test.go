package settingsedit

import (
	"encoding/json"
	"slices"
	"testing"
)

func FuzzSet(f *testing.F) {
	f.Add([]byte("\ufeff{ // mine\r\n  \"a\": {\"c\": [1,],}, /* x */ \"other\": \"\\u00e9\"}"))
	f.Add([]byte(`{"a": {"b": 1} // end` + "\n}"))
	f.Add([]byte("// mine\r{\"other\": 1}\r"))
	f.Add([]byte("//\r0"))
	f.Add([]byte("\xff\xfe{\x00}\x00"))
	f.Fuzz(func(t *testing.T, text []byte) {
		value := json.RawMessage(`{"new":["value"]}`)
		for _, want := range []json.RawMessage{value, nil} {
			edited, err := Set(slices.Clone(text), "a.b", want)
			if err != nil {
				continue
			}
			if !sameJSON(Get(edited, "a.b"), want) {
				t.Errorf("%q became %q, and a.b should be %s", text, edited, want)
			}
			for _, key := range []string{"a.c", "other"} {
				if !sameJSON(Get(edited, key), Get(text, key)) {
					t.Errorf("%q became %q, which changes %s", text, edited, key)
				}
			}
		}
	})
}
