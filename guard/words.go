package guard

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/jail-sandbox/jail/internal/argv"
)

// A setting is where a part of a word stands.
type setting uint8

const (
	unquoted setting = iota
	doubleQuoted
	hereDocument
)

// An expansion builds the fields of words.
type expansion struct {
	*walker
	// single means that there is no splitting or globbing, as in an assignment.
	single bool
	done   []argv.Word

	field argv.Word
	// buffer holds the field's text once it has more than one piece.
	buffer  []byte
	started bool
}

// mostBraceWords is how many words of a brace expansion are spelt out.
const mostBraceWords = 256

// fields expands the words of a command.
func (w *walker) fields(words []*syntax.Word) []argv.Word {
	e := expansion{walker: w, done: make([]argv.Word, 0, len(words))}
	for _, word := range words {
		first := len(e.done)
		if braced := (syntax.Word{Parts: word.Parts}); !w.posix && mayHaveBraces(word) {
			e.braces(braced)
		} else {
			e.word(word.Parts)
		}
		for i := first; i < len(e.done); i++ {
			if !e.done[i].Known() && len(e.done) == first+1 {
				e.done[i].Written = w.written(word)
			}
		}
	}
	return e.done
}

// text expands a word that is neither split nor globbed.
func (w *walker) text(word *syntax.Word) argv.Word { return w.whole(word, unquoted) }

// document expands the body of a here-document.
func (w *walker) document(word *syntax.Word) argv.Word { return w.whole(word, hereDocument) }

func (w *walker) whole(word *syntax.Word, in setting) argv.Word {
	if word == nil {
		return argv.Word{}
	}
	e := expansion{walker: w, single: true}
	parts := word.Parts
	if in == unquoted {
		parts = e.tilde(parts)
	}
	e.parts(parts, in)
	return e.take()
}

func (e *expansion) word(parts []syntax.WordPart) {
	e.parts(e.tilde(parts), unquoted)
	e.endField()
}

// tilde expands one at the start of a word, or after the = of NAME=~/path.
func (e *expansion) tilde(parts []syntax.WordPart) []syntax.WordPart {
	if len(parts) == 0 {
		return nil
	}
	lit, ok := parts[0].(*syntax.Lit)
	if !ok {
		return parts
	}
	before, rest, found := strings.Cut(lit.Value, "~")
	if name, assigns := strings.CutSuffix(before, "="); !found || before != "" && (!assigns || e.posix || !syntax.ValidName(name)) {
		return parts
	}
	user, _, slash := strings.Cut(strings.TrimSuffix(rest, carriageReturn), "/")
	if !slash && len(parts) > 1 || strings.Contains(user, `\`) {
		return parts
	}
	e.add(argv.Literal(before))
	switch home := e.context.Home; {
	case user == "":
		e.add(e.variable("HOME").first())
	case user == "+":
		e.add(e.variable("PWD").first())
	case user == argv.Base(home):
		e.add(argv.Literal(home))
	case user == "root":
		e.add(argv.Literal("/root"))
	default:
		e.add(argv.Unknown(argv.Data))
	}
	return append([]syntax.WordPart{&syntax.Lit{Value: rest[len(user):]}}, parts[1:]...)
}

func (e *expansion) parts(parts []syntax.WordPart, in setting) {
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			e.literal(p.Value, in)
		case *syntax.SglQuoted:
			e.singleQuoted(p, in)
		case *syntax.DblQuoted:
			e.started = e.started || len(p.Parts) == 0
			e.parts(p.Parts, doubleQuoted)
		case *syntax.ParamExp:
			e.parameter(p, in)
		case *syntax.CmdSubst:
			e.expanded(e.substitute(p.Stmts), in)
			// ${ cmd; } can change the shell itself.
			if p.TempFile || p.ReplyVar || p.Backquotes && e.endsEarlier(p) {
				e.unknown(e.written(p))
			}
		case *syntax.ArithmExp:
			e.arithmetic(p.X)
			e.add(argv.Unknown(0))
		case *syntax.ProcSubst:
			e.add(e.processSubstitution(p))
		case *syntax.ExtGlob:
			e.runText(asSubstitutions(p.Pattern.Value))
			e.add(argv.Literal(p.Op.String() + p.Pattern.Value + ")"))
			e.field.Glob = !e.single
		default:
			e.unknown(e.written(part))
			e.expanded(argv.Unknown(argv.Data), in)
		}
	}
}

// asSubstitutions lets runText find process substitutions too.
func asSubstitutions(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "<(", "$("), ">(", "$(")
}

func (e *expansion) singleQuoted(p *syntax.SglQuoted, in setting) {
	text := restored(p.Value)
	if p.Dollar {
		decoded, err := expand.Literal(nil, &syntax.Word{Parts: []syntax.WordPart{p}})
		if text, _, _ = strings.Cut(decoded, argv.Hole); err != nil {
			e.add(argv.Unknown(argv.Data))
		}
	}
	if in != unquoted {
		// In "${a:-'$(b)'}" the single quotes are ordinary characters.
		e.runText(text)
		e.add(argv.Unknown(argv.Data))
	}
	e.add(argv.Literal(text))
}

func (e *expansion) literal(text string, in setting) {
	if in == unquoted && !strings.HasSuffix(text, `\`+carriageReturn) {
		// A script saved with CRLF reads like any other.
		if text = strings.TrimSuffix(text, carriageReturn); text == "" {
			return
		}
	}
	text = restored(text)
	for {
		plain, rest, escaped := strings.Cut(text, `\`)
		if escaped && rest == "" {
			plain, escaped = text, false
		}
		e.bare(plain, in)
		if !escaped {
			return
		}
		switch text = rest[1:]; {
		case rest[0] == '\n':
		case in == unquoted || strings.IndexByte("$`\\", rest[0]) >= 0 || rest[0] == '"' && in == doubleQuoted:
			e.add(argv.Literal(rest[:1]))
		default:
			e.add(argv.Literal(`\` + rest[:1]))
		}
	}
}

// bare adds text in which, outside quotes, wildcards count.
func (e *expansion) bare(text string, in setting) {
	e.add(argv.Literal(text))
	if in == unquoted && !e.single && !e.field.Glob {
		e.field.Glob = strings.ContainsAny(text, "*?") || strings.Contains(text, "]") && strings.Contains(e.soFar(), "[")
	}
}

// soFar is only the end of a long field, which keeps expansion linear.
func (e *expansion) soFar() string {
	if e.buffer == nil {
		return e.field.Text
	}
	if len(e.buffer) > 256 {
		return "["
	}
	return string(e.buffer)
}

func (e *expansion) add(piece argv.Word) {
	e.started = true
	e.field.Origin |= piece.Origin
	switch {
	case !e.spend(len(piece.Text)):
	case e.buffer != nil:
		e.buffer = append(e.buffer, piece.Text...)
	case e.field.Text == "":
		e.field.Text, e.field.Operand, e.field.Guesses = piece.Text, piece.Operand, piece.Guesses
	case piece.Text != "":
		e.buffer = append(append(make([]byte, 0, 64), e.field.Text...), piece.Text...)
	}
}

// expanded adds the value of a variable or a substitution.
func (e *expansion) expanded(piece argv.Word, in setting) {
	if in != unquoted || e.single {
		e.add(piece)
		return
	}
	if piece.Text == "" {
		return
	}
	ifs := e.variable("IFS").first()
	if !ifs.Known() || strings.ContainsAny(piece.Text, strings.Trim(ifs.Text, defaultIFS)) && hasEmptyField(piece.Text, ifs.Text) {
		piece, ifs = argv.Unknown(piece.Origin|argv.Data), argv.Word{}
	}
	for text := piece.Text; text != ""; {
		end := strings.IndexAny(text, ifs.Text)
		if end == 0 {
			e.endField()
			text = strings.TrimLeft(text, ifs.Text)
			continue
		}
		if end < 0 {
			end = len(text)
		}
		if strings.Contains(text[:end], argv.Hole) {
			e.field.Origin |= piece.Origin
			e.field.Splits = e.field.Splits || piece.Origin != 0
		}
		e.bare(text[:end], in)
		e.field.Guesses = piece.Guesses
		text = text[end:]
	}
}

// hasEmptyField errs towards yes.
func hasEmptyField(text, separators string) bool {
	previous := true
	for _, r := range text {
		separates := strings.ContainsRune(separators, r)
		if separates && previous {
			return true
		}
		previous = separates
	}
	return false
}

func (e *expansion) endField() {
	if e.started {
		e.spend(stepCost / 2)
		e.done = append(e.done, e.take())
	}
}

func (e *expansion) take() argv.Word {
	field := e.field
	if e.buffer != nil {
		field.Text = string(e.buffer)
	}
	e.field, e.buffer, e.started = argv.Word{}, nil, false
	return field
}
