package display

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
)

func awkwardWords() []string {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := strings.Split("a|7|=|~|'|\"|\\|$|`|*|!|#|;| |\n|\r|\t|\x1b|\x7f|\xff|\u009b|\u202e|\u200b|\u2028|é|\ufffd", "|")
	words := make([]string, 500)
	for i := range words {
		for range random.IntN(6) {
			words[i] += pieces[random.IntN(len(pieces))]
		}
	}
	return words
}

func TestEscape(t *testing.T) {
	if got, want := Escape("é \x1b[2J\n\u202e\xff"), `é \x1b[2J\n\u202e\xff`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for _, word := range awkwardWords() {
		if escaped := Escape(word); strings.ContainsAny(escaped, "\n\r\t\x1b\x7f\u009b\u202e\u200b\u2028") || Escape(escaped) != escaped {
			t.Errorf("%q became %q", word, escaped)
		}
	}
}

func TestBashReadsQuotedWordsBack(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("this machine lacks bash")
	}
	words := awkwardWords()
	output, err := exec.Command("bash", "-c", ShellQuote(append([]string{"printf", `%s\0`}, words...)...)).Output()
	if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(output) != want {
		t.Errorf("got %q, %v; want %q", output, err, want)
	}
}
