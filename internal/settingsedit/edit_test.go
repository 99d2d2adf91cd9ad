package settingsedit

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestAddingKeepsTheRestOfTheFile(t *testing.T) {
	const fresh = "{\n  \"permissions\": {\"allow\": [\"R\"]}\n}\n"
	for _, test := range []struct{ name, before, after string }{
		{"empty", "", fresh},
		{"only comments", "// mine", "// mine\n" + fresh},
		{"one line", `{"permissions":{"allow":["a"]}}`, `{"permissions":{"allow":["a", "R"]}}`},
		{"there already", `{"permissions":{"allow":["R"]}} // end`, `{"permissions":{"allow":["R"]}} // end`},
		{"null", `{"permissions":null}`, `{"permissions":{"allow": ["R"]}}`},
		{
			"comment beside the last entry",
			"{\"permissions\": {\"allow\": [\n\t\"a\" // why\n]}}",
			"{\"permissions\": {\"allow\": [\n\t\"a\", // why\n\t\"R\"\n]}}",
		},
		{
			"BOM, CRLF and a trailing comma",
			"\ufeff{\r\n    /* top */\r\n    \"x\": 1, // one\r\n}\r\n",
			"\ufeff{\r\n    /* top */\r\n    \"x\": 1, // one\r\n    \"permissions\": {\"allow\": [\"R\"]}\r\n}\r\n",
		},
	} {
		got, err := edited([]byte(test.before), []string{"permissions", "allow"}, adding([]string{"R"}))
		if err != nil || string(got) != test.after {
			t.Errorf("%s: got %q, %v; want %q", test.name, got, err, test.after)
		}
	}
}

func TestAddLeavesABadFileAlone(t *testing.T) {
	for _, text := range []string{`{"permissions":`, `[]`, `{"permissions":{"allow":"x"}}`} {
		path := filepath.Join(t.TempDir(), "settings.json")
		mustWrite(t, path, text, 0o600)
		err := (File{path, path + ".lock"}).Add("permissions.allow", []string{"R"})
		if got, _ := os.ReadFile(path); err == nil || string(got) != text {
			t.Errorf("%s: now %s, with error %v", text, got, err)
		}
	}
}

func TestAddThroughASymlinkFromManyAtOnce(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "dotfile"), filepath.Join(dir, "settings.json")
	mustWrite(t, target, "{} // mine\n", 0o640)
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
	var saving sync.WaitGroup
	for i := range 20 {
		saving.Go(func() {
			if err := (File{link, link + ".lock"}).Add("permissions.allow", []string{fmt.Sprintf(`Bash(echo "%d" > x)`, i)}); err != nil {
				t.Error(err)
			}
		})
	}
	saving.Wait()
	got, _ := os.ReadFile(target)
	if strings.Count(string(got), `\" > x)"`) != 20 || !strings.Contains(string(got), "// mine") {
		t.Errorf("the file is now %s", got)
	}
	if info, _ := os.Stat(target); info.Mode().Perm() != 0o640 {
		t.Errorf("the mode is now %v", info.Mode())
	}
}

func mustWrite(t *testing.T, path, text string, mode os.FileMode) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), mode); err != nil {
		t.Fatal(err)
	}
}
