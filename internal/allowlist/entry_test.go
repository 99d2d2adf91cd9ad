package allowlist

import "testing"

func TestGrammar(t *testing.T) {
	for entry, want := range map[string]string{
		"Example.COM.": "example.com", "*.Example.com:443": "*.example.com:443", "*": "*", "*:22": "*:22", "a.test:*": "a.test",
		"bücher.example": "xn--bcher-kva.example", "::1": "::1", "[::1]:80": "[::1]:80", "0x7f.1": "127.0.0.1", "[::ffff:10.0.0.1]": "10.0.0.1",
	} {
		if got, err := Parse(entry); err != nil || got.String() != want {
			t.Errorf("%q is %q, %v", entry, got, err)
		}
	}
	for _, entry := range []string{
		"", " ", "a b", "http://a.test", "a.test/x", "me@a.test", "10.0.0.0/8", "a.test:0", "a.test:65536", "a.test:", "a.test:x", ":80",
		"*a.test", "a.*.test", "*.*", "*.", "**", "*.10.0.0.1", ".a.test", "a..test", "[::1", "a\x00.test", "1.2.3.4.5", "256.1.1.1",
	} {
		if got, err := Parse(entry); err == nil {
			t.Errorf("%q passes as %q", entry, got)
		}
	}
}

func FuzzEntry(f *testing.F) {
	for _, seed := range []string{"*.a.test:443", "[::1%eth0]:80", "0300.1", "ｅｘａｍｐｌｅ。com", "a*。b.test", "a*.b。"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, entry string) {
		pattern, err := ParseDomainRule(entry)
		if again, _ := ParseDomainRule(pattern.String()); err == nil && again != pattern {
			t.Fatalf("%q is %+v, then %+v", entry, pattern, again)
		}
	})
}
