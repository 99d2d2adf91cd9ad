package guard

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/jail-sandbox/jail/internal/argv"
)

func (w *walker) hereDocument(r *syntax.Redirect) argv.Word {
	delimiter := r.Word.Lit()
	quoted := delimiter == "" || strings.Contains(delimiter, `\`)
	if before := w.src[:min(int(r.ClosePos.Offset()), len(w.src))]; r.ClosePos.IsValid() && !quoted && !endsALine(before) {
		// The parser takes ${a}EOF for the end, where bash reads on.
		w.unknown(w.between(r.Pos(), r.Word.End()))
		w.runText(w.src[len(before):])
	}
	if r.Hdoc == nil {
		return argv.Word{}
	}
	var body argv.Word
	source := w.written(r.Hdoc)
	if quoted {
		body = argv.Literal(restored(r.Hdoc.Lit()))
	} else {
		body, source = w.document(r.Hdoc), withoutContinuations(source)
	}
	w.checkEnd(r, source)
	if w.posix && w.substitutions > 0 && strings.Contains(w.between(r.Word.End(), r.Hdoc.Pos()), ")") {
		// For dash, the document ends with the substitution.
		w.maybe(func() { w.runCode(argv.Word{Text: source + argv.Hole, Origin: argv.Data}, false, nil) })
	}
	if r.Op == syntax.DashHdoc {
		var stripped strings.Builder
		for line := range strings.Lines(body.Text) {
			stripped.WriteString(strings.TrimLeft(line, "\t"))
		}
		body.Text = stripped.String()
	}
	return body
}

func withoutContinuations(text string) string {
	if !strings.Contains(text, "\\\n") {
		return text
	}
	return strings.NewReplacer(`\\`, `\\`, "\\\n", "").Replace(text)
}

// endsALine reports whether text ends, tabs aside, in a newline that is not
// escaped.
func endsALine(text string) bool {
	text, ends := strings.CutSuffix(strings.TrimRight(text, "\t"), "\n")
	return ends && (len(text)-len(strings.TrimRight(text, `\`)))%2 == 0
}

// checkEnd finds a here-document that bash ends earlier than the parser does:
// at a delimiter that is inside a substitution, split over two lines, or before
// the ) of the substitution that holds the document.
func (w *walker) checkEnd(r *syntax.Redirect, rest string) {
	delimiter := w.text(r.Word).Text
	for w.spend(len(rest) / stepCost); rest != ""; {
		var line string
		if line, rest, _ = strings.Cut(rest, "\n"); r.Op == syntax.DashHdoc && line != delimiter {
			line = strings.TrimLeft(line, "\t")
		}
		after, starts := strings.CutPrefix(line, delimiter)
		if starts && (after == "" || w.substitutions > 0 && strings.Contains(after, ")")) && strings.TrimSpace(rest) != "" {
			w.maybe(func() { w.runCode(argv.Word{Text: rest + argv.Hole, Origin: argv.Data}, false, nil) })
			return
		}
	}
}
