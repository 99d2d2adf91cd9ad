package hostname

import (
	"strings"
	"testing"
)

var spellings = map[string][]string{
	"example.com":           {"EXAMPLE.com", "example.com.", "ｅｘａｍｐｌｅ。com", "exam\u00adple.com"},
	"xn--bcher-kva.example": {"BÜCHER.example", "bu\u0308cher.example"},
	"_srv.a-b.test":         {"_SRV.a-b.test"},
	"127.0.0.1": {
		"127.1", "127.0.1", "2130706433", "0x7f000001", "0X7F.1", "0177.0.0.01", "127.0.0.1.", "①②⑦.0.0.1", "::ffff:127.0.0.1", "[::FFFF:7f00:1]",
	},
	"fe80::1": {"[FE80:0::1]", "fe80::1%eth0"},
	"0.0.0.0": {"0", "0x0"},
}

func TestEverySpellingHasOneForm(t *testing.T) {
	for want, hosts := range spellings {
		for _, host := range append(hosts, want) {
			if got, err := Normalize(host); got != want {
				t.Errorf("%q is %q, %v", host, got, err)
			}
		}
	}
}

func TestWhatIsNoHost(t *testing.T) {
	for _, host := range []string{
		"", ".", "a..b", "a.b..", "a b", "a/b", "a@b", "a%2eb", "a\x00", "a\n", "*.a", "a:80", "[a]", "[::1", "\xff", "a／b", "1.2.3.4.5", "1.2.3.256",
		"4294967296", "08.1.1.1", "a.1", "0b1.1", "1_0.1", strings.Repeat("a", 64), strings.Repeat("a.", 127) + "a", strings.Repeat("a", 1<<20),
	} {
		if got, err := Normalize(host); err == nil {
			t.Errorf("%.40q passes as %q", host, got)
		}
	}
}

func FuzzNormalize(f *testing.F) {
	for _, hosts := range spellings {
		f.Add(hosts[0])
	}
	f.Fuzz(func(t *testing.T, host string) {
		normal, err := Normalize(host)
		if again, _ := Normalize(normal); err == nil && (again != normal || strings.Trim(normal, "abcdefghijklmnopqrstuvwxyz0123456789.:_-") != "") {
			t.Fatalf("%q is %q, then %q", host, normal, again)
		}
	})
}
