package sbpl

import "testing"

func FuzzParse(f *testing.F) {
	f.Add("; -D A=\"/w\"\n(version 1)\n(deny default)\n(allow file-read* (require-all (subpath (param \"A\")) (require-not (regex #\"^/w/\\.git\"))))\n")
	f.Fuzz(func(t *testing.T, source string) {
		if profile, err := Parse(source); (profile == nil) == (err == nil) {
			t.Errorf("%q gives %v, %v", source, profile, err)
		} else if _, unbalanced := Parse(source + "\n)"); err == nil && unbalanced == nil {
			t.Errorf("%q takes a further bracket", source)
		}
	})
}
