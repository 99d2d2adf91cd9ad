package serve

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestFramesNeverSplitACharacter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		text := strings.Repeat("aé€😀", 5) + []string{"", "\xf0\x9f", "\x80\x80\x80\x80\x80"}[random.IntN(3)]
		var joined string
		f := framer{send: func(f frame) error {
			if joined += f.Data; !utf8.ValidString(f.Data) && len(joined) <= len(strings.ToValidUTF8(text, "")) {
				t.Fatalf("a frame holds %q", f.Data)
			}
			return nil
		}}
		for rest := text; rest != ""; {
			n := 1 + random.IntN(min(len(rest), 6))
			_, _ = f.Write([]byte(rest[:n]))
			rest = rest[n:]
		}
		if err := f.flush(len(f.pending)); err != nil || joined != text {
			t.Fatalf("got %q, %v", joined, err)
		}
	}
}

func TestTheBoardKeepsRunningCommandsAndTheLatestOthers(t *testing.T) {
	var board outputBoard
	running := board.open("", "", "running")
	for i := range 60 {
		board.open("", "", "").end(i)
	}
	views, revision := board.since(0)
	if len(views) != 51 || views[0].Command != "running" || *views[1].ExitCode != 10 {
		t.Fatalf("got %d runs, starting with %+v", len(views), views[:2])
	}
	// The cut falls within the token, just after its prefix.
	_, _ = running.Write([]byte("ghp_" + strings.Repeat("a1B2", 9) + "\n"))
	rest := strings.Repeat("x", maxShownBytes-37)
	_, _ = running.Write([]byte(rest))
	if views, _ = board.since(revision); len(views) != 1 || !views[0].Cut || views[0].Output != rest {
		t.Errorf("got %.200v", views)
	}
}
