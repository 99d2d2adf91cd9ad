package display

import "testing"

func FuzzEscape(f *testing.F) {
	f.Add("a\x1b[2J\u202e\xff\n")
	f.Fuzz(func(t *testing.T, text string) {
		if shown := Escape(text); !isPrintable(shown) || Escape(shown) != shown {
			t.Errorf("%q is shown as %q", text, shown)
		}
	})
}
