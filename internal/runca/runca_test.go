package runca

import (
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func newAuthority(t *testing.T, hosts ...string) *Authority {
	authority, err := New(hosts)
	if err != nil {
		t.Fatal(err)
	}
	return authority
}

func verify(t *testing.T, authority *Authority, host string, at time.Time) error {
	leaf, err := authority.Leaf(host)
	if err != nil {
		t.Fatal(err)
	}
	certificate, err := x509.ParseCertificate(leaf.Certificate[0])
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AddCert(authority.Certificate())
	_, err = certificate.Verify(x509.VerifyOptions{DNSName: host, Roots: roots, CurrentTime: at})
	return err
}

func TestTheAuthorityIsGoodForItsHostsAndOneDay(t *testing.T) {
	for _, test := range []struct{ hosts, good, bad string }{
		{"a.test *.b.test", "a.test x.b.test", "c.test xa.test 127.0.0.1 ::1"},
		{"127.0.0.1 ::1", "127.0.0.1 ::1", "a.test 127.0.0.2"},
	} {
		authority := newAuthority(t, strings.Fields(test.hosts)...)
		for host := range strings.FieldsSeq(test.good) {
			if err := verify(t, authority, host, time.Now()); err != nil {
				t.Error(err)
			}
			if verify(t, authority, host, time.Now().Add(Lifetime)) == nil {
				t.Errorf("%s is still good tomorrow", host)
			}
		}
		for host := range strings.FieldsSeq(test.bad) {
			if verify(t, authority, host, time.Now()) == nil {
				t.Errorf("an authority for %s can sign for %s", test.hosts, host)
			}
		}
	}
}

func write(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func pemOf(authority *Authority) string {
	return string(encodePEM([][]byte{authority.certificate.Raw}))
}

var fakeKey = string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: []byte("fake")}))

func TestCertificateFilesAsPeopleSaveThem(t *testing.T) {
	authority := newAuthority(t, "*")
	text := pemOf(authority)
	for name, content := range map[string]string{
		"DER":           string(authority.certificate.Raw),
		"Windows":       "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
		"CR":            strings.ReplaceAll(text, "\n", "\r"),
		"UTF-16":        "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00",
		"with comments": "# Company root\nsubject=x\n" + fakeKey + strings.TrimSpace(text),
	} {
		if got, err := ReadCertificates(write(t, content)); err != nil || len(got) != 1 || !got[0].Equal(authority.certificate) {
			t.Errorf("%s: got %d certificates, %v", name, len(got), err)
		}
	}
	if got, err := ReadCertificates(write(t, strings.TrimSpace(text)+"\ufeff"+text)); len(got) != 2 {
		t.Errorf("two files joined: got %d certificates, %v", len(got), err)
	}
	for content, want := range map[string]string{
		fakeKey: "holds no certificate", string(encodePEM([][]byte{[]byte("x")})): "certificate 1", strings.Repeat("x", maxCertificateFile+1): "8 MiB",
	} {
		if _, err := ReadCertificates(write(t, content)); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "ca.pem") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEachToolKeepsWhatItTrusted(t *testing.T) {
	ours, system, pips := newAuthority(t, "*"), newAuthority(t, "*"), newAuthority(t, "*")
	dir := t.TempDir()
	// No system has a process with so high a number.
	if err := os.Mkdir(filepath.Join(dir, bundlePrefix+"99999999-killed"), 0o700); err != nil {
		t.Fatal(err)
	}
	env := []string{"SSL_CERT_FILE=" + write(t, pemOf(system)), "PIP_CERT=" + write(t, fakeKey+pemOf(pips)), "JAVA_TOOL_OPTIONS=-Xmx1g"}
	bundle, err := WriteBundle(dir, []*x509.Certificate{ours.certificate}, env)
	if err != nil {
		t.Fatal(err)
	}
	env = bundle.Variables(env)
	for name, want := range map[string]string{
		"SSL_CERT_FILE": pemOf(ours) + pemOf(system), "GIT_SSL_CAINFO": pemOf(ours) + pemOf(system), "PIP_CERT": pemOf(ours) + pemOf(pips), nodeVariable: pemOf(ours),
	} {
		if got, err := os.ReadFile(variable(env, name)); string(got) != want {
			t.Errorf("%s holds %s (%v)", name, got, err)
		}
	}
	if got := variable(env, "JAVA_TOOL_OPTIONS"); !strings.HasPrefix(got, "-Xmx1g -Djavax") {
		t.Errorf("Java's options are %s", got)
	}
	bundle.Remove()
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}
