package secrets

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

const value = `FAKE/token+"5d41402abc"&?>`

func fileWith(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return "file:" + path
}

func utf16LE(ascii string) string {
	return "\xff\xfe" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00"
}

func TestResolve(t *testing.T) {
	longest := strings.Repeat("x", MaxSize)
	for reference, want := range map[string]string{
		"env:A":                             value,
		fileWith(t, value):                  value,
		fileWith(t, "\ufeff"+value+" \r\n"): value,
		fileWith(t, utf16LE(value+"\r\n")):  value,
		fileWith(t, longest+"\n"):           longest,
	} {
		if got, err := Resolve(t.Context(), reference, []string{"A=old", "AB=other", "A=" + value}); got != want {
			t.Errorf("%s: got %.40q, %v", reference, got, err)
		}
	}
}

func TestErrorsNameTheCauseAndNeverTheValue(t *testing.T) {
	for reference, want := range map[string]string{
		value:                               "env:NAME, file:PATH or keychain:NAME",
		"env:UNSET":                         "not set",
		"env:HUGE":                          "16 KiB",
		"file:" + t.TempDir():               "not a regular file",
		"file:" + t.TempDir() + "/none":     "no such file",
		fileWith(t, "\r\n"):                 "empty",
		fileWith(t, value+"\r\nX-Other: 1"): "line break",
		fileWith(t, strings.Repeat(value, MaxSize)): "16 KiB",
	} {
		_, err := Resolve(t.Context(), reference, []string{"HUGE=" + strings.Repeat("x", MaxSize+1)})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), value) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSwap(t *testing.T) {
	secret := New("A", "env:A", []string{"A=" + value})
	basic := func(credentials string) string {
		return "basic " + base64.StdEncoding.EncodeToString([]byte(credentials))
	}
	for before, after := range map[string]string{
		"token " + Placeholder("A"):    "token " + value,
		basic("x:" + Placeholder("A")): basic("x:" + value),
		basic(Placeholder("A") + ":"):  basic(value + ":"),
		"Basic " + Placeholder("A"):    "Basic " + value,
		Placeholder("B"):               Placeholder("B"),
		basic("x:y"):                   basic("x:y"),
	} {
		header := http.Header{"X": {"first", before}}
		if secret.In(header) != (before != after) || secret.Swap(t.Context(), header) != nil || header["X"][1] != after {
			t.Errorf("%q became %q", before, header)
		}
	}
	if printed := fmt.Sprintf("%v %+v %#v", secret, secret, secret); strings.Contains(printed, "FAKE") {
		t.Errorf("printing shows the value: %s", printed)
	}
}

func TestEchoesAreMaskedInTheirUsualSpellings(t *testing.T) {
	quoted, _ := json.Marshal(value)
	echoes := []string{value, strings.ToLower(value), url.QueryEscape(value), url.PathEscape(value), string(quoted), fmt.Sprintf("%q", value)}
	for _, user := range []string{"", "a:", "ab:", "abc:"} {
		echoes = append(echoes, base64.StdEncoding.EncodeToString([]byte(user+value)), base64.URLEncoding.EncodeToString([]byte(user+value+"more")))
	}
	for _, echo := range echoes {
		if got := Known(value).MaskText(echo); len(got) != len(echo) || strings.Count(got, "*") < len(value) {
			t.Errorf("%s became %s", echo, got)
		}
	}
}

func TestOnlyTheStartOfASecretIsHeldBack(t *testing.T) {
	source := io.MultiReader(strings.NewReader("event F"), strings.NewReader("un "+value[:10]), iotest.ErrReader(io.ErrUnexpectedEOF))
	stream, buffer := Known(value).MaskStream(source), make([]byte, 100)
	for _, want := range []string{"event F", "un ", ""} {
		if n, _ := stream.Read(buffer); string(buffer[:n]) != want {
			t.Errorf("read %q, want %q", buffer[:n], want)
		}
	}
}

type pieces struct {
	io.Reader
	size int
}

func (p pieces) Read(buffer []byte) (int, error) {
	return p.Reader.Read(buffer[:min(len(buffer), p.size)])
}

// However a stream is cut, it comes out as if masked whole, but for the first
// three bytes of an echo.
func FuzzMaskStream(f *testing.F) {
	for size := range uint8(30) {
		f.Add("<"+value[:9]+value+value+">"+value[:20], size)
	}
	set := Known(value, "aaaaaaab")
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		got, err := io.ReadAll(set.MaskStream(pieces{strings.NewReader(text), int(size) + 1}))
		want := set.MaskText(text)
		if err != nil || len(got) != len(want) {
			t.Fatalf("got %q, %v", got, err)
		}
		leaked := 0
		for i := range got {
			if leaked++; got[i] == want[i] {
				leaked = 0
			} else if leaked > 3 || got[i] != text[i] {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	})
}
